// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel's ring, interrupted after every machine instruction by writers,
 * flushes and readers. Each outcome is decoded and held against a ledger of
 * what was written. The writers are the ring's own, and those of store.c.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <cmocka.h>

#include "stepper.h"

/* The fast path's clock read traps, so that the test decides the time. */
asm(".macro rdtsc\n ud2\n nop\n .endm");

#include "kmod/ring.c"
#include "kmod/store.c"

#define SHIFT 8
#define SUBBUF_SIZE (1 << SHIFT)
#define SUBBUF_COUNT 4
#define HEADER sizeof(struct tm_packet_header)
#define SMALL 10 /* nine to a packet */
#define LARGE 100 /* one to a packet */
#define POISON 0xee
#define MAX_RECORDS 128
#define MAX_LEVELS 2
#define COUNT(array) (sizeof(array) / sizeof(*(array)))

typedef void action(void);

/* A record's id is its size, and each byte of its payload is its number. */
struct entry {
	u64 begun, ended;
	u64 timed; /* what a latency trigger was told, if the record's time */
	int timings_due;
	bool accepted, seen;
};

/* What a reader has learnt from the packets so far */
struct decoder {
	u64 next_seq, time, discarded;
	unsigned int records;
};

/* All that changes, so that one copy is a checkpoint */
static struct world {
	struct tm_ring ring;
	void *subbufs[SUBBUF_COUNT];
	u8 memory[SUBBUF_COUNT + 1][SUBBUF_SIZE];
	void *spare;
	atomic_t state;
	struct tm_clock clock;
	__aligned_u64 now;
	bool overwrites, in_clock;
	action *clock_probe;
	unsigned int emitted;
	u64 woken_for;
	struct entry ledger[MAX_RECORDS];
	struct decoder consumer;
	struct stepper levels[MAX_LEVELS];
	/* The other ring of a pair, whose records nobody reads */
	struct tm_ring other;
	void *other_subbufs[SUBBUF_COUNT];
	u8 other_memory[SUBBUF_SIZE];
} world;

struct task_struct *current;
bool tm_in_clock;

static struct tm_ring *const ring = &world.ring;
static char scene[128];
static unsigned long outcomes;

#define expect(condition)                                              \
	do {                                                           \
		if (!(condition))                                      \
			fail_msg("%s: not so: %s", scene, #condition); \
	} while (0)

u64 tm_clock_read(const struct tm_clock *clock __maybe_unused)
{
	action *probe = world.clock_probe;

	/* Like a kprobe, it does not fire within itself. */
	if (probe) {
		world.clock_probe = NULL;
		probe();
		world.clock_probe = probe;
	}
	return __atomic_add_fetch(&world.now, 1, __ATOMIC_RELAXED);
}

u64 ktime_get_boot_fast_ns(void)
{
	return tm_clock_read(&world.clock);
}

void *tm_context_put_rare(void *at, u32 which __maybe_unused)
{
	return at;
}

u64 tm_clock_wall(void)
{
	return 1;
}

bool tm_ring_may_overwrite(void)
{
	return true;
}

void tm_ring_wake(struct tm_ring *woken)
{
	u64 finished = atomic64_read(&woken->finished);

	if (woken == ring)
		__atomic_fetch_or(&world.woken_for, 1ULL << finished % 64,
				  __ATOMIC_RELAXED);
}

static void emulate_rdtsc(int number __maybe_unused,
			  siginfo_t *info __maybe_unused, void *data)
{
	greg_t *registers = ((ucontext_t *)data)->uc_mcontext.gregs;
	u64 counter = tm_clock_read(NULL) - world.clock.offset;

#ifdef __x86_64__
	registers[REG_RAX] = (u32)counter;
	registers[REG_RDX] = counter >> 32;
	registers[REG_RIP] += 2;
#else
	registers[REG_EAX] = counter;
	registers[REG_EDX] = counter >> 32;
	registers[REG_EIP] += 2;
#endif
}

static void write_record(u16 size)
{
	unsigned int n =
		__atomic_fetch_add(&world.emitted, 1, __ATOMIC_RELAXED);
	struct entry *entry = &world.ledger[n];
	struct tm_claim claim;
	struct tm_slot slot;

	entry->begun = READ_ONCE(world.now);
	if (is_monotonic(ring) ?
		    tm_ring_try_reserve_at(ring, ktime_get_boot_fast_ns(),
					   &size, size, &slot) :
		    tm_ring_try_reserve(ring, &size, size, &slot)) {
		memset(slot.payload, n, size);
		tm_ring_commit(&slot);
		entry->accepted = true;
	} else if (tm_ring_reserve(ring, size, size, &claim)) {
		memset(claim.payload, n, size);
		tm_ring_finish(ring, &claim);
		entry->accepted = true;
	}
	entry->ended = READ_ONCE(world.now);
}

/* What store.c falls back on. A context's bytes are like the payload's. */
void tm_deliver(const struct tm_route *route, const void *payload, size_t size)
{
	const struct tm_sink *sink = tm_sink_of(route);
	struct tm_ring *its = *sink->rings;
	u8 n = *(const u8 *)payload;
	struct tm_claim claim;

	size += sink->context_size;
	if (tm_ring_reserve(its, sink->id, size, &claim)) {
		memset(claim.payload, n, size);
		tm_ring_finish(its, &claim);
	} else if (its == ring) {
		world.ledger[n].accepted = false;
	}
}

/* The route to step through, and the size of the payload that it is given */
static struct {
	struct tm_ring *rings[2];
	struct tm_sink sinks[2];
	const struct tm_route *route;
	size_t size;
	struct task_struct task;
	u8 payload[LARGE];
} routed;

/* Has the ring's sink alone, or the first or second of a pair. */
static void set_route(u16 size, u32 contexts, int count, int own)
{
	for (int i = 0; i < count; i++) {
		struct tm_sink *sink = &routed.sinks[i];

		routed.rings[i] = i == own ? ring : &world.other;
		*sink = (struct tm_sink){
			.rings = &routed.rings[i],
			.id = size,
			.contexts = i == own ? contexts : 0,
			.partner = &routed.sinks[1],
			.to_all.write = tm_store_pair,
		};
		sink->context_size = tm_context_fixed_size(sink->contexts);
		sink->take = tm_store_for(sink, world.clock.kind);
		sink->route.write = sink->take;
	}
	routed.route =
		count > 1 ? &routed.sinks[0].to_all : &routed.sinks[0].route;
	routed.size = size - tm_context_fixed_size(contexts);

	/* It is the next record, whatever interrupts it. */
	memset(&routed.task, (int)world.emitted, sizeof(routed.task));
	memset(routed.payload, (int)world.emitted, sizeof(routed.payload));
	world.ledger[world.emitted++] =
		(struct entry){ .begun = world.now, .accepted = true };
	current = &routed.task;
}

static void take_untimed(const struct tm_route *route __maybe_unused,
			 const void *payload, size_t size __maybe_unused)
{
	world.ledger[*(const u8 *)payload].timings_due--;
}

static void take_time(const struct tm_sink *sink __maybe_unused, u64 counter)
{
	struct entry *entry = &world.ledger[routed.payload[0]];

	entry->timed = counter + world.clock.offset;
	entry->timings_due--;
}

/* Puts a latency trigger behind the ring's sink. */
static void add_timer(void)
{
	routed.sinks[1] = (struct tm_sink){ .take = take_untimed,
					    .take_time = take_time };
	routed.sinks[0].timer = &routed.sinks[1];
	routed.sinks[0].to_all.write = tm_store_and_time;
	routed.route = &routed.sinks[0].to_all;
	world.ledger[routed.payload[0]].timings_due = 1;
}

static void write_routed(void)
{
	tm_route_write(routed.route, routed.payload, routed.size);
	world.ledger[routed.payload[0]].ended = READ_ONCE(world.now);
}

static const u8 *decode_record(struct decoder *decoder, struct entry *ledger,
			       const u8 *at)
{
	const struct tm_record_extended *full = (const void *)at;
	const struct tm_record_compact *compact = (const void *)at;
	bool extended = compact->id == TM_RECORD_EXTENDED;
	unsigned int size = extended ? full->id : compact->id;
	u64 time = extended ? full->time :
			      (decoder->time >> 32 << 32) + compact->time;
	struct entry *entry;

	at += extended ? sizeof(*full) : sizeof(*compact);
	expect(size == SMALL || size == LARGE);
	expect(at[0] < world.emitted && !memcmp(at, at + 1, size - 1));
	entry = &ledger[at[0]];
	expect(!entry->seen);
	expect(time >= decoder->time);
	expect(time > entry->begun && (!entry->ended || time <= entry->ended));
	expect(!entry->timed || entry->timed == time);
	entry->seen = true;
	decoder->time = time;
	decoder->records++;
	return at + size;
}

static void decode(struct decoder *decoder, struct entry *ledger,
		   const struct tm_packet_header *header, const u8 *packet)
{
	const u8 *at = packet + HEADER,
		 *end = packet + header->content_size / 8;

	expect(header->magic == TM_PACKET_MAGIC);
	expect(header->packet_seq_num == decoder->next_seq);
	expect(end >= at && end < packet + SUBBUF_SIZE);
	expect(header->timestamp_begin >= decoder->time);
	expect(header->events_discarded >= decoder->discarded);
	decoder->time = header->timestamp_begin;
	while (at < end)
		at = decode_record(decoder, ledger, at);
	expect(at == end);
	expect(header->timestamp_end >= decoder->time);
	decoder->time = header->timestamp_end;
	decoder->discarded = header->events_discarded;
	decoder->next_seq++;
}

/* Reads all that the ring holds, as a snapshot or a crash dump would. */
static struct decoder decode_in_place(struct entry *ledger)
{
	struct tm_packet_header header;
	struct decoder decoder = {};
	u64 end;

	tm_ring_range(ring, &decoder.next_seq, &end);
	if (!world.overwrites)
		decoder = world.consumer;
	while (decoder.next_seq < end) {
		const u8 *packet =
			tm_ring_peek(ring, decoder.next_seq, &header);

		expect(packet);
		decode(&decoder, ledger, &header, packet);
	}
	return decoder;
}

/* The actions */

static void write_small(void)
{
	write_record(SMALL);
}

static void write_large(void)
{
	write_record(LARGE);
}

static void flood(void)
{
	for (int i = 0; i < SUBBUF_COUNT + 2; i++)
		write_large();
}

static void pass_epoch(void)
{
	__atomic_add_fetch(&world.now, 1ULL << 32, __ATOMIC_RELAXED);
}

static void write_later(void)
{
	pass_epoch();
	write_small();
}

static void write_other(void)
{
	struct tm_claim claim;

	if (tm_ring_reserve(&world.other, SMALL, SMALL, &claim))
		tm_ring_finish(&world.other, &claim);
}

static void flush(void)
{
	u64 time, end;

	tm_ring_flush(ring, false, &time, &end);
}

static void look(void)
{
	struct entry ledger[MAX_RECORDS];

	memcpy(ledger, world.ledger, sizeof(ledger));
	decode_in_place(ledger);
}

/* Takes each finished packet, and swaps a spare in for it. */
static void consume(void)
{
	u64 seq;

	while (!world.overwrites && tm_ring_oldest(ring, &seq)) {
		void **place = &world.subbufs[tm_ring_index(ring, seq)];
		void *packet = *place;

		decode(&world.consumer, world.ledger, packet, packet);
		*place = world.spare;
		world.spare = memset(packet, POISON, SUBBUF_SIZE);
		tm_ring_release(ring);
	}
}

static void consume_and_flood(void)
{
	consume();
	flood();
}

static void freeze(void)
{
	world.state = TM_STATE_FROZEN;
	tm_ring_shut(ring);
	tm_ring_shut(&world.other);
}

/* Starts three packets short of 2^32, where positions wrap on i386. */
static void reset(bool overwrites)
{
	const struct sigaction trap = { .sa_sigaction = emulate_rdtsc,
					.sa_flags = SA_SIGINFO };
	u64 seq = (1ULL << (32 - SHIFT)) - 3;

	sigaction(SIGILL, &trap, NULL);
	memset(&world, 0, sizeof(world));
	memset(world.memory, POISON, sizeof(world.memory));
	for (int i = 0; i < SUBBUF_COUNT; i++)
		world.subbufs[i] = world.memory[i];
	world.spare = world.memory[SUBBUF_COUNT];
	world.state = TM_STATE_RUNNING;
	world.clock = (struct tm_clock){ .raw = true, .offset = 0x1fffffff0 };
	world.now = 5ULL << 32;
	world.overwrites = overwrites;
	*ring = (struct tm_ring){
		.subbuf_size = SUBBUF_SIZE,
		.subbuf_count = SUBBUF_COUNT,
		.shift = SHIFT,
		.subbufs = world.subbufs,
		.state = &world.state,
		.clock = &world.clock,
		.keep = !overwrites,
		.finished = seq - SUBBUF_COUNT,
	};
	world.other = *ring;
	world.other.subbufs = world.other_subbufs;
	world.other.keep = false;
	world.other.finished = 0;
	for (int i = 0; i < SUBBUF_COUNT; i++)
		world.other_subbufs[i] = world.other_memory;
	ring->head = (unsigned long)ring->finished << SHIFT;
	ring->done = ring->head;
	ring->tail = ring->head;
	world.consumer.next_seq = ring->finished;
	for (int i = 0; i < SUBBUF_COUNT; i++) {
		tm_ring_start(ring);
		consume();
	}
}

static void check_outcome(void)
{
	unsigned int accepted = 0;
	struct decoder decoder;
	u64 first, end;

	outcomes++;
	expect(ring->head == ring->done);
	expect(world.other.head == world.other.done);
	expect(world.woken_for >> ring->finished % 64 & 1);
	/* This one meets the view that the others left for the fast path. */
	write_small();
	expect(world.state == TM_STATE_RUNNING ||
	       !world.ledger[world.emitted - 1].accepted);
	if (world.overwrites) {
		tm_ring_range(ring, &first, &end);
		expect(end - first == SUBBUF_COUNT);
		decoder = decode_in_place(world.ledger);
	} else {
		consume();
		flush();
		consume();
		decoder = world.consumer;
	}

	for (unsigned int i = 0; i < world.emitted; i++) {
		const struct entry *entry = &world.ledger[i];
		const struct tm_packet_header *oldest =
			world.subbufs[tm_ring_index(ring, decoder.next_seq)];

		accepted += entry->accepted;
		expect(!entry->timings_due);
		expect(entry->accepted || !entry->seen);
		if (!world.overwrites ||
		    entry->begun >= oldest->timestamp_begin)
			expect(entry->seen == entry->accepted);
	}
	expect(accepted + ring->lost == world.emitted);
	/* Without a flush, only an open packet can tell of the last losses. */
	if (!world.overwrites || offset_of(ring, ring->done))
		expect(decoder.discarded == (u64)ring->lost);
}

static void finish_levels(int level)
{
	while (level >= 0)
		stepper_finish(&world.levels[level--]);
	check_outcome();
}

static action *const interruptions[] = {
	write_small, write_large, flood,  write_later,
	flush,	     consume,	  freeze, consume_and_flood,
};

/*
 * Runs chain[0], and at each of its instructions the rest of the chain. Where
 * the chain ends, every interruption is tried in turn.
 */
static void explore(action *const *chain, int level, bool flushing)
{
	static struct world checkpoints[MAX_LEVELS];

	flushing |= chain[0] == flush;
	stepper_start(&world.levels[level], chain[0]);
	while (stepper_step(&world.levels[level])) {
		look();
		world.in_clock = tm_in_clock;
		checkpoints[level] = world;
		if (chain[1]) {
			explore(chain + 1, level + 1, flushing);
			world = checkpoints[level];
			continue;
		}
		/* Two levels down, the writers are enough. */
		for (size_t i = 0; i < (level ? 3 : COUNT(interruptions));
		     i++) {
			if (flushing && interruptions[i] == flush)
				continue;
			interruptions[i]();
			finish_levels(level);
			world = checkpoints[level];
			tm_in_clock = world.in_clock;
		}
	}
	finish_levels(level);
}

enum start {
	ON_BOUNDARY,
	MID_PACKET,
	NEW_EPOCH,
	NEARLY_FULL,
	FALLEN_CLOCK, /* the TSC, once the kernel has given it up */
	MONOTONIC,
	MONOTONIC_NEW_EPOCH,
	STARTS
};

static void prepare(bool overwrites, enum start start)
{
	reset(overwrites);
	if (start >= FALLEN_CLOCK)
		world.clock = (struct tm_clock){
			.kind = start == FALLEN_CLOCK ? TM_CLOCK_TSC :
							TM_CLOCK_MONOTONIC,
			.borrowed = true,
		};
	for (int i = 0; start == NEARLY_FULL && i < SUBBUF_COUNT - 1; i++)
		write_large();
	if (start != ON_BOUNDARY)
		write_large();
	if (start == NEW_EPOCH || start == MONOTONIC_NEW_EPOCH)
		pass_epoch();
	write_other();
}

static void explore_from_every_start(action *outer)
{
	for (int overwrites = 0; overwrites < 2; overwrites++) {
		for (enum start start = 0; start < STARTS; start++) {
			snprintf(scene, sizeof(scene),
				 "overwrites %d, start %d", overwrites, start);
			prepare(overwrites, start);
			explore((action *[]){ outer, NULL }, 0, false);
		}
	}
}

static void a_write_survives_any_interruption(void **state __maybe_unused)
{
	explore_from_every_start(write_small);
}

static void opening_a_packet_survives_any_interruption(
	void **state __maybe_unused)
{
	explore_from_every_start(write_large);
}

static void a_flush_survives_any_interruption(void **state __maybe_unused)
{
	explore_from_every_start(flush);
}

static void a_write_survives_an_interrupt_and_an_nmi_in_that(
	void **state __maybe_unused)
{
	strcpy(scene, "two levels");
	prepare(false, MID_PACKET);
	explore((action *[]){ write_small, write_large, NULL }, 0, false);
}

static void explore_route(enum start start, u16 size, u32 contexts, int count,
			  int own)
{
	for (int overwrites = 0; overwrites < 2; overwrites++) {
		snprintf(scene, sizeof(scene),
			 "overwrites %d, start %d, contexts %u, sink %d of %d",
			 overwrites, start, contexts, own, count);
		prepare(overwrites, start);
		/* A large record fits only after a small one. */
		if (size == LARGE && start != ON_BOUNDARY) {
			flush();
			write_small();
		}
		set_route(size, contexts, count, own);
		explore((action *[]){ write_routed, NULL }, 0, false);
	}
}

static void each_store_survives_any_interruption(void **state __maybe_unused)
{
	for (enum start start = 0; start < STARTS; start++) {
		explore_route(start, SMALL, 0, 1, 0);
		explore_route(start, LARGE, TASK_CONTEXTS, 1, 0);
		explore_route(start, LARGE, TM_CONTEXT_PID, 1, 0);
	}
}

static void each_ring_of_a_pair_survives_any_interruption(
	void **state __maybe_unused)
{
	for (enum start start = 0; start <= FALLEN_CLOCK; start++) {
		for (int own = 0; own < 2; own++) {
			explore_route(start, SMALL, 0, 2, own);
			explore_route(start, LARGE, TASK_CONTEXTS, 2, own);
		}
	}
}

static void a_timer_gets_the_records_time_once(void **state __maybe_unused)
{
	for (enum start start = 0; start <= FALLEN_CLOCK; start++) {
		snprintf(scene, sizeof(scene), "a timer, start %d", start);
		prepare(true, start);
		set_route(SMALL, 0, 1, 0);
		add_timer();
		explore((action *[]){ write_routed, NULL }, 0, false);
	}
}

static void write_few(void)
{
	expect(world.emitted < 10);
	write_small();
}

static void an_event_in_the_clock_starves_no_writer(void **state __maybe_unused)
{
	strcpy(scene, "a probed clock");
	prepare(true, MONOTONIC);
	world.clock_probe = write_few;
	write_small();
	flush();
	world.clock_probe = NULL;
	check_outcome();
	assert_int_equal(ring->lost, 0);
}

static void repair_counts_what_a_dead_writer_held_up(
	void **state __maybe_unused)
{
	struct tm_claim claim;

	strcpy(scene, "repair");
	prepare(false, MID_PACKET);
	assert_true(tm_ring_reserve(ring, SMALL, SMALL, &claim));
	world.emitted++;
	flood();
	tm_ring_repair(ring);
	for (unsigned int i = 1; i < world.emitted; i++)
		world.ledger[i].accepted = false;
	check_outcome();
	assert_int_equal(world.consumer.records, 2);
}

static void a_held_ring_keeps_its_newer_half(void **state __maybe_unused)
{
	strcpy(scene, "hold");
	prepare(true, NEARLY_FULL);
	tm_ring_hold(ring);
	flood();
	decode_in_place(world.ledger);
	for (int i = SUBBUF_COUNT / 2 - 1; i < SUBBUF_COUNT; i++)
		assert_true(world.ledger[i].seen);

	tm_ring_unhold(ring);
	write_large();
	assert_true(world.ledger[world.emitted - 1].accepted);
}

static void a_record_larger_than_a_packet_is_counted(
	void **state __maybe_unused)
{
	struct tm_claim claim;

	prepare(false, MID_PACKET);
	assert_false(tm_ring_reserve(ring, 1, SUBBUF_SIZE - HEADER, &claim));
	assert_int_equal(ring->lost, 1);
}

static void the_loss_count_passes_32_bits(void **state __maybe_unused)
{
	prepare(false, NEARLY_FULL);
	ring->lost = UINT32_MAX;
	write_large();
	consume();
	flush();
	consume();
	assert_int_equal(world.consumer.discarded, 1ULL << 32);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_write_survives_any_interruption),
		cmocka_unit_test(opening_a_packet_survives_any_interruption),
		cmocka_unit_test(a_flush_survives_any_interruption),
		cmocka_unit_test(
			a_write_survives_an_interrupt_and_an_nmi_in_that),
		cmocka_unit_test(each_store_survives_any_interruption),
		cmocka_unit_test(each_ring_of_a_pair_survives_any_interruption),
		cmocka_unit_test(a_timer_gets_the_records_time_once),
		cmocka_unit_test(an_event_in_the_clock_starves_no_writer),
		cmocka_unit_test(repair_counts_what_a_dead_writer_held_up),
		cmocka_unit_test(a_held_ring_keeps_its_newer_half),
		cmocka_unit_test(a_record_larger_than_a_packet_is_counted),
		cmocka_unit_test(the_loss_count_passes_32_bits),
	};
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	printf("%lu interleavings checked\n", outcomes);
	return failed;
}

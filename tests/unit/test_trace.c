// SPDX-License-Identifier: GPL-2.0-only
/* Session logs as they grow, built packets, and windows cut out of a ring. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include <cmocka.h>

#include "ctf/builder.h"
#include "ctf/cut.h"
#include "ctf/metadata.h"
#include "descriptor.h"
#include "error.h"

#define ROOM 4096

static const struct tm_field_def fields[] = {
	{ "seq", TM_FIELD_INT, 2, 0, 0 },
	{ "comm", TM_FIELD_ARRAY, 1, TM_FIELD_TEXT, 4 },
	{ "list", TM_FIELD_SEQUENCE, 2, 0, 0 },
	{ "text", TM_FIELD_STRING, 1, 0, 0 },
};

static struct {
	_Alignas(8) char bytes[ROOM];
	size_t size;
	struct tm_descriptor *event;
	struct tm_log *log;
	struct tm_packet_header *packet;
	struct tm_packet_header written[8];
	size_t nr_written;
} fixture;

static void add_entry(uint32_t type, const void *fixed, size_t size,
		      const struct tm_descriptor *descriptor)
{
	struct tm_log_entry *entry = (void *)(fixture.bytes + fixture.size);
	char *end = mempcpy(entry + 1, fixed, size);

	if (descriptor)
		end = mempcpy(end, descriptor, descriptor->size);
	entry->size = end - (char *)entry;
	entry->type = type;
	entry->crc = crc32(0, (void *)&entry->size, entry->size - 4);
	fixture.size += entry->size;
}

static int set_up(void **state)
{
	struct tm_log_session session = {
		.version = TM_FORMAT_VERSION,
		.word_size = 8,
		.clock_hz = 2000000000,
	};
	struct tm_log_channel channel = { ROOM, 4, "state" };
	struct tm_descriptor *context = tm_descriptor_new(0, "", "", NULL, 0);

	(void)state;
	memset(&fixture, 0, sizeof(fixture));
	fixture.event = tm_descriptor_new(5, "a:b", "b", fields, 4);
	add_entry(TM_LOG_SESSION, &session, sizeof(session), NULL);
	add_entry(TM_LOG_CHANNEL, &channel, sizeof(channel), context);
	add_entry(99, "unknown", 8, NULL);
	add_entry(TM_LOG_EVENT, "", 0, fixture.event);
	add_entry(TM_LOG_EVENT, "", 0, fixture.event);
	free(context);
	fixture.packet = malloc(ROOM);
	fixture.log = tm_log_new();
	return tm_log_feed(fixture.log, fixture.bytes, fixture.size);
}

static int tear_down(void **state)
{
	(void)state;
	tm_log_free(fixture.log);
	free(fixture.packet);
	free(fixture.event);
	return 0;
}

static char *metadata_when_fed_by(size_t step)
{
	struct tm_log *log = tm_log_new();
	size_t offset = 0, size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	for (size_t at = 0; at < fixture.size; at += step) {
		assert_int_equal(tm_log_feed(log, fixture.bytes + at, step), 0);
		tm_metadata_append(out, log, &offset);
	}
	assert_int_equal(tm_log_size(log), fixture.size);
	fclose(out);
	tm_log_free(log);
	return text;
}

static void metadata_is_the_same_however_the_log_arrives(void **state)
{
	char *whole = metadata_when_fed_by(fixture.size);
	const char *event = strstr(whole, "event {");

	(void)state;
	assert_non_null(event);
	assert_null(strstr(event + 1, "event {"));
	for (size_t step = 1; step < 100; step++) {
		char *text = metadata_when_fed_by(step);

		assert_string_equal(text, whole);
		free(text);
	}
	free(whole);
}

static void any_changed_byte_stops_the_log(void **state)
{
	(void)state;
	for (size_t at = 0; at < fixture.size; at++) {
		struct tm_log *log = tm_log_new();

		fixture.bytes[at] ^= 0x10;
		tm_log_feed(log, fixture.bytes, fixture.size);
		assert_in_range(tm_log_size(log), 0, at);
		fixture.bytes[at] ^= 0x10;
		tm_log_free(log);
	}
}

static void no_channel_takes_the_name_of_the_state_stream(void **state)
{
	char name[TM_STREAM_NAME_SIZE];

	(void)state;
	tm_log_stream_name(fixture.log, 0, 0, name);
	assert_string_equal(name, "channel+0_0");
}

static void fields_need_distinct_identifiers(void **state)
{
	static const char *const bad[] = { "seq", "", "1st", "a b", "x;}" };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		struct tm_field_def two[] = { fields[0], fields[0] };

		two[1].name = bad[i];
		assert_null(tm_descriptor_new(1, "a:b", "b", two, 2));
	}
}

static int add_record(size_t room, uint64_t time)
{
	static const uint16_t list[] = { 7, 8 };
	const struct tm_value values[] = {
		{ .number = 0x0102 },
		{ .data = "toolong" },
		{ .number = 2, .data = list },
		{ .data = "hi" },
	};

	return tm_builder_add(fixture.packet, room, fixture.event, time,
			      values);
}

static void begin_packet(uint64_t seq, uint64_t time)
{
	struct tm_anchor now = { time, 1000 };

	tm_builder_begin(fixture.packet, fixture.log, seq, &now);
	fixture.packet->stream_id = 0;
}

static void built_records_read_back(void **state)
{
	static const uint64_t times[] = { 10, 10, 1ULL << 40,
					  (1ULL << 40) + 1 };
	struct tm_walk walk;
	size_t size;

	(void)state;
	begin_packet(0, 10);
	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		assert_int_equal(add_record(ROOM, times[i]), 0);
	size = tm_packet_size(fixture.packet);
	assert_int_equal(size, sizeof(*fixture.packet) + 21UL * 4 + 8);
	assert_int_equal(add_record(size + 20, 0), -ENOSPC);
	assert_null(tm_packet_check(fixture.log, fixture.packet, size));

	tm_walk_begin(&walk, fixture.log, fixture.packet);
	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		assert_true(tm_walk_next(&walk));
		assert_int_equal(walk.time, times[i]);
		assert_memory_equal(walk.payload, "\2\1tool\2\0\7\0\10\0hi",
				    15);
	}
	assert_false(tm_walk_next(&walk));
	assert_null(walk.flaw);
}

static void trimming_keeps_the_times_of_the_window(void **state)
{
	const uint64_t step = 1500000000;

	(void)state;
	for (uint64_t from = 0; from <= 9 * step; from += step / 2) {
		uint64_t first = (from + step - 1) / step, to = 9 * step + 1;
		struct tm_walk walk;

		begin_packet(0, 0);
		for (uint64_t i = 0; i < 12; i++)
			add_record(ROOM, i * step);
		assert_int_equal(
			tm_packet_trim(fixture.log, fixture.packet, from, to),
			10 - first);
		assert_int_equal(fixture.packet->wall_begin, 1000 + from / 2);
		tm_walk_begin(&walk, fixture.log, fixture.packet);
		while (tm_walk_next(&walk))
			assert_int_equal(walk.time, first++ * step);
		assert_int_equal(first, 10);
	}
}

static int keep_header(void *context, const struct tm_packet_header *packet)
{
	(void)context;
	fixture.written[fixture.nr_written++] = *packet;
	return 0;
}

/* Packets 5 to 7 span 100 each, from 500 on, and count 10, 13 and 17 losses. */
static struct tm_coverage cut_from(uint64_t from)
{
	static const uint64_t lost[] = { 10, 13, 17 };
	struct tm_cut cut = {
		.log = fixture.log,
		.from = from,
		.to = UINT64_MAX,
		.write = keep_header,
	};

	for (uint64_t seq = 5; seq <= 7; seq++) {
		begin_packet(seq, seq * 100);
		add_record(ROOM, seq * 100 + 99);
		fixture.packet->events_discarded = lost[seq - 5];
		assert_int_equal(tm_cut_packet(&cut, fixture.packet), 0);
	}
	return cut.coverage;
}

static void a_window_reports_the_losses_of_its_first_packet(void **state)
{
	struct tm_coverage coverage = cut_from(650);

	(void)state;
	assert_int_equal(fixture.nr_written, 3);
	assert_int_equal(tm_packet_size(fixture.written),
			 sizeof(*fixture.packet));
	assert_int_equal(fixture.written[0].packet_seq_num, 5);
	assert_int_equal(fixture.written[0].events_discarded, 0);
	assert_int_equal(fixture.written[1].events_discarded, 3);
	assert_int_equal(coverage.lost, 7);
	assert_int_equal(coverage.begin, 650);
}

static void losses_of_unknown_time_narrow_the_coverage(void **state)
{
	struct tm_coverage coverage = cut_from(0);

	(void)state;
	assert_int_equal(fixture.written[0].events_discarded, 0);
	assert_int_equal(coverage.events, 3);
	assert_int_equal(coverage.lost_before, 10);
	assert_int_equal(coverage.lost, 7);
	assert_int_equal(coverage.begin, 599);
	assert_false(coverage.whole);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(metadata_is_the_same_however_the_log_arrives),
		TEST(any_changed_byte_stops_the_log),
		TEST(no_channel_takes_the_name_of_the_state_stream),
		TEST(fields_need_distinct_identifiers),
		TEST(built_records_read_back),
		TEST(trimming_keeps_the_times_of_the_window),
		TEST(a_window_reports_the_losses_of_its_first_packet),
		TEST(losses_of_unknown_time_narrow_the_coverage),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A Spin model of kmod/ring.c: every way to reserve, the commit, the flush,
 * overwriting, the consumer's swap and the snapshot's copy.
 *
 * A task, an interrupt and an NMI write on one CPU, so each runs only while none
 * above it has begun. The reader is on another CPU, and runs at any time. Memory
 * is sequentially consistent. The clock ticks only as a writer begins, so to read
 * it on a retry is also to take the latest time that a rival has read.
 *
 * OVERWRITE is 1 for flight mode. PATH picks the fast path: the inlined one, that
 * of the monotonic clock, or that of the second ring of a pair. FAULT plants one of the faults below.
 */
mtype = {
	none, no_compare, stale_time, nested_publishes, no_catch_up, laps,
	clears_header, no_swap, no_recheck, no_latest, late_position
};
mtype = { inlined, timed, beside };

#define CELLS 4 /* a header and two records: no record ends on a boundary */
#define PACKETS 2
#define SIZE (CELLS * PACKETS)
#define WRITERS 3
#define INTERRUPT 1

#define START(pos) ((pos) / CELLS * CELLS)
#define BOUNDARY(pos) START((pos) + CELLS - 1)
#define PAGE(pos) table[(pos) / CELLS % PACKETS]
#define CELL(page, pos) (page) * CELLS + (pos) % CELLS
#define INTACT(pos) (BOUNDARY(head) <= START(pos) + SIZE)

/* A whole cell holds its position plus 1, which nothing else ever does. */
byte memory[SIZE + CELLS];
byte times[SIZE + CELLS];
byte length[PACKETS + 1]; /* set on closing */
byte table[PACKETS] = { 0, 1 };
byte head, done, finished, tail;
byte limit, base; /* the fast path's view */
byte latest; /* kept only on the timed path */
byte busy; /* a bit for each writer that has begun */
byte emitted, lost, stored; /* the first also serves as the clock */
bool flushed;

inline advance(from, to) {
	atomic {
		ok = head == from || FAULT == no_compare;
		head = (ok -> to : head)
	}
}

inline store(page, pos) {
	atomic {
		assert(memory[CELL(page, pos)] != pos + 1);
		memory[CELL(page, pos)] = pos + 1;
		times[CELL(page, pos)] = now;
		stored = stored + ((pos) % CELLS != 0)
	}
}

inline catch_up() {
	do
	:: old = head;
	   if
	   :: old <= done -> break
	   :: else
	   fi;
	   finished = START(old);
	   atomic {
		limit = (old % CELLS -> BOUNDARY(old) : 0);
		base = PAGE(old)
	   };
	   done = old
	od
}

inline write_fast() {
	if
	:: PATH == inlined ->
	   old = done;
	   ok = old + 1 < limit;
	   now = (ok -> emitted : 0)
	:: PATH == timed ->
	   now = emitted;
	   old = done;
	   ok = old + 1 < limit;
	   atomic {
		ok = ok && (now >= latest || FAULT == no_latest);
		latest = (ok -> now : latest)
	   }
	:: PATH == beside ->
	   old = done;
	   now = emitted;
	   old = (FAULT == late_position -> done : old);
	   ok = old + 1 < limit
	fi;
	if
	:: ok -> advance(old, old + 1)
	:: else
	fi;
	if
	:: ok ->
	   store(base, old);
	   done = old + 1;
	   if
	   :: head != old + 1 && FAULT != no_catch_up -> catch_up()
	   :: else
	   fi
	:: else
	fi
}

inline write_slow() {
	do
	:: old = head;
	   atomic {
		now = (FAULT == stale_time && now -> now : emitted);
		latest = (PATH == timed -> now : 0);
		at = (old + 1 < BOUNDARY(old) -> old : BOUNDARY(old) + 1)
	   };
	   if
	   :: at != old &&
	      (START(at) >= START(done) + SIZE && FAULT != laps ||
	       START(at) >= tail + SIZE && !OVERWRITE) ->
	      lost++;
	      break
	   :: else -> advance(old, at + 1)
	   fi;
	   if
	   :: ok -> break
	   :: else
	   fi
	od;
	if
	:: ok ->
	   ok = done == old || FAULT == nested_publishes;
	   if
	   :: at != old ->
	      atomic { length[PAGE(old)] = (old % CELLS -> old % CELLS : length[PAGE(old)]) };
	      atomic {
		store(PAGE(at), at - 1);
		length[PAGE(at)] = (FAULT == clears_header -> 0 : length[PAGE(at)])
	      }
	   :: else
	   fi;
	   store(PAGE(at), at);
	   if
	   :: ok -> catch_up()
	   :: else
	   fi
	:: else
	fi
}

inline flush() {
	do
	:: old = head;
	   advance(old, BOUNDARY(old));
	   if
	   :: ok -> break
	   :: else
	   fi
	od;
	if
	:: old % CELLS ->
	   length[PAGE(old)] = old % CELLS;
	   if
	   :: done == old -> catch_up()
	   :: else
	   fi
	:: else
	fi
}

active [WRITERS] proctype writer() provided (busy >> _pid <= 1)
{
	byte old, at, now;
	bool ok;

end:	do
	:: if
	   :: atomic { emitted < EVENTS -> emitted++; busy = busy | 1 << _pid };
	      write_fast();
	      if
	      :: !ok -> write_slow()
	      :: else
	      fi
	   :: atomic {
		_pid == INTERRUPT && !OVERWRITE && !flushed ->
		flushed = true;
		busy = busy | 1 << _pid
	      };
	      flush()
	   fi;
	   atomic {
		busy = busy & ~(1 << _pid);
		assert(busy || head == done && stored + lost == emitted);
		old = 0; at = 0; now = 0; ok = false
	   }
	od
}

/* Reads one cell, and notes in sound whether it is whole and in time order. */
inline read(page) {
	atomic {
		sound = sound && memory[CELL(page, pos)] == pos + 1 &&
			times[CELL(page, pos)] >= time;
		time = times[CELL(page, pos)];
		pos++
	}
}

active proctype reader()
{
	byte pos, last, time, page, spare = PACKETS;
	bool sound = true;

#if OVERWRITE
	/* A snapshot of any one packet. A crash dump is one that takes no time. */
	atomic {
		done > 0;
		last = done;
		if
		:: pos = START(last - 1)
		:: last > CELLS -> pos = START(last - 1) - CELLS
		fi;
		page = PAGE(pos)
	};
	last = (START(last) == pos -> last : pos + length[page]);
	sound = last > pos;
	spare = pos;
	do
	:: pos < last -> read(page)
	:: else -> break
	od;
	assert(sound || !INTACT(spare) && FAULT != no_recheck)
#else
	/* It gives the room back first, as when a socket still holds the pages. */
end:	do
	:: atomic {
		tail < finished;
		pos = tail;
		page = PAGE(pos);
		last = pos + length[page];
		assert(last > pos);
		PAGE(pos) = (FAULT == no_swap -> page : spare);
		spare = page
	   };
	   tail = tail + CELLS;
	   do
	   :: pos < last -> read(page)
	   :: else -> break
	   od;
	   assert(sound)
	od
#endif
}

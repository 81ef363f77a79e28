// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copies what system calls point to. Never the data that they read or write, and
 * never the environment. <tracemark/pointee.h> has the special values.
 */
#include <linux/futex.h>
#include <linux/in.h>
#include <linux/in6.h>
#include <linux/log2.h>
#include <linux/net.h>
#include <linux/nospec.h>
#include <linux/time64.h>
#include <linux/un.h>
#include <uapi/linux/openat2.h>

#include "command.h"
#include "pointees.h"
#include "user.h"

#define MAX_ADDRESS sizeof(struct sockaddr_storage)
#define NO_ADDRESS_SIZE (3 * sizeof(u16) + 1)

/* The longest but for a command is socketcall's: its arguments, and an address. */
static_assert(sizeof(u16) + TM_SYSCALL_ARGS * sizeof(u32) + NO_ADDRESS_SIZE +
		      MAX_ADDRESS <=
	      TM_MAX_POINTEE);

struct row {
	const char *calls;
	struct tm_pointee in, out;
	bool overwritten; /* by the call, so a second try would mislead */
};

static const struct row rows[] __initconst = {
	/* clang-format off */
	{ "connect bind ", { TM_ADDRESS, 1 } },
	{ "sendto ", { TM_ADDRESS, 4 } },
	{ "sendmsg sendmmsg ", { TM_MESSAGE, 1 } },
	{ "accept accept4 getsockname getpeername ",
	  { TM_ADDRESS_ROOM, 1 }, { TM_ADDRESS_OUT, 1 }, true },
	{ "recvfrom ", { TM_ADDRESS_ROOM, 4 }, { TM_ADDRESS_OUT, 4 }, true },
	{ "recvmsg recvmmsg ",
	  { TM_MESSAGE_ROOM, 1 }, { TM_MESSAGE_OUT, 1 }, true },
	{ "socketcall ", { TM_SOCKETCALL, 1 }, { TM_SOCKETCALL_OUT, 1 }, true },
	{ "pipe pipe2 ", {}, { TM_FD_PAIR, 0 } },
	{ "socketpair ", {}, { TM_FD_PAIR, 3 } },
	{ "nanosleep ", { TM_TIMESPEC, 0 } },
	{ "clock_nanosleep rt_sigtimedwait ", { TM_TIMESPEC, 2 } },
	{ "epoll_pwait2 semtimedop futex_waitv ", { TM_TIMESPEC, 3 } },
	{ "mq_timedsend mq_timedreceive io_getevents io_pgetevents futex_wait ",
	  { TM_TIMESPEC, 4 } },
	{ "ppoll ", { TM_TIMESPEC, 2 }, {}, true },
	{ "pselect6 ", { TM_TIMESPEC, 4 }, {}, true },
	{ "select ", { TM_TIMEVAL, 4 }, {}, true },
	{ "futex ", { TM_FUTEX_TIMEOUT, 3 } },
	{ "openat2 ", { TM_OPEN_HOW, 2 } },
	{ "clone3 ", { TM_CLONE_ARGS, 0 } },
	{ "execve ", { TM_COMMAND, 1 } },
	{ "execveat ", { TM_COMMAND, 2 } },
	/* clang-format on */
};

/* By the number that socketcall is given */
static const struct {
	u8 nr_args;
	struct tm_pointee in, out;
} socket_calls[] = {
	[SYS_SOCKET] = { 3 },
	[SYS_BIND] = { 3, { TM_ADDRESS, 1 } },
	[SYS_CONNECT] = { 3, { TM_ADDRESS, 1 } },
	[SYS_LISTEN] = { 2 },
	[SYS_ACCEPT] = { 3, { TM_ADDRESS_ROOM, 1 }, { TM_ADDRESS_OUT, 1 } },
	[SYS_GETSOCKNAME] = { 3,
			      { TM_ADDRESS_ROOM, 1 },
			      { TM_ADDRESS_OUT, 1 } },
	[SYS_GETPEERNAME] = { 3,
			      { TM_ADDRESS_ROOM, 1 },
			      { TM_ADDRESS_OUT, 1 } },
	[SYS_SOCKETPAIR] = { 4, {}, { TM_FD_PAIR, 3 } },
	[SYS_SEND] = { 4 },
	[SYS_RECV] = { 4 },
	[SYS_SENDTO] = { 6, { TM_ADDRESS, 4 } },
	[SYS_RECVFROM] = { 6, { TM_ADDRESS_ROOM, 4 }, { TM_ADDRESS_OUT, 4 } },
	[SYS_SHUTDOWN] = { 2 },
	[SYS_SETSOCKOPT] = { 5 },
	[SYS_GETSOCKOPT] = { 5 },
	[SYS_SENDMSG] = { 3, { TM_MESSAGE, 1 } },
	[SYS_RECVMSG] = { 3, { TM_MESSAGE_ROOM, 1 }, { TM_MESSAGE_OUT, 1 } },
	[SYS_ACCEPT4] = { 4, { TM_ADDRESS_ROOM, 1 }, { TM_ADDRESS_OUT, 1 } },
	[SYS_RECVMMSG] = { 5, { TM_MESSAGE_ROOM, 1 }, { TM_MESSAGE_OUT, 1 } },
	[SYS_SENDMMSG] = { 4, { TM_MESSAGE, 1 } },
};

/* clang-format off */
#define INT(name, size, flags) { name, TM_FIELD_INT, size, flags, 0 }
#define LIST(name, size, flags) { name, TM_FIELD_SEQUENCE, size, flags, 0 }
#define STRING(name) { name, TM_FIELD_STRING, 1, 0, 0 }
#define ADDRESS INT("sa_family", 2, 0), INT("sa_port", 2, 0), \
		LIST("sa_addr", 1, 0), STRING("sa_path")
#define TIMEOUT INT("timeout_ns", 8, TM_FIELD_SIGNED)
#define PAIR INT("fd0", 4, TM_FIELD_SIGNED), INT("fd1", 4, TM_FIELD_SIGNED)

static const struct tm_field_spec layouts[][TM_POINTEE_FIELDS] __initconst = {
	[TM_ADDRESS] = { ADDRESS },
	[TM_MESSAGE] = { ADDRESS },
	[TM_TIMESPEC] = { TIMEOUT },
	[TM_TIMEVAL] = { TIMEOUT },
	[TM_FUTEX_TIMEOUT] = { TIMEOUT },
	[TM_OPEN_HOW] = { INT("how_flags", 8, TM_FIELD_HEX),
			  INT("how_mode", 8, TM_FIELD_OCTAL),
			  INT("how_resolve", 8, TM_FIELD_HEX) },
	[TM_CLONE_ARGS] = { INT("cl_flags", 8, TM_FIELD_HEX),
			    INT("cl_exit_signal", 8, 0),
			    INT("cl_stack", 8, TM_FIELD_HEX),
			    INT("cl_stack_size", 8, 0),
			    INT("cl_tls", 8, TM_FIELD_HEX) },
	[TM_COMMAND] = { STRING("cmdline"), LIST("arg_lengths", 2, 0) },
	[TM_SOCKETCALL] = { LIST("call_args", 4, TM_FIELD_HEX), ADDRESS },
	[TM_ADDRESS_OUT] = { ADDRESS },
	[TM_MESSAGE_OUT] = { ADDRESS },
	[TM_FD_PAIR] = { PAIR },
	[TM_SOCKETCALL_OUT] = { ADDRESS, PAIR },
};
/* clang-format on */

bool __init tm_pointees_find(const char *name, struct tm_pointee *in,
			     struct tm_pointee *out)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		if (!tm_syscall_is_among(name, rows[i].calls))
			continue;
		*in = rows[i].in;
		*out = rows[i].out;
		in->time32 = strstr(name, "_time32");
		return in->kind && !rows[i].overwritten;
	}
	return false;
}

unsigned int __init tm_pointee_fields(const struct tm_pointee *pointee,
				      struct tm_field_spec *fields)
{
	const struct tm_field_spec *layout = layouts[pointee->kind];
	unsigned int i;

	for (i = 0; i < TM_POINTEE_FIELDS && layout[i].name; i++)
		fields[i] = layout[i];
	return i;
}

bool __init tm_pointee_blank(const struct tm_pointee *pointee, u64 *blank,
			     u8 *size)
{
	*blank = 0;
	*size = 0;
	switch (pointee->kind) {
	case TM_ADDRESS:
	case TM_ADDRESS_OUT:
		*size = NO_ADDRESS_SIZE;
		return true;
	case TM_ADDRESS_ROOM:
		return true;
	case TM_TIMESPEC:
	case TM_TIMEVAL:
	case TM_FUTEX_TIMEOUT:
		*blank = TM_TIMEOUT_NONE;
		*size = sizeof(s64);
		return true;
	default:
		return false;
	}
}

unsigned int __init tm_pointee_max_size(const struct tm_pointee *pointee)
{
	return pointee->kind == TM_COMMAND ? TM_COMMAND_SIZE : TM_MAX_POINTEE;
}

static __always_inline void *put_address(void *to, u16 family, u16 port,
					 const void *bytes, u16 size)
{
	u16 *words = to;

	words[0] = family;
	words[1] = port;
	words[2] = size;
	memcpy(words + 3, bytes, size);
	to = (void *)(words + 3) + size;
	*(char *)to = '\0';
	return to + 1;
}

static void *put_family(void *to, u16 family)
{
	return put_address(to, family, 0, "", 0);
}

/* An abstract name has '@' for each NUL, as in /proc/net/unix. */
static void *put_unix_address(char *to, const char *path, size_t size, bool cut)
{
	size_t i;

	to = put_family(to, AF_UNIX | (cut ? TM_FAMILY_CUT : 0)) - 1;
	for (i = 0; i < size && (path[i] || !path[0]); i++)
		*to++ = path[i] ?: '@';
	*to = '\0';
	return to + 1;
}

static noinline void *copy_any_address(struct tm_invocation *call, void *to,
				       unsigned long address, size_t size,
				       size_t whole)
{
	union {
		struct sockaddr_storage any;
		struct sockaddr_in in;
		struct sockaddr_in6 in6;
	} buffer;
	const void *rest = (const void *)&buffer + sizeof(sa_family_t);
	u16 family;

	if (!address || !whole)
		return put_family(to, 0);
	if (size < sizeof(sa_family_t) || size > MAX_ADDRESS ||
	    !tm_user_copy(call, &buffer, address, size))
		return put_family(to, TM_FAMILY_UNREADABLE);

	family = buffer.any.ss_family;
	switch (family) {
	case AF_UNSPEC:
		return put_family(to, family);
	case AF_UNIX:
		return put_unix_address(to, rest, size - sizeof(sa_family_t),
					size < whole);
	case AF_INET:
		if (size < offsetofend(struct sockaddr_in, sin_addr))
			break;
		return put_address(to, family, ntohs(buffer.in.sin_port),
				   &buffer.in.sin_addr, sizeof(struct in_addr));
	case AF_INET6:
		if (size < offsetofend(struct sockaddr_in6, sin6_addr))
			break;
		return put_address(to, family, ntohs(buffer.in6.sin6_port),
				   &buffer.in6.sin6_addr,
				   sizeof(struct in6_addr));
	default:
		if (family >= TM_FAMILY_CUT)
			return put_family(to, TM_FAMILY_UNREADABLE);
		return put_address(to,
				   family | (size < whole ? TM_FAMILY_CUT : 0),
				   0, rest, size - sizeof(sa_family_t));
	}
	return put_family(to, family | TM_FAMILY_CUT);
}

/* The address is whole bytes long, of which the task's buffer holds size. */
static __always_inline void *copy_address(struct tm_invocation *call, void *to,
					  unsigned long address, size_t size,
					  size_t whole)
{
	/* The commonest kind is these 8 bytes, and padding. */
	union {
		u64 word;
		struct {
			sa_family_t family;
			__be16 port;
			struct in_addr host;
		};
	} in;

	if (size != sizeof(struct sockaddr_in) || !address ||
	    get_user(in.word, (const u64 __user *)address) ||
	    in.family != AF_INET)
		return copy_any_address(call, to, address, size, whole);
	return put_address(to, AF_INET, ntohs(in.port), &in.host,
			   sizeof(in.host));
}

static void *copy_given_address(const struct tm_pointee *pointee,
				struct tm_invocation *call, void *to)
{
	const unsigned long *arg = &call->arg[pointee->arg];

	return copy_address(call, to, arg[0], (u32)arg[1], (u32)arg[1]);
}

/* Where an address lies, and where its length does */
struct place {
	unsigned long address, length_at;
};

static bool find_place(const struct tm_pointee *pointee,
		       struct tm_invocation *call, struct place *place,
		       bool in_message)
{
	const unsigned long *arg = &call->arg[pointee->arg];

	if (!in_message) {
		*place = (struct place){ arg[0], arg[1] };
		return true;
	}
	place->length_at = tm_word_at(call, *arg, TM_MSG_NAMELEN);
	return tm_user_word(call, &place->address, *arg, call->pointer_size);
}

static noinline void *copy_message(const struct tm_pointee *pointee,
				   struct tm_invocation *call, void *to)
{
	unsigned long size = 0;
	struct place place;

	if (!find_place(pointee, call, &place, true) ||
	    (place.address &&
	     !tm_user_word(call, &size, place.length_at, sizeof(u32))))
		return put_family(to, TM_FAMILY_UNREADABLE);
	/* The kernel cuts it short too. */
	size = min_t(size_t, size, MAX_ADDRESS);
	return copy_address(call, to, place.address, size, size);
}

/*
 * A call overwrites the size of its buffer with that of the address, which may be
 * more. What follows the buffer is not ours to record. So the entry leaves the
 * size here, beside its tid. After a collision the address is unreadable.
 */
#define ROOM_BITS 8
static u32 rooms[4096];

static u32 *room_slot(void)
{
	return &rooms[current->pid % ARRAY_SIZE(rooms)];
}

static noinline void *note_room(const struct tm_pointee *pointee,
				struct tm_invocation *call, void *to)
{
	unsigned long size = 0;
	struct place place;

	BUILD_BUG_ON(order_base_2(PID_MAX_LIMIT) + ROOM_BITS > 32);
	if (find_place(pointee, call, &place,
		       pointee->kind == TM_MESSAGE_ROOM)) {
		if (!place.address)
			return to;
		tm_user_word(call, &size, place.length_at, sizeof(u32));
	}
	WRITE_ONCE(*room_slot(), current->pid << ROOM_BITS |
					 min_t(size_t, size, MAX_ADDRESS));
	return to;
}

static size_t take_room(void)
{
	u32 *slot = room_slot();
	u32 noted = READ_ONCE(*slot);

	if (noted >> ROOM_BITS != current->pid)
		return 0;
	WRITE_ONCE(*slot, 0);
	return noted & GENMASK(ROOM_BITS - 1, 0);
}

static noinline void *copy_address_out(const struct tm_pointee *pointee,
				       struct tm_invocation *call, void *to)
{
	size_t room = take_room();
	unsigned long whole = 0;
	struct place place;

	if (call->ret < 0)
		return put_family(to, 0);
	if (!find_place(pointee, call, &place,
			pointee->kind == TM_MESSAGE_OUT) ||
	    (place.address &&
	     !tm_user_word(call, &whole, place.length_at, sizeof(u32))))
		return put_family(to, TM_FAMILY_UNREADABLE);
	return copy_address(call, to, place.address, min_t(size_t, room, whole),
			    whole);
}

/* To other operations, that argument is a number or nothing. */
static bool futex_waits(unsigned int op)
{
	const unsigned int lock_pi2 = 13; /* which older headers lack */

	op &= FUTEX_CMD_MASK;
	return op == FUTEX_WAIT || op == FUTEX_WAIT_BITSET ||
	       op == FUTEX_LOCK_PI || op == lock_pi2 ||
	       op == FUTEX_WAIT_REQUEUE_PI;
}

static s64 read_timeout(const struct tm_pointee *pointee,
			struct tm_invocation *call)
{
	unsigned long address = call->arg[pointee->arg];
	bool timeval = pointee->kind == TM_TIMEVAL;
	bool narrow = call->pointer_size == sizeof(u32);
	u32 unit = timeval ? NSEC_PER_USEC : 1;
	s64 wide[2];
	s32 ints[2];

	if (!address ||
	    (pointee->kind == TM_FUTEX_TIMEOUT && !futex_waits(call->arg[1])))
		return TM_TIMEOUT_NONE;
	/* A sleep that was interrupted may have left the remainder there. */
	if (call->ret == -ERESTART_RESTARTBLOCK)
		return TM_TIMEOUT_UNREADABLE;
	if (pointee->time32 || (timeval && narrow)) {
		if (!tm_user_copy(call, ints, address, sizeof(ints)))
			return TM_TIMEOUT_UNREADABLE;
		wide[0] = ints[0];
		wide[1] = ints[1];
	} else if (!tm_user_copy(call, wide, address, sizeof(wide))) {
		return TM_TIMEOUT_UNREADABLE;
	} else if (narrow) {
		wide[1] = (s32)wide[1]; /* The rest is padding. */
	}

	/* select() carries microseconds over into the seconds. */
	if (wide[0] < 0 || wide[1] < 0 ||
	    wide[1] >= (timeval ? S32_MAX : NSEC_PER_SEC))
		return TM_TIMEOUT_INVALID;
	if (wide[0] >= KTIME_SEC_MAX - S32_MAX / USEC_PER_SEC - 1)
		return KTIME_MAX;
	return wide[0] * NSEC_PER_SEC + wide[1] * unit;
}

static noinline void *copy_timeout(const struct tm_pointee *pointee,
				   struct tm_invocation *call, s64 *to)
{
	*to = read_timeout(pointee, call);
	return to + 1;
}

/* Copies the members of a structure of u64, for which mask has a bit each. */
static noinline void *copy_members(const struct tm_pointee *pointee,
				   struct tm_invocation *call, u64 *to, u8 mask)
{
	const unsigned long *arg = &call->arg[pointee->arg];
	size_t size = fls(mask) * sizeof(u64);
	u64 members[BITS_PER_BYTE];
	unsigned int i;

	if (arg[1] < size || !tm_user_copy(call, members, arg[0], size))
		memset(members, 0xff, sizeof(members));
	for (i = 0; i < ARRAY_SIZE(members); i++)
		if (mask & BIT(i))
			*to++ = members[i];
	return to;
}

#define MEMBER(type, name) BIT(offsetof(struct type, name) / sizeof(u64))
#define HOW_MEMBERS                                         \
	(MEMBER(open_how, flags) | MEMBER(open_how, mode) | \
	 MEMBER(open_how, resolve))
#define CLONE_MEMBERS                                                  \
	(MEMBER(clone_args, flags) | MEMBER(clone_args, exit_signal) | \
	 MEMBER(clone_args, stack) | MEMBER(clone_args, stack_size) |  \
	 MEMBER(clone_args, tls))

static void *put_pair(s32 *to, s32 both)
{
	to[0] = both;
	to[1] = both;
	return to + 2;
}

static noinline void *copy_pair(const struct tm_pointee *pointee,
				struct tm_invocation *call, s32 *to)
{
	if (call->ret)
		return put_pair(to, TM_FD_NONE);
	if (!tm_user_copy(call, to, call->arg[pointee->arg], 2 * sizeof(*to)))
		return put_pair(to, TM_FD_UNREADABLE);
	return to + 2;
}

/* Each case is a jump to a function that is not inlined, so this saves no register. */
static void *copy_simple(const struct tm_pointee *pointee,
			 struct tm_invocation *call, void *to)
{
	switch (pointee->kind) {
	case TM_ADDRESS:
		return copy_given_address(pointee, call, to);
	case TM_MESSAGE:
		return copy_message(pointee, call, to);
	case TM_ADDRESS_ROOM:
	case TM_MESSAGE_ROOM:
		return note_room(pointee, call, to);
	case TM_ADDRESS_OUT:
	case TM_MESSAGE_OUT:
		return copy_address_out(pointee, call, to);
	case TM_TIMESPEC:
	case TM_TIMEVAL:
	case TM_FUTEX_TIMEOUT:
		return copy_timeout(pointee, call, to);
	case TM_OPEN_HOW:
		return copy_members(pointee, call, to, HOW_MEMBERS);
	case TM_CLONE_ARGS:
		return copy_members(pointee, call, to, CLONE_MEMBERS);
	case TM_COMMAND:
		return tm_command_copy(call, to, call->arg[pointee->arg]);
	case TM_FD_PAIR:
		return copy_pair(pointee, call, to);
	default:
		return to;
	}
}

unsigned int tm_socketcall_unpack(struct tm_invocation *outer,
				  struct tm_invocation *inner)
{
	unsigned int number = outer->arg[0], i;

	*inner = *outer;
	if (number >= ARRAY_SIZE(socket_calls))
		return 0;
	number = array_index_nospec(number, ARRAY_SIZE(socket_calls));
	for (i = 0; i < socket_calls[number].nr_args; i++)
		if (!tm_user_word(outer, &inner->arg[i],
				  outer->arg[1] + i * sizeof(u32), sizeof(u32)))
			return 0;
	return number;
}

static noinline void *copy_socketcall(struct tm_invocation *outer, void *to)
{
	struct tm_invocation inner;
	unsigned int number = tm_socketcall_unpack(outer, &inner), i;
	void *end;

	*(u16 *)to = socket_calls[number].nr_args;
	to += sizeof(u16);
	for (i = 0; i < socket_calls[number].nr_args; i++, to += sizeof(u32))
		*(u32 *)to = inner.arg[i];
	end = copy_simple(&socket_calls[number].in, &inner, to);
	outer->faulted |= inner.faulted;
	return end == to ? put_family(to, 0) : end;
}

static noinline void *copy_socketcall_out(struct tm_invocation *outer, void *to)
{
	struct tm_invocation inner;
	unsigned int number = tm_socketcall_unpack(outer, &inner);
	const struct tm_pointee *out = &socket_calls[number].out;

	if (!out->kind && outer->retrying)
		out = &socket_calls[number].in;
	if (out->kind == TM_FD_PAIR)
		return copy_simple(out, &inner, put_family(to, 0));
	to = out->kind ? copy_simple(out, &inner, to) : put_family(to, 0);
	return put_pair(to, TM_FD_NONE);
}

void *tm_pointee_copy(const struct tm_pointee *pointee,
		      struct tm_invocation *call, void *to)
{
	if (likely(pointee->kind == TM_ADDRESS))
		return copy_given_address(pointee, call, to);
	if (pointee->kind == TM_SOCKETCALL)
		return copy_socketcall(call, to);
	if (pointee->kind == TM_SOCKETCALL_OUT)
		return copy_socketcall_out(call, to);
	return copy_simple(pointee, call, to);
}

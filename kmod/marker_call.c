// SPDX-License-Identifier: GPL-2.0-only
/* What a marker site calls: it packs the arguments into a record. */
#include <linux/rculist.h>
#include <tracemark/control.h>
#include <tracemark/internal/copy.h>
#include <tracemark/probe.h>

#include "marker.h"
#include "session.h"
#include "state.h"
#include "string_words.h"

/* A few strings of up to this size, with their NULs, are built on the stack. */
#define SHORT_STRING 64
#define SHORT_STRINGS 3

/* Stores no byte too many: the next may be a nested writer's. */
static __always_inline void *put(void *at, unsigned long size, u64 value)
{
	if (likely(size == 8))
		*(u64 *)at = value;
	else if (likely(size == 4))
		*(u32 *)at = value;
	else if (size == 1)
		*(u8 *)at = value;
	else if (size)
		*(u16 *)at = value;
	return at + size;
}

static __always_inline void *put_string(void *at,
					const struct tm_marker *marker,
					const u64 *args, unsigned int i)
{
	unsigned int limit = marker->parsed.args[i].precision;

	/* A negative precision is none, as it is to printf. */
	if (i && marker->parsed.args[i - 1].use == TM_ARG_AMOUNT)
		limit = min(limit, (unsigned int)args[i - 1]);
	return at +
	       tm_copy_string(at, (void *)(unsigned long)args[i], limit + 1);
}

static void *put_pointee(void *at, const struct tm_marker *marker,
			 const u64 *args, unsigned int i, void *room)
{
	const struct tm_marker_arg *arg = &marker->parsed.args[i];
	unsigned int width = arg->width, star = i;

	/* A precision's star, which means nothing here, may lie between. */
	while (star-- && marker->parsed.args[star].use != TM_ARG_FIELD)
		if (marker->parsed.args[star].use == TM_ARG_AMOUNT)
			width = clamp_t(int, args[star], 0, arg->width);
	return tm_marker_put_pointee(at, arg, (void *)(unsigned long)args[i],
				     width, room);
}

/* With pointees constant, markers that have none pay nothing for them. */
static __always_inline void staged(const struct tm_marker *marker,
				   const u64 *args, bool pointees)
{
	unsigned int i, room = ALIGN(marker->size, 8);
	struct tm_marker_probe *tie;
	void *payload, *at;

	hlist_for_each_entry_rcu_notrace(tie, &marker->probes, node)
		tie->probe->call(tie->probe, marker->format, args);
	if (!READ_ONCE(marker->recorded))
		return;

	payload = tm_stage(&marker->event,
			   pointees ? room + TM_MAX_POINTEE : marker->size);
	if (!payload)
		return;
	for (at = payload, i = 0; i < marker->parsed.nr_args; i++) {
		const struct tm_marker_arg *arg = &marker->parsed.args[i];

		if (pointees && arg->pointee > TM_POINTEE_UNSERVED)
			at = put_pointee(at, marker, args, i, payload + room);
		else if (arg->field.kind == TM_FIELD_STRING)
			at = put_string(at, marker, args, i);
		else
			at = put(at, marker->sizes[i], args[i]);
	}
	tm_submit(&marker->event, payload, at - payload);
}

static noinline void general(const struct tm_marker *marker, const u64 *args)
{
	staged(marker, args, false);
}

static noinline void general2(struct tracemark_site *site, u64 a, u64 b)
{
	general(site->tracer, (u64[]){ a, b });
}

static noinline void general5(struct tracemark_site *site, u64 a, u64 b, u64 c,
			      u64 d, u64 e)
{
	general(site->tracer, (u64[]){ a, b, c, d, e });
}

static void general12(struct tracemark_site *site, u64 a, u64 b, u64 c, u64 d,
		      u64 e, u64 f, u64 g, u64 h, u64 i, u64 j, u64 k, u64 l)
{
	general(site->tracer, (u64[]){ a, b, c, d, e, f, g, h, i, j, k, l });
}

static noinline void pointing(const struct tm_marker *marker, const u64 *args)
{
	staged(marker, args, true);
}

static void pointing2(struct tracemark_site *site, u64 a, u64 b)
{
	pointing(site->tracer, (u64[]){ a, b });
}

static void pointing5(struct tracemark_site *site, u64 a, u64 b, u64 c, u64 d,
		      u64 e)
{
	pointing(site->tracer, (u64[]){ a, b, c, d, e });
}

static void pointing12(struct tracemark_site *site, u64 a, u64 b, u64 c, u64 d,
		       u64 e, u64 f, u64 g, u64 h, u64 i, u64 j, u64 k, u64 l)
{
	pointing(site->tracer, (u64[]){ a, b, c, d, e, f, g, h, i, j, k, l });
}

/* With count constant, the arguments go from registers straight to the ring. */
static __always_inline bool direct(const struct tm_marker *marker,
				   const u64 *args, unsigned int count)
{
	struct tm_slot slot;
	unsigned int i;
	void *at;

	if (unlikely(!tm_try_reserve(&marker->event, marker->size, &slot)))
		return false;
	at = slot.payload;
#pragma GCC unroll 12
	for (i = 0; i < count; i++)
		at = put(at, marker->sizes[i], args[i]);
	tm_ring_commit(&slot);
	return true;
}

/* What the fast path turned down. Each value may spill over the next's place. */
static __always_inline void indirect(const struct tm_marker *marker,
				     const u64 *args, unsigned int count)
{
	u64 payload[TRACEMARK_MAX_ARGS];
	const struct tm_route *route;
	void *at = payload;
	unsigned int i;

	if (!tm_admit(&marker->event, &route))
		return;
#pragma GCC unroll 12
	for (i = 0; i < count; i++) {
		*(u64 *)at = args[i];
		at += marker->sizes[i];
	}
	tm_route_write(route, payload, marker->size);
}

/* These stay out of line, so that the fast paths need no stack. */
static noinline void indirect2(const struct tm_marker *marker, u64 a, u64 b)
{
	indirect(marker, (u64[]){ a, b }, 2);
}

static noinline void indirect5(const struct tm_marker *marker, u64 a, u64 b,
			       u64 c, u64 d, u64 e)
{
	indirect(marker, (u64[]){ a, b, c, d, e }, 5);
}

static void direct2(struct tracemark_site *site, u64 a, u64 b)
{
	const struct tm_marker *marker = site->tracer;

	if (!direct(marker, (u64[]){ a, b }, 2))
		indirect2(marker, a, b);
}

static void direct5(struct tracemark_site *site, u64 a, u64 b, u64 c, u64 d,
		    u64 e)
{
	const struct tm_marker *marker = site->tracer;

	if (!direct(marker, (u64[]){ a, b, c, d, e }, 5))
		indirect5(marker, a, b, c, d, e);
}

static void direct12(struct tracemark_site *site, u64 a, u64 b, u64 c, u64 d,
		     u64 e, u64 f, u64 g, u64 h, u64 i, u64 j, u64 k, u64 l)
{
	const u64 args[] = { a, b, c, d, e, f, g, h, i, j, k, l };

	if (!direct(site->tracer, args, ARRAY_SIZE(args)))
		indirect(site->tracer, args, ARRAY_SIZE(args));
}

/* Returns false, with nothing done, if a string turns out long or bad. */
static __always_inline bool brief(const struct tm_marker *marker,
				  const u64 *args, unsigned int count)
{
	char payload[SHORT_STRINGS * SHORT_STRING + 3 * sizeof(u64)];
	const struct tm_event *event = &marker->event;
	const struct tm_route *route;
	struct tm_slot slot;
	char *at = payload;
	unsigned int i;

	if (event->rings == &tm_no_rings && !tm_admit(event, &route))
		return true;
#pragma GCC unroll 5
	for (i = 0; i < count; i++) {
		const char *string = (const char *)(unsigned long)args[i];
		size_t length;

		if (marker->parsed.args[i].field.kind != TM_FIELD_STRING) {
			*(u64 *)at = args[i];
			at += marker->sizes[i];
			continue;
		}
		if (unlikely(!tm_is_safe_to_try(string, SHORT_STRING) ||
			     !tm_copy_words(at, string, SHORT_STRING, &length)))
			return false;
		at += length + 1;
	}
	if (likely(tm_try_reserve(event, at - payload, &slot))) {
		tm_copy(slot.payload, payload, at - payload);
		tm_ring_commit(&slot);
	} else {
		tm_emit(event, payload, at - payload);
	}
	return true;
}

static void brief2(struct tracemark_site *site, u64 a, u64 b)
{
	if (!brief(site->tracer, (u64[]){ a, b }, 2))
		general2(site, a, b);
}

static void brief5(struct tracemark_site *site, u64 a, u64 b, u64 c, u64 d,
		   u64 e)
{
	if (!brief(site->tracer, (u64[]){ a, b, c, d, e }, 5))
		general5(site, a, b, c, d, e);
}

/* Whether brief() has room for its strings, and no precision would cut one */
static bool may_be_brief(const struct tm_marker *marker)
{
	unsigned int i, strings = 0;

	for (i = 0; i < marker->parsed.nr_args; i++) {
		const struct tm_marker_arg *arg = &marker->parsed.args[i];

		if (arg->use != TM_ARG_FIELD)
			return false;
		if (arg->field.kind == TM_FIELD_STRING &&
		    (++strings > SHORT_STRINGS ||
		     arg->precision < SHORT_STRING))
			return false;
	}
	return true;
}

static void control(struct tracemark_site *site, u64 request, u64 unused)
{
	struct tm_session *session;

	tm_for_each_session(session) {
		if (request == TRACEMARK_OFF)
			tm_session_halt(session);
		else if (request == TRACEMARK_ON)
			tm_session_resume(session, false);
		else if (request == TRACEMARK_SNAPSHOT)
			tm_session_ask_dump(session, TM_ON_CALL, 0);
	}
}

enum way {
	DIRECT,
	BRIEF,
	GENERAL,
	POINTING
};

static enum way way_of(const struct tm_marker *marker)
{
	if (marker->has_pointees)
		return POINTING;
	if (!hlist_empty(&marker->probes))
		return GENERAL;
	if (!marker->has_strings)
		return DIRECT;
	return may_be_brief(marker) ? BRIEF : GENERAL;
}

void *tm_marker_call(const struct tm_marker *marker)
{
	static void *const calls[][3] = {
		[DIRECT] = { direct2, direct5, direct12 },
		[BRIEF] = { brief2, brief5, general12 },
		[GENERAL] = { general2, general5, general12 },
		[POINTING] = { pointing2, pointing5, pointing12 },
	};
	unsigned int count = marker->parsed.nr_args;

	if (marker->site->info->kind == TRACEMARK_SITE_CONTROL)
		return control;
	if (!marker->recorded && hlist_empty(&marker->probes))
		return NULL;
	return calls[way_of(marker)][count <= 2 ? 0 : count <= 5 ? 1 : 2];
}

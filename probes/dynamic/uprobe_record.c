// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns a hit in a program into a record.
 *
 * A hit runs in its own task and may sleep. So all that it needs of the task's
 * memory is faulted in first, and only then is preemption disabled to write the
 * record. A string in a page that the program has not touched yet is thus read
 * like any other.
 */
#include <linux/log2.h>
#include <linux/uaccess.h>

#include "uprobe.h"

#define NULL_TEXT "(null)"
#define FAULT_TEXT "(efault)"

#define REGISTER(name) offsetof(struct pt_regs, name)
#ifdef CONFIG_X86_64
#define NR_REGISTERS 16
#else
#define NR_REGISTERS 8
#endif

static const u8 register_offsets[TM_REGISTER_NONE] = {
	REGISTER(ax),
	REGISTER(cx),
	REGISTER(dx),
	REGISTER(bx),
	REGISTER(sp),
	REGISTER(bp),
	REGISTER(si),
	REGISTER(di),
#ifdef CONFIG_X86_64
	REGISTER(r8),
	REGISTER(r9),
	REGISTER(r10),
	REGISTER(r11),
	REGISTER(r12),
	REGISTER(r13),
	REGISTER(r14),
	REGISTER(r15),
#endif
	[TM_REGISTER_IP] = REGISTER(ip),
};

/* What one hit has fetched */
struct hit {
	u64 numbers[TM_MAX_ARGUMENTS];
	int lengths[TM_MAX_ARGUMENTS]; /* of strings; negative if unreadable */
};

static bool is_register(u8 number)
{
	return number < NR_REGISTERS || number == TM_REGISTER_IP ||
	       number == TM_REGISTER_NONE;
}

static bool is_size(u8 size)
{
	return is_power_of_2(size) && size <= 8;
}

static bool is_sound(const struct tm_uprobe_value *value)
{
	const struct tm_operand *operand = &value->operand;

	if (!memchr(value->name, 0, sizeof(value->name)) ||
	    !is_register(operand->base) || !is_register(operand->index) ||
	    operand->shift > 32 || !is_size(operand->size) ||
	    operand->flags & ~(TM_OPERAND_MEMORY | TM_OPERAND_SIGNED |
			       TM_OPERAND_HIGH_BYTE) ||
	    value->flags & ~(TM_FIELD_SIGNED | TM_FIELD_HEX | TM_FIELD_OCTAL |
			     TM_FIELD_TEXT))
		return false;
	switch (value->kind) {
	case TM_FIELD_INT:
		return is_size(value->size);
	case TM_FIELD_ARRAY:
		return value->size == 1;
	case TM_FIELD_STRING:
		return value->size == 1 && value->max_length < TM_MAX_TEXT;
	default:
		return value->kind == TM_VALUE_LENGTH;
	}
}

/* Checks the site's values, and makes its event's fields of them. */
bool site_describe(struct site *site, struct tm_field_spec *fields)
{
	unsigned int i;

	if (site->spec.nr_values > TM_MAX_ARGUMENTS)
		return false;
	for (i = 0; i < site->spec.nr_values; i++) {
		const struct tm_uprobe_value *value = &site->spec.values[i];

		if (!is_sound(value))
			return false;
		if (value->kind == TM_VALUE_LENGTH)
			continue;
		fields[site->event.nr_fields++] = (struct tm_field_spec){
			.name = value->name,
			.kind = value->kind,
			.size = value->size,
			.flags = value->flags,
			.count = value->kind == TM_FIELD_ARRAY,
		};
		if (value->kind == TM_FIELD_STRING) {
			site->has_strings = true;
			site->max_size += max_t(u32, value->max_length + 1,
						sizeof(FAULT_TEXT));
		} else {
			site->max_size += value->size;
		}
	}
	return true;
}

static __always_inline u64 register_at(struct pt_regs *regs, u8 number)
{
	unsigned long value;

	if (number == TM_REGISTER_NONE)
		return 0;
	value = *(unsigned long *)((char *)regs + register_offsets[number]);
	return user_64bit_mode(regs) ? value : (u32)value;
}

static __always_inline void __user *user_pointer(u64 address)
{
	return (void __user *)(unsigned long)address;
}

static __always_inline bool evaluate(const struct tm_operand *operand,
				     struct pt_regs *regs, u64 *number)
{
	unsigned int unused = 64 - 8 * operand->size;
	u64 sum = operand->number + register_at(regs, operand->base) +
		  (register_at(regs, operand->index) << operand->shift);

	if (operand->flags & TM_OPERAND_MEMORY) {
		if (!user_64bit_mode(regs))
			sum = (u32)sum;
		if (copy_from_user(number, user_pointer(sum),
				   min_t(size_t, operand->size, 8)))
			return false;
		sum = *number;
	} else if (operand->flags & TM_OPERAND_HIGH_BYTE) {
		sum >>= 8;
	}
	sum <<= unused;
	*number = operand->flags & TM_OPERAND_SIGNED ? (s64)sum >> unused :
						       sum >> unused;
	return true;
}

/* It reads no further than the limit, since "%.*s" needs no NUL. */
static int measure(u64 address, unsigned int limit)
{
	long size;

	if (!limit)
		return 0;
	size = strnlen_user(user_pointer(address), limit);
	return size ? min_t(long, size - 1, limit) : -EFAULT;
}

static __always_inline bool fetch(const struct site *site, struct pt_regs *regs,
				  struct hit *hit)
{
	unsigned int i, limit = UINT_MAX;

	for (i = 0; i < site->spec.nr_values; i++) {
		const struct tm_uprobe_value *value = &site->spec.values[i];

		if (!evaluate(&value->operand, regs, &hit->numbers[i]))
			return false;
		if (value->kind == TM_VALUE_LENGTH) {
			/* A negative one is no limit, as in printf. */
			limit = hit->numbers[i];
		} else if (value->kind == TM_FIELD_STRING) {
			hit->lengths[i] = measure(
				hit->numbers[i], min(limit, value->max_length));
			limit = UINT_MAX;
		}
	}
	return true;
}

/* Another thread may have changed or unmapped it since it was measured. */
static char *put_string(char *to, u64 address, int length)
{
	if (length > 0) {
		pagefault_disable();
		length = strncpy_from_user(to, user_pointer(address), length);
		pagefault_enable();
	}
	if (length < 0)
		length = strscpy(to, address ? FAULT_TEXT : NULL_TEXT,
				 sizeof(FAULT_TEXT));
	to[length] = '\0';
	return to + length + 1;
}

static __always_inline char *fill(const struct site *site, char *to,
				  const struct hit *hit)
{
	unsigned int i;

	for (i = 0; i < site->spec.nr_values; i++) {
		const struct tm_uprobe_value *value = &site->spec.values[i];
		const u64 *number = &hit->numbers[i];

		if (value->kind == TM_VALUE_LENGTH)
			continue;
		if (value->kind == TM_FIELD_STRING) {
			to = put_string(to, *number, hit->lengths[i]);
			continue;
		}
		if (value->size == 8)
			memcpy(to, number, 8);
		else if (value->size == 4)
			memcpy(to, number, 4);
		else if (value->size == 2)
			memcpy(to, number, 2);
		else
			*to = *number;
		to += value->size;
	}
	return to;
}

static __always_inline void store(const struct site *site,
				  const struct hit *hit)
{
	const struct tm_event *event = &site->event;
	struct tm_slot slot;
	char *payload;

	if (!site->has_strings &&
	    tm_try_reserve(event, site->max_size, &slot)) {
		fill(site, slot.payload, hit);
		tm_ring_commit(&slot);
		return;
	}
	payload = tm_stage(event, site->max_size);
	if (payload)
		tm_submit(event, payload, fill(site, payload, hit) - payload);
}

/* Context: The task that hit the probe, where it may sleep. */
void site_record(const struct site *site, struct pt_regs *regs)
{
	const struct tm_route *route;
	struct hit hit;
	bool wanted, whole;

	preempt_disable();
	wanted = tm_admit(&site->event, &route);
	preempt_enable();
	if (!wanted)
		return;

	whole = fetch(site, regs, &hit);
	preempt_disable();
	if (likely(whole))
		store(site, &hit);
	else
		tm_lose(&site->event);
	preempt_enable();
}

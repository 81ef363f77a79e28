// SPDX-License-Identifier: GPL-2.0-only
/* The netlink commands for tables. */
#include <linux/kallsyms.h>

#include "request.h"
#include "rules.h"
#include "session.h"
#include "table.h"
#include "tally.h"

/* Of rows in one message, so that it fits the smallest buffer of a dump */
#define MESSAGE_SIZE 3000

static int add_table(struct tm_request *request, struct list_head *rules,
		     struct list_head *end_rules)
{
	const struct tm_pairing pairing = {
		tm_request_string(request, TM_A_KEY),
		tm_request_string(request, TM_A_END_KEY),
		tm_request_string(request, TM_A_CANCEL_KEY),
		request->attrs[TM_A_IN_PROCESS],
	};
	const struct nlattr *data = request->attrs[TM_A_DATA];
	bool paired = !list_empty(end_rules);
	struct tm_table_spec *spec;
	int err;

	if (nla_len(data) != sizeof(*spec) || !*pairing.key == paired ||
	    !*pairing.end_key == paired) {
		NL_SET_ERR_MSG(request->extack, "the table is malformed");
		return -EINVAL;
	}
	spec = nla_data(data);
	err = tm_table_add(request->session, spec, paired ? &pairing : NULL,
			   rules, end_rules, request->extack);
	if (!err)
		tm_session_rearm(request->session);
	return err;
}

int tm_do_table_add(struct tm_request *request)
{
	LIST_HEAD(end_rules);
	LIST_HEAD(rules);
	int err = tm_request_rules(request, TM_A_RULE, &rules);

	err = err ?: tm_request_rules(request, TM_A_END_RULE, &end_rules);
	err = err ?: add_table(request, &rules, &end_rules);
	tm_rules_free(&rules);
	tm_rules_free(&end_rules);
	return err;
}

static struct tm_table *find_table(struct tm_request *request)
{
	struct tm_table *table = tm_table_find(
		request->session, tm_request_string(request, TM_A_NAME));

	if (!table)
		NL_SET_ERR_MSG(request->extack,
			       "the session has no such table");
	return table;
}

int tm_do_table_remove(struct tm_request *request)
{
	struct tm_table *table = find_table(request);

	if (!table)
		return -ENOENT;
	tm_table_destroy(table);
	return 0;
}

static int put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, TM_A_PAD);
}

static int put_table(struct sk_buff *skb, const struct tm_table *table)
{
	const struct tm_table_head *head = table->head;

	if (nla_put(skb, TM_A_DATA, sizeof(head->spec), &head->spec) ||
	    put_u64(skb, TM_A_WALL, head->created_wall) ||
	    put_u64(skb, TM_A_BYTES, tm_table_bytes(table)) ||
	    put_u64(skb, TM_A_LOST, tm_table_dropped(table)) ||
	    put_u64(skb, TM_A_UNPAIRED, atomic64_read(&head->unpaired)) ||
	    put_u64(skb, TM_A_MISSED, tm_table_missed(table)) ||
	    nla_put_u32(skb, TM_A_IGNORED, tm_tally_ignored(table)) ||
	    nla_put_u32(skb, TM_A_FAILED,
			table->begin.nr_failed + table->end.nr_failed))
		return -EMSGSIZE;
	return 0;
}

int tm_dump_table(struct tm_request *request, unsigned long *cursor)
{
	const struct tm_table *table;

	tm_for_each_table(table, request->session) {
		if (table->number >= *cursor) {
			*cursor = table->number;
			return put_table(request->reply, table);
		}
	}
	return -ENODATA;
}

/* Rows that have no hit yet go out as zeros. */
static int put_rows(struct sk_buff *skb, const struct tm_table *table, int cpu,
		    unsigned int first, unsigned int count)
{
	u32 size = table->layout.size;
	struct nlattr *attr;
	void *to;

	if (nla_put_u32(skb, TM_A_CPU, cpu))
		return -EMSGSIZE;
	attr = nla_reserve_64bit(skb, TM_A_DATA, count * size, TM_A_PAD);
	if (!attr)
		return -EMSGSIZE;
	for (to = nla_data(attr); count--; to += size)
		if (!tm_table_copy_row(table, cpu, first++, to))
			memset(to, 0, size);
	return 0;
}

/* The cursor counts the rows that all CPUs could have. */
int tm_dump_rows(struct tm_request *request, unsigned long *cursor)
{
	const struct tm_table *table = find_table(request);
	unsigned int cpu, first, used, count;
	int err;

	if (!table)
		return -ENOENT;
	first = *cursor % TM_MAX_ROWS;
	for (cpu = *cursor / TM_MAX_ROWS; cpu < nr_cpu_ids; cpu++, first = 0) {
		used = tm_table_rows_used(table, cpu);
		if (first >= used)
			continue;
		count = min(used - first, MESSAGE_SIZE / table->layout.size);
		err = put_rows(request->reply, table, cpu, first, count);
		if (!err)
			*cursor = (unsigned long)cpu * TM_MAX_ROWS + first +
				  count - 1;
		return err;
	}
	return -ENODATA;
}

int tm_dump_symbol(struct tm_request *request, unsigned long *cursor)
{
	const struct nlattr *data = request->attrs[TM_A_DATA];
	char symbol[KSYM_SYMBOL_LEN];
	u64 address;

	if (*cursor >= nla_len(data) / sizeof(address))
		return -ENODATA;
	memcpy(&address, nla_data(data) + *cursor * sizeof(address),
	       sizeof(address));
	sprint_symbol(symbol, address);
	return nla_put_string(request->reply, TM_A_TEXT, symbol);
}

// SPDX-License-Identifier: GPL-2.0-only
/* Hooks the probe modules' events to the kernel's tracepoints. */
#include <linux/export.h>
#include <linux/kernel.h>
#include <asm/word-at-a-time.h>
#include <tracemark/internal/tracepoint.h>

static int enable(struct tm_event *event)
{
	struct tm_tracepoint *tp = container_of(event, typeof(*tp), event);

	return tm_attach(&tp->attachment);
}

static void disable(struct tm_event *event)
{
	struct tm_tracepoint *tp = container_of(event, typeof(*tp), event);

	tm_detach(&tp->attachment);
}

static const struct tm_event_ops ops = { .enable = enable, .disable = disable };

int tm_tracepoint_add(struct list_head *set, struct tm_tracepoint *tp)
{
	int err;

	tp->attachment = (struct tm_attachment){
		tm_tracepoint_find(strchr(tp->event.name, ':') + 1),
		tp->probe,
		&tp->event,
	};
	if (!tp->attachment.tracepoint)
		return 0;
	tp->event.ops = &ops;
	err = tm_event_register(&tp->event);
	if (!err)
		list_add(&tp->list, set);
	return err;
}
EXPORT_SYMBOL_GPL(tm_tracepoint_add);

void tm_tracepoint_remove_all(struct list_head *set)
{
	struct tm_tracepoint *tp;

	list_for_each_entry(tp, set, list)
		tm_event_unregister(&tp->event);
	INIT_LIST_HEAD(set);
	tm_detach_wait();
}
EXPORT_SYMBOL_GPL(tm_tracepoint_remove_all);

notrace void tm_fill_string(char *to, const char *from, unsigned int size)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	unsigned long length = size - 1, i, word, bits;

	/* Each byte is read once, so what is tested is what is stored. */
	for (i = 0; i + sizeof(word) <= length; i += sizeof(word)) {
		word = *(const unsigned long *)(from + i);
		OPTIMIZER_HIDE_VAR(word);
		if (has_zero(word, &bits, &constants))
			break;
		*(unsigned long *)(to + i) = word;
	}
	for (; i < length; i++) {
		char c = READ_ONCE(from[i]);

		if (unlikely(!c)) {
			memset(to + i, '#', length - i);
			break;
		}
		to[i] = c;
	}
	to[length] = '\0';
}
EXPORT_SYMBOL_GPL(tm_fill_string);

/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of the probe module for programs share. */
#ifndef TM_DYNAMIC_UPROBE_H
#define TM_DYNAMIC_UPROBE_H

#include <linux/ptrace.h>
#include <tracemark/internal/source.h>
#include <tracemark/uprobe.h>

struct hook;

/* One instruction of a file. It holds the file only while it has a hook. */
struct site {
	struct tm_event event;
	unsigned int max_size; /* of its payload */
	bool has_strings;
	struct hook *hook; /* or NULL; changed under the core's mutex */
	atomic_t retiring; /* earlier hooks that are still registered */
	atomic_t missed;
	struct list_head list;
	char name[TM_EVENT_NAME_SIZE];
	struct tm_uprobe spec;
};

/* uprobe_hook.c */
int site_check_file(const struct site *site);
int site_hook(struct site *site);
void site_unhook(struct site *site);
void site_flush_hooks(void);

/* uprobe_record.c */
bool site_describe(struct site *site, struct tm_field_spec *fields);
void site_record(const struct site *site, struct pt_regs *regs);

#endif /* TM_DYNAMIC_UPROBE_H */

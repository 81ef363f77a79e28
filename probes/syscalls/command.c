// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copies a command line. Constants in a program that has just forked lie in pages
 * that it has not touched, so the first try often fails. By the second, the caller's
 * memory is gone, but the kernel has put the same strings on the new stack.
 */
#include <linux/mm_types.h>

#include "command.h"
#include "user.h"

struct line {
	struct tm_invocation *call;
	char *text, *end;
	u16 *lengths; /* kept past the text's room until its end is known */
	unsigned int count;
};

static struct line begin_line(struct tm_invocation *call, void *to)
{
	return (struct line){ call, to, to, to + TM_COMMAND_TEXT_SIZE, 0 };
}

static void end_argument(struct line *line, size_t length, u16 flags)
{
	line->lengths[line->count++] = length | flags;
	line->end += length;
	*line->end++ = ' ';
}

static void add_mark(struct line *line, const char *mark, u16 flags)
{
	size_t length = strlen(mark);

	memcpy(line->end, mark, length);
	end_argument(line, length, flags);
}

/* Returns its length, or less than 0 if it is unreadable or the line is full. */
static long add_argument(struct line *line, unsigned long address)
{
	long room = line->text + TM_MAX_CMDLINE - line->end;
	long length;

	if (room <= 0 || line->count == TM_MAX_ARGS) {
		add_mark(line, "...", TM_ARG_REST);
		return -E2BIG;
	}
	length = tm_user_string(line->end, address, room);
	if (length < 0) {
		line->call->faulted = true;
		add_mark(line, "(fault)", TM_ARG_UNREADABLE);
		return -EFAULT;
	}
	end_argument(line, length, length == room ? TM_ARG_CUT : 0);
	return length;
}

static void *end_line(struct line *line)
{
	size_t size = line->count * sizeof(u16);
	void *to = line->count ? line->end - 1 : line->end;

	*(char *)to++ = '\0';
	*(u16 *)to = line->count;
	memmove(to + sizeof(u16), line->lengths, size);
	return to + sizeof(u16) + size;
}

void *tm_command_copy(struct tm_invocation *call, void *to, unsigned long argv)
{
	struct line line = begin_line(call, to);
	unsigned long address;

	for (; argv; argv += call->pointer_size) {
		if (!tm_user_word(call, &address, argv, call->pointer_size)) {
			add_mark(&line, "(fault)",
				 TM_ARG_UNREADABLE | TM_ARG_REST);
			break;
		}
		if (!address || add_argument(&line, address) == -E2BIG)
			break;
	}
	return end_line(&line);
}

/* The stack ends with the arguments, the environment and the path. */
void *tm_command_copy_anew(struct tm_invocation *call, void *to)
{
	const struct mm_struct *mm = current->mm;
	struct line line =
		begin_line(call, tm_user_path(call, to, mm->env_end));
	unsigned long address = mm->arg_start;

	while (address < mm->arg_end) {
		long length = add_argument(&line, address);

		if (length == -EFAULT)
			line.lengths[line.count - 1] |= TM_ARG_REST;
		if (length < 0)
			break;
		address += length + 1;
	}
	return end_line(&line);
}

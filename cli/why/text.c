// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prints an answer for people. Its first line stands alone in tracectl status.
 */
#include "text.h"
#include "units.h"
#include "why/answer.h"
#include "why/phrases.h"

/* Where a step's place in the source stands, unless its line is longer */
#define PLACE_COLUMN 72
#define MAX_INDENT 40
#define MAX_BLOCKED 20

static size_t put_line(FILE *file, char *text)
{
	size_t width = tm_text_print(file, text);

	g_free(text);
	return width;
}

static void put_place(FILE *file, size_t width, const struct tma_stack *stack)
{
	char *place = phrase_place(stack);

	if (!place)
		return;
	fprintf(file, "%*s", MAX(PLACE_COLUMN - (int)width, 3), "");
	put_line(file, place);
}

static void end_step(FILE *file, size_t width, const struct tma_step *step)
{
	put_place(file, width, step->stack);
	putc('\n', file);
}

static void print_steps(FILE *file, const struct tma_explanation *explanation,
			const struct tma_step *above, const char *indent)
{
	for (unsigned int i = 0; step_is_shown(explanation, above, i); i++) {
		const struct tma_step *step = above->steps->pdata[i];
		bool more = step_is_shown(explanation, above, i + 1);
		size_t width = g_utf8_strlen(indent, -1);
		g_autofree char *deeper = g_strconcat(indent,
						      width >= MAX_INDENT ? "" :
						      more ? "│ " :
							     "  ",
						      NULL);

		fprintf(file, "%s%s ", indent, more ? "├" : "└");
		width += 2 + put_line(file, phrase_step(step, above));
		end_step(file, width, step);
		print_steps(file, explanation, step, deeper);
	}
}

static void put_host(FILE *file, const struct answer *answer,
		     const char *format, unsigned int index)
{
	const struct tmr_host *host = answer->hosts->pdata[index];

	if (answer->hosts->len > 1) {
		fputs(format, file);
		tm_text_print(file, host->name);
	}
}

static void print_explanation(FILE *file, const struct answer *answer)
{
	const struct tma_explanation *explanation = answer->explanation;
	size_t width =
		put_line(file, phrase_first(explanation, answer->origin_ns));

	put_host(file, answer, " on ", explanation->stall.host);
	end_step(file, width, explanation->first);
	print_steps(file, explanation, explanation->first, "");
	put_line(file, phrase_shares(explanation));
	putc('\n', file);
}

static void add_since(GString *text, const struct answer *answer,
		      int64_t since_ns)
{
	int64_t ns = tmr_elapsed(since_ns, answer->ending->end_ns);
	g_autofree char *offset =
		phrase_offset(since_ns - answer->origin_ns, ns);

	if (ns)
		g_string_append_printf(text, "%s s, %s before the end", offset,
				       tm_format_time(ns).text);
	else
		g_string_append(text, "the very end");
}

static char *describe_cpu(const struct answer *answer,
			  const struct tma_last_cpu *cpu)
{
	const struct tma_last_task *task = &cpu->task;
	g_autofree char *name = phrase_task(task->comm, task->tid);
	GString *text = g_string_new(NULL);

	g_string_printf(text, "CPU %u %s%s", task->cpu,
			cpu->crashed ? "crashed; it " : "",
			task->tid ? (task->sure ? "ran " : "last showed ") :
				    "was idle");
	g_string_append(text, task->tid ? name : "");
	phrase_add_call(text, task->call, task->path);
	if (cpu->handler)
		g_string_append_printf(text, ", in the handler %s",
				       cpu->handler);
	g_string_append_printf(text, "; its last event was %s at ", cpu->event);
	add_since(text, answer, cpu->event_ns);
	return g_string_free(text, FALSE);
}

static char *describe_task(const struct answer *answer,
			   const struct tma_last_task *task)
{
	g_autofree char *name = phrase_task(task->comm, task->tid);
	GString *text = g_string_new(name);

	if (task->state == 'R')
		g_string_append(text, " waited for a CPU");
	else
		g_string_append(text, " was blocked");
	phrase_add_call(text, task->call, task->path);
	g_string_append(text, " since ");
	add_since(text, answer, task->since_ns);
	if (!task->sure)
		g_string_append(text,
				", unless it ran while events are missing");
	return g_string_free(text, FALSE);
}

static void print_ending(FILE *file, const struct answer *answer)
{
	const struct tma_ending *ending = answer->ending;
	unsigned int held = 0;

	fputs("at the trace's end", file);
	put_host(file, answer, " on ", ending->host->index);
	fputs(ending->crash ? ": " : ":", file);
	tm_text_print(file, ending->crash ?: "");
	for (unsigned int i = 0; i < ending->cpus->len; i++) {
		const struct tma_last_cpu *cpu =
			&g_array_index(ending->cpus, struct tma_last_cpu, i);

		if (!cpu->event)
			continue;
		fputs("\n  ", file);
		put_line(file, describe_cpu(answer, cpu));
	}
	for (; held < ending->tasks->len; held++) {
		const struct tma_last_task *task = &g_array_index(
			ending->tasks, struct tma_last_task, held);

		if (!task->held)
			break;
		if (held >= MAX_BLOCKED)
			continue;
		fputs("\n  ", file);
		put_place(file, 2 + put_line(file, describe_task(answer, task)),
			  task->stack);
	}
	if (held > MAX_BLOCKED)
		fprintf(file, "\n  and %u more; --json lists them all",
			held - MAX_BLOCKED);
	fprintf(file, "\n  %s%u seen asleep and idle\n",
		held ? "" : "no task is known to be blocked; ",
		ending->tasks->len - held);
}

static void print_other(FILE *file, const struct answer *answer,
			const struct tma_stall *stall)
{
	g_autofree char *offset = phrase_offset(
		stall->begin_ns - answer->origin_ns, tma_stall_ns(stall));

	fputs("  ", file);
	put_line(file, phrase_stall(stall));
	fputs(stall->held_ns ? ":" : ", perhaps idle:", file);
	if (stall->kind == TMA_STALL_MARKED) {
		fputs(" --span ", file);
		tm_text_print(file, stall->name);
	}
	put_host(file, answer, " --host ", stall->host);
	fprintf(file, " --tid %d --at %s\n", stall->tid, offset);
}

void answer_print(FILE *file, const struct answer *answer)
{
	const struct tma_explanation *explanation = answer->explanation;
	/* A hang is the news. Before a crash, the worst stall is mere history. */
	bool ending_first =
		answer->ending && (answer->ending->crash || !explanation ||
				   !explanation->stall.unfinished);

	if (ending_first) {
		print_ending(file, answer);
		fputs(explanation ? "\nthe worst stall:\n" : "", file);
	}
	if (explanation)
		print_explanation(file, answer);
	else if (!answer->ending)
		fputs("no task is known to have been held up\n", file);
	for (unsigned int i = 0; i < answer->notes->len; i++) {
		fputs("note: ", file);
		tm_text_print(file, answer->notes->pdata[i]);
		putc('\n', file);
	}
	if (answer->ending && !ending_first) {
		putc('\n', file);
		print_ending(file, answer);
	}
	for (unsigned int i = 0; i < answer->others->len; i++) {
		fputs(i ? "" : "\nother waits:\n", file);
		print_other(
			file, answer,
			&g_array_index(answer->others, struct tma_stall, i));
	}
}

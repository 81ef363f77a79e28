// SPDX-License-Identifier: GPL-2.0-only
/* Listing a process's executable mappings, with no lock held but its own. */
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "survey.h"

/* Code in any further mappings is left as addresses. */
#define MAX_MAPPINGS 4096

#define for_each_vma_of(vma, mm)             \
	for ((vma) = find_vma(mm, 0); (vma); \
	     (vma) = find_vma(mm, (vma)->vm_end))

static atomic64_t last_serial;

/* Shared memory with no name is a file only to the kernel; compilers use it. */
static bool has_file(const struct vm_area_struct *vma)
{
	return vma->vm_file && (!(vma->vm_flags & VM_MAYSHARE) ||
				file_inode(vma->vm_file)->i_nlink);
}

static bool is_listed(const struct vm_area_struct *vma)
{
	const mm_context_t *context = &vma->vm_mm->context;

	return vma->vm_flags & VM_EXEC &&
	       (has_file(vma) ||
		(context->vdso_image &&
		 vma->vm_start == (unsigned long)context->vdso));
}

static void add(struct tm_survey *survey, const struct vm_area_struct *vma)
{
	struct tm_mapping mapping = { vma->vm_start, vma->vm_end };

	if (has_file(vma)) {
		mapping.page = vma->vm_pgoff;
		mapping.file = get_file(vma->vm_file);
		tm_code_identify(&survey->list[survey->count].key,
				 mapping.file);
	}
	survey->list[survey->count++].mapping = mapping;
}

static struct tm_survey *list_mappings(struct mm_struct *mm)
{
	struct vm_area_struct *vma;
	struct tm_survey *survey;
	unsigned int room = 0;

	for_each_vma_of(vma, mm)
		room += room < MAX_MAPPINGS && is_listed(vma);
	survey = kvzalloc(struct_size(survey, list, room),
			  GFP_KERNEL | __GFP_NOWARN);
	if (!survey)
		return NULL;
	survey->space = mm->context.ctx_id;
	survey->serial = atomic64_inc_return(&last_serial);
	survey->vdso = mm->context.vdso_image;
	for_each_vma_of(vma, mm) {
		if (is_listed(vma)) {
			if (survey->count < room)
				add(survey, vma);
		} else if ((vma->vm_flags & (VM_EXEC | VM_GROWSDOWN)) ==
			   VM_EXEC) {
			survey->jit.start = survey->jit.start ?: vma->vm_start;
			survey->jit.end = vma->vm_end;
		}
	}
	return survey;
}

/* The leader may have exited before its threads. */
static struct mm_struct *get_process_mm(struct task_struct *process)
{
	struct mm_struct *mm = NULL;
	struct task_struct *thread;

	rcu_read_lock();
	if (pid_alive(process))
		for_each_thread(process, thread)
			mm = mm ?: get_task_mm(thread);
	rcu_read_unlock();
	return mm;
}

static bool lock_mappings(struct mm_struct *mm, unsigned int *pauses)
{
	if (!pauses)
		return !mmap_read_lock_killable(mm);
	while (!mmap_read_trylock(mm)) {
		if (!*pauses)
			return false;
		--*pauses;
		usleep_range(USEC_PER_MSEC, 2 * USEC_PER_MSEC);
	}
	return true;
}

struct tm_survey *tm_survey_take(struct task_struct *process,
				 unsigned int *pauses)
{
	struct tm_survey *survey = NULL;
	struct mm_struct *mm;

	mm = atomic_read(&process->signal->live) ? get_process_mm(process) :
						   NULL;
	if (!mm)
		return NULL;
	if (lock_mappings(mm, pauses)) {
		survey = list_mappings(mm);
		mmap_read_unlock(mm);
	}
	mmput(mm);
	return survey;
}

void tm_survey_free(struct tm_survey *survey)
{
	unsigned int i;

	for (i = 0; survey && i < survey->count; i++)
		if (survey->list[i].mapping.file)
			fput(survey->list[i].mapping.file);
	kvfree(survey);
}

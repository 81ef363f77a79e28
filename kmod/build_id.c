// SPDX-License-Identifier: GPL-2.0-only
/*
 * Linkers put the note in the first page, which the loader has just read. The
 * file's owner can change that page at any time, so each number is read once.
 */
#include <linux/elf.h>
#include <linux/fs.h>
#include <linux/highmem.h>
#include <linux/pagemap.h>

#include "build_id.h"

#define BUILD_ID_NOTE 3

#ifndef kunmap_local
#define kmap_local_page kmap_atomic
#define kunmap_local kunmap_atomic
#endif

static u8 search_notes(const void *page, u64 at, u64 size, u8 *id)
{
	u64 end = min_t(u64, at + size, PAGE_SIZE);

	while (at < end && end - at > sizeof(Elf32_Nhdr)) {
		const Elf32_Nhdr *note = page + at;
		u64 name_size = READ_ONCE(note->n_namesz);
		u64 id_size = READ_ONCE(note->n_descsz);
		u64 id_at = at + sizeof(*note) + ALIGN(name_size, 4);

		if (note->n_type == BUILD_ID_NOTE &&
		    name_size == sizeof("GNU") && id_size <= TM_MAX_BUILD_ID &&
		    id_at + id_size <= end &&
		    !memcmp(note + 1, "GNU", sizeof("GNU"))) {
			memcpy(id, page + id_at, id_size);
			return id_size;
		}
		at = id_at + ALIGN(id_size, 4);
	}
	return 0;
}

u8 tm_build_id_of_image(const void *page, u8 id[TM_MAX_BUILD_ID])
{
	const Elf64_Ehdr *header64 = page;
	const Elf32_Ehdr *header32 = page;
	bool wide = READ_ONCE(header32->e_ident[EI_CLASS]) == ELFCLASS64;
	size_t step = wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
	u16 count = wide ? header64->e_phnum : header32->e_phnum;
	u64 at = wide ? header64->e_phoff : header32->e_phoff;
	u8 size = 0;

	if (memcmp(page, ELFMAG, SELFMAG))
		return 0;
	barrier();
	for (; !size && count-- && at <= PAGE_SIZE - step; at += step) {
		const Elf64_Phdr *part64 = page + at;
		const Elf32_Phdr *part32 = page + at;

		if (wide && part64->p_type == PT_NOTE)
			size = search_notes(page, READ_ONCE(part64->p_offset),
					    READ_ONCE(part64->p_filesz), id);
		else if (!wide && part32->p_type == PT_NOTE)
			size = search_notes(page, READ_ONCE(part32->p_offset),
					    READ_ONCE(part32->p_filesz), id);
	}
	return size;
}

u8 tm_build_id_of_file(struct file *file, u8 id[TM_MAX_BUILD_ID])
{
	struct page *page = find_get_page(file->f_mapping, 0);
	u8 size = 0;

	if (!page)
		return 0;
	if (PageUptodate(page)) {
		void *image = kmap_local_page(page);

		size = tm_build_id_of_image(image, id);
		kunmap_local(image);
	}
	put_page(page);
	return size;
}

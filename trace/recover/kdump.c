// SPDX-License-Identifier: LGPL-2.1-or-later
/* Images in makedumpfile's compressed form, which QEMU can write too. */
#include "recover/image.h"

#include <glib.h>
#include <libkdumpfile/kdumpfile.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define PAGE_SIZE_X86 4096
#define TRIAL_SECONDS 120

struct kdump_image {
	struct tm_image image;
	kdump_ctx_t *context;
	kdump_bmp_t *pages; /* those that the file holds */
};

static size_t kdump_image_read(struct tm_image *image, uint64_t address,
			       void *buffer, size_t size)
{
	struct kdump_image *self = (void *)image;

	/* On failure too, size becomes what was read. */
	kdump_read(self->context, KDUMP_MACHPHYSADDR, address, buffer, &size);
	return size;
}

static bool kdump_image_next_range(struct tm_image *image, uint64_t *start,
				   uint64_t *end)
{
	struct kdump_image *self = (void *)image;
	kdump_addr_t first = *start / PAGE_SIZE_X86, past;

	if (kdump_bmp_find_set(self->pages, &first) != KDUMP_OK)
		return false;
	past = first;
	if (kdump_bmp_find_clear(self->pages, &past) != KDUMP_OK ||
	    first < *start / PAGE_SIZE_X86 || past <= first ||
	    past > UINT64_MAX / PAGE_SIZE_X86)
		return false;
	*start = first * PAGE_SIZE_X86;
	*end = past * PAGE_SIZE_X86;
	return true;
}

static void kdump_image_close(struct tm_image *image)
{
	struct kdump_image *self = (void *)image;

	kdump_free(self->context);
	g_free(self);
}

static int open_context(kdump_ctx_t *context, int fd, kdump_attr_t *pages,
			struct tm_error *error)
{
	kdump_num_t page_size;

	/* A mapping would fault at the end of a truncated file. */
	if (kdump_set_number_attr(context, KDUMP_ATTR_FILE_MMAP_POLICY,
				  KDUMP_MMAP_NEVER) ||
	    kdump_open_fd(context, fd) ||
	    kdump_get_number_attr(context, KDUMP_ATTR_PAGE_SIZE, &page_size) ||
	    kdump_get_attr(context, KDUMP_ATTR_FILE_PAGEMAP, pages))
		return tm_fail(
			error, EINVAL,
			"its header is damaged (%s); take the dump again",
			kdump_get_err(context));
	if (page_size != PAGE_SIZE_X86)
		return tm_fail(
			error, EINVAL,
			"it is a dump of another kind of processor; give one of x86");
	return 0;
}

/* The file's header gives these at one of two offsets, by its word size. */
#define LAYOUT_AT_64 428
#define LAYOUT_AT_32 416
struct layout {
	int32_t block_size;
	int32_t sub_header_blocks;
	uint32_t bitmap_blocks;
};

/* The table after the bitmaps has one for each page that the file holds. */
struct page_entry {
	uint64_t offset;
	uint32_t size;
	uint32_t flags;
	uint64_t page_flags;
};

static bool read_layout(int fd, off_t at, struct layout *layout)
{
	return pread(fd, layout, sizeof(*layout), at) == sizeof(*layout) &&
	       layout->block_size == PAGE_SIZE_X86;
}

/* Past the file's end, libkdumpfile reads an uncompressed page as zeros. */
static bool is_cut_short(struct tm_image *image)
{
	uint64_t start = 0, end, pages = 0, table, data;
	struct page_entry page = {};
	struct layout layout;

	if (!read_layout(image->fd, LAYOUT_AT_64, &layout) &&
	    !read_layout(image->fd, LAYOUT_AT_32, &layout))
		return false;
	for (; kdump_image_next_range(image, &start, &end); start = end)
		pages += (end - start) / PAGE_SIZE_X86;
	table = (1ULL + layout.sub_header_blocks + layout.bitmap_blocks) *
		PAGE_SIZE_X86;
	data = table + pages * sizeof(page);

	/* Pages of zeros share the first data. The rest lie in order. */
	while (pages-- && page.offset <= data)
		if (pread(image->fd, &page, sizeof(page),
			  table + pages * sizeof(page)) != sizeof(page))
			return true;
	return page.offset + page.size >
	       (uint64_t)lseek(image->fd, 0, SEEK_END);
}

static struct tm_image *open_image(int fd, struct tm_error *error)
{
	static const struct tm_image_ops ops = {
		.read = kdump_image_read,
		.next_range = kdump_image_next_range,
		.close = kdump_image_close,
	};
	kdump_attr_t pages = { .type = KDUMP_BITMAP };
	kdump_ctx_t *context = kdump_new();
	struct kdump_image *self;

	if (!context) {
		tm_fail_memory(error);
		return NULL;
	}
	if (open_context(context, fd, &pages, error)) {
		kdump_free(context);
		return NULL;
	}
	self = g_new0(struct kdump_image, 1);
	self->image = (struct tm_image){ .ops = &ops, .fd = fd };
	self->context = context;
	self->pages = pages.val.bitmap;
	self->image.truncated = is_cut_short(&self->image);
	return &self->image;
}

static void try_image(int fd)
{
	struct tm_image *image;
	uint64_t start = 0, end;
	char byte;

	prctl(PR_SET_DUMPABLE, 0);
	close(STDERR_FILENO);
	alarm(TRIAL_SECONDS);
	image = open_image(fd, NULL);
	if (!image)
		return;
	if (kdump_image_next_range(image, &start, &end))
		kdump_image_read(image, start, &byte, 1);
	while (kdump_image_next_range(image, &start, &end))
		start = end;
	kdump_image_close(image);
}

/* libkdumpfile crashes on some damaged headers, so a child goes first. */
struct tm_image *tm_image_from_kdump(int fd, struct tm_error *error)
{
	pid_t child = fork();
	int status = 0;

	if (child < 0) {
		tm_fail_errno(error, "cannot start a process to check it");
		return NULL;
	}
	if (!child) {
		try_image(fd);
		_exit(0);
	}
	TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	if (status) {
		tm_fail(error, EINVAL,
			"its header is damaged; take the dump again");
		return NULL;
	}
	return open_image(fd, error);
}

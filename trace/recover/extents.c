// SPDX-License-Identifier: LGPL-2.1-or-later
/* Images whose memory lies in the file as it is: raw ones and ELF cores. */
#include "recover/image.h"

#include <gelf.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* No x86 has more physical address bits, and sums of two cannot overflow. */
#define ADDRESS_LIMIT (1ULL << 52)

struct extent_image {
	struct tm_image image;
	size_t count;
	struct tm_extent extents[]; /* sorted and disjoint */
};

/* The first extent that ends after @address, or NULL */
static const struct tm_extent *extent_after(const struct tm_image *image,
					    uint64_t address)
{
	const struct extent_image *self = (const void *)image;
	size_t low = 0, high = self->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct tm_extent *extent = &self->extents[middle];

		if (extent->address + extent->size <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low < self->count ? &self->extents[low] : NULL;
}

static size_t extents_read(struct tm_image *image, uint64_t address,
			   void *buffer, size_t size)
{
	size_t done = 0;

	while (done < size) {
		const struct tm_extent *extent = extent_after(image, address);
		uint64_t skip;
		ssize_t got;

		if (!extent || extent->address > address)
			break;
		skip = address - extent->address;
		got = TEMP_FAILURE_RETRY(
			pread(image->fd, (char *)buffer + done,
			      MIN(size - done, extent->size - skip),
			      (off_t)(extent->offset + skip)));
		if (got <= 0)
			break;
		done += got;
		address += got;
	}
	return done;
}

static bool extents_next_range(struct tm_image *image, uint64_t *start,
			       uint64_t *end)
{
	const struct tm_extent *extent = extent_after(image, *start);

	if (!extent)
		return false;
	*start = MAX(*start, extent->address);
	*end = extent->address + extent->size;
	return true;
}

static void extents_close(struct tm_image *image)
{
	g_free(image);
}

static int by_address(const void *a, const void *b)
{
	const struct tm_extent *first = a, *second = b;

	return (first->address > second->address) -
	       (first->address < second->address);
}

struct tm_image *tm_image_from_extents(int fd, const struct tm_extent *extents,
				       size_t count)
{
	static const struct tm_image_ops ops = {
		.read = extents_read,
		.next_range = extents_next_range,
		.close = extents_close,
	};
	size_t size = count * sizeof(*extents);
	struct extent_image *self = g_malloc0(sizeof(*self) + size);
	uint64_t covered = 0;

	self->image = (struct tm_image){ .ops = &ops, .fd = fd };
	if (count)
		memcpy(self->extents, extents, size);
	qsort(self->extents, count, sizeof(*extents), by_address);

	/* A vmcore lists the kernel's text twice. */
	for (size_t i = 0; i < count; i++) {
		struct tm_extent extent = self->extents[i];
		uint64_t overlap = covered - MIN(covered, extent.address);

		if (extent.address >= ADDRESS_LIMIT ||
		    extent.size >= ADDRESS_LIMIT || extent.size <= overlap)
			continue;
		extent.address += overlap;
		extent.offset += overlap;
		extent.size -= overlap;
		covered = extent.address + extent.size;
		self->extents[self->count++] = extent;
	}
	return &self->image;
}

static int check_header(Elf *elf, size_t *segments, struct tm_error *error)
{
	GElf_Ehdr header;

	if (!elf || !gelf_getehdr(elf, &header))
		return tm_fail(
			error, EINVAL,
			"its ELF header is damaged (%s); take the dump again",
			elf_errmsg(-1));
	if (header.e_type != ET_CORE)
		return tm_fail(
			error, EINVAL,
			"it is a program or a module; give a dump of memory, such as a vmcore");
	if (header.e_machine != EM_X86_64 && header.e_machine != EM_386)
		return tm_fail(
			error, EINVAL,
			"it is a dump of another kind of processor; give one of x86");
	if (elf_getphdrnum(elf, segments) || !*segments)
		return tm_fail(
			error, EINVAL,
			"its table of segments is damaged or cut off; take the dump again");
	return 0;
}

/* What lies past p_filesz was filtered out, and need not have been zeros. */
static struct tm_image *read_segments(Elf *elf, int fd, uint64_t size,
				      struct tm_error *error)
{
	g_autoptr(GArray) extents = g_array_new(0, 0, sizeof(struct tm_extent));
	struct tm_image *image;
	bool truncated = false;
	size_t count = 0;

	if (check_header(elf, &count, error))
		return NULL;
	for (size_t i = 0; i < count; i++) {
		struct tm_extent extent;
		GElf_Phdr segment;

		if (!gelf_getphdr(elf, (int)i, &segment)) {
			tm_fail(error, EINVAL,
				"its table of segments is damaged or cut off; take the dump again");
			return NULL;
		}
		if (segment.p_type != PT_LOAD)
			continue;
		extent.address = segment.p_paddr;
		extent.offset = MIN(segment.p_offset, size);
		extent.size = MIN(segment.p_filesz, size - extent.offset);
		truncated |= extent.size < segment.p_filesz;
		g_array_append_val(extents, extent);
	}
	image = tm_image_from_extents(fd, (void *)extents->data, extents->len);
	image->truncated = truncated;
	return image;
}

struct tm_image *tm_image_from_elf(int fd, uint64_t size,
				   struct tm_error *error)
{
	struct tm_image *image;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	image = read_segments(elf, fd, size, error);
	elf_end(elf);
	return image;
}

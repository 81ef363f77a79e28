/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A machine's physical memory, whatever kind of file holds it. */
#ifndef TRACE_RECOVER_IMAGE_H
#define TRACE_RECOVER_IMAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "error.h"

struct tm_image;

struct tm_image_ops {
	/* Returns how many of the first bytes the image has. */
	size_t (*read)(struct tm_image *image, uint64_t address, void *buffer,
		       size_t size);
	/* Finds the next memory worth reading, from *start on. */
	bool (*next_range)(struct tm_image *image, uint64_t *start,
			   uint64_t *end);
	void (*close)(struct tm_image *image);
};

struct tm_image {
	const struct tm_image_ops *ops;
	int fd;
	bool raw; /* the file does not say where its bytes belong */
	bool truncated; /* it says that it has more than it does */
};

/* A piece of memory that a file holds as it is */
struct tm_extent {
	uint64_t address;
	uint64_t size;
	uint64_t offset;
};

/**
 * tm_image_open() - open a memory image of any known kind
 * @fd: the file; the image keeps a duplicate
 * @base: the address of its first byte, if it turns out to be raw memory
 * @scratch: a folder with room for a copy, which a flattened dump needs
 * @error: gets the failure
 *
 * Return: The image, or NULL.
 */
struct tm_image *tm_image_open(int fd, uint64_t base, const char *scratch,
			       struct tm_error *error);
void tm_image_close(struct tm_image *image);

static inline bool tm_image_read(struct tm_image *image, uint64_t address,
				 void *buffer, size_t size)
{
	return image->ops->read(image, address, buffer, size) == size;
}

/* The kinds. Each owns @fd once it has succeeded. @extents may overlap. */
struct tm_image *tm_image_from_extents(int fd, const struct tm_extent *extents,
				       size_t count);
struct tm_image *tm_image_from_elf(int fd, uint64_t size,
				   struct tm_error *error);
struct tm_image *tm_image_from_kdump(int fd, struct tm_error *error);

/* Returns a nameless file in @scratch with the dump in its ordinary form. */
int tm_unflatten(int fd, const char *scratch, bool *truncated,
		 struct tm_error *error);

#endif

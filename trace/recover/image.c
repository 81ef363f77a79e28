// SPDX-License-Identifier: LGPL-2.1-or-later
/* Tells the kinds of memory image apart. */
#include "recover/image.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define SIGNATURE_SIZE 16

static const struct {
	const char *signature;
	const char *refusal;
} foreign[] = {
	{ "\x1f\x8b\x08", "it is compressed; unpack it with gunzip" },
	{ "\xfd\x37zXZ", "it is compressed; unpack it with unxz" },
	{ "\x28\xb5\x2f\xfd", "it is compressed; unpack it with unzstd" },
	{ "QEVM",
	  "it is a saved state of QEMU; resume it and use dump-guest-memory" },
	{ "LibvirtQemud",
	  "it is a saved state of libvirt; use virsh dump --memory-only" },
	{ "PAGEDU", "it is a dump of Windows; give a dump of Linux" },
};

static bool starts_with(int fd, const char *signature)
{
	size_t size = strlen(signature);
	char start[SIGNATURE_SIZE];

	return pread(fd, start, size, 0) == (ssize_t)size &&
	       !memcmp(start, signature, size);
}

static struct tm_image *open_kind(int fd, uint64_t base, struct tm_error *error)
{
	off_t size = lseek(fd, 0, SEEK_END);
	struct tm_extent all = { .address = base, .size = size };
	struct tm_image *image;

	if (size < 0) {
		tm_fail(error, errno,
			"it cannot be read out of order; save it in a file first");
		return NULL;
	}
	if (starts_with(fd, ELFMAG))
		return tm_image_from_elf(fd, size, error);
	if (starts_with(fd, "KDUMP   "))
		return tm_image_from_kdump(fd, error);
	for (size_t i = 0; i < ARRAY_SIZE(foreign); i++) {
		if (starts_with(fd, foreign[i].signature)) {
			tm_fail_with(error, EINVAL, foreign[i].refusal);
			return NULL;
		}
	}
	image = tm_image_from_extents(fd, &all, 1);
	image->raw = true;
	return image;
}

struct tm_image *tm_image_open(int fd, uint64_t base, const char *scratch,
			       struct tm_error *error)
{
	bool truncated = false;
	struct tm_image *image;

	if (starts_with(fd, "makedumpfile")) {
		fd = tm_unflatten(fd, scratch, &truncated, error);
	} else {
		fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
		if (fd < 0)
			tm_fail_errno(error, "cannot keep it open");
	}
	if (fd < 0)
		return NULL;

	image = open_kind(fd, base, error);
	if (!image) {
		close(fd);
		return NULL;
	}
	image->truncated |= truncated;
	return image;
}

void tm_image_close(struct tm_image *image)
{
	int fd = image->fd;

	image->ops->close(image);
	close(fd);
}

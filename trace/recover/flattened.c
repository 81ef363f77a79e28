// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Undoes the flattened form, in which makedumpfile -F and QEMU write a dump to
 * a pipe: a header, then pieces that each say where in the file they belong.
 */
#include "recover/image.h"

#include <endian.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <unistd.h>

#define HEADER_SIZE 4096
#define END_OF_PIECES UINT64_MAX

/*
 * Pieces fill a few areas, each in order. The table of pages, whose room is
 * skipped at first, takes about 1/170 of the memory, and a page's data hardly
 * less than its entry. So none lies far beyond the flattened file's own size,
 * unless that file is cut short.
 */
#define MAX_LEAD (4ULL << 30)

struct piece {
	uint64_t offset; /* both big-endian */
	uint64_t size;
};

static int copy(int from, off_t position, int to, off_t offset, uint64_t size)
{
	char buffer[65536];

	while (size) {
		ssize_t done = pread(from, buffer, MIN(size, sizeof(buffer)),
				     position);

		if (done > 0)
			done = pwrite(to, buffer, done, offset);
		if (done <= 0)
			return done ? -errno : -EIO;
		position += done;
		offset += done;
		size -= done;
	}
	return 0;
}

static int copy_pieces(int from, int to, bool *truncated)
{
	off_t position = HEADER_SIZE, end = lseek(from, 0, SEEK_END);
	struct piece piece;
	int status = 0;

	*truncated = true;
	while (!status &&
	       pread(from, &piece, sizeof(piece), position) == sizeof(piece)) {
		uint64_t offset = be64toh(piece.offset);
		uint64_t size = be64toh(piece.size);

		position += sizeof(piece);
		if (offset == END_OF_PIECES)
			*truncated = false;
		if (offset > end + MAX_LEAD || !size)
			break;
		size = MIN(size, (uint64_t)(end - position));
		status = copy(from, position, to, (off_t)offset, size);
		position += (off_t)size;
	}
	return status;
}

int tm_unflatten(int fd, const char *scratch, bool *truncated,
		 struct tm_error *error)
{
	g_autofree char *path = g_strconcat(scratch, "/.dump-XXXXXX", NULL);
	int plain = mkostemp(path, O_CLOEXEC), status;

	if (plain < 0)
		return tm_fail_errno(error, "cannot unpack it in %s", scratch);
	unlink(path);
	status = copy_pieces(fd, plain, truncated);
	if (status) {
		close(plain);
		return tm_fail(
			error, -status,
			"cannot unpack it in %s: %s; choose a folder with room for a copy of it",
			scratch, g_strerror(-status));
	}
	return plain;
}

// SPDX-License-Identifier: GPL-2.0-only
/* One CPU's ring of one channel, as the daemon takes packets from it. */
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "output/files.h"
#include "session/ring.h"

void ring_free(void *data)
{
	struct ring *ring = data;

	if (ring->map)
		munmap(ring->map, ring_size(ring));
	close_fd(&ring->fd);
	g_free(ring);
}

int ring_get(struct ring *ring, struct tm_packet *packet)
{
	return ioctl(ring->fd, TM_IOC_GET, packet) ? -errno : 0;
}

int ring_put(struct ring *ring)
{
	for (int i = 0; ioctl(ring->fd, TM_IOC_PUT); i++) {
		if (errno != EBUSY || i == BUSY_ATTEMPTS)
			return -errno;
		g_usleep(BUSY_PAUSE_US);
	}
	return 0;
}

int ring_flush(struct ring *ring, bool even_if_empty)
{
	struct tm_flush flush = { .flags = even_if_empty ? TM_FLUSH_EMPTY : 0 };

	if (ioctl(ring->fd, TM_IOC_FLUSH, &flush))
		return -errno;
	ring->flush = flush;
	return 0;
}

int ring_fail(struct tm_error *error, int err, const struct ring *ring)
{
	return tm_fail(
		error, -err,
		"cannot read the buffer of CPU %u: %s; 'dmesg' may say more",
		ring->cpu, g_strerror(-err));
}

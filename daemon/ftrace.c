// SPDX-License-Identifier: GPL-2.0-only
/* Reads ftrace's files, from any thread. */
#include <pthread.h>
#include <tracefs.h>

#include "ftrace.h"

char *ftrace_read(const char *path, int *size)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	const char *folder;

	/* libtracefs finds the folder at its first use, and takes no lock for it. */
	pthread_mutex_lock(&lock);
	folder = tracefs_tracing_dir();
	pthread_mutex_unlock(&lock);
	return folder ? tracefs_instance_file_read(NULL, path, size) : NULL;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * A folder has a thread for as long as rounds are ordered for it. That thread
 * may wait long for a CPU, so a session's own thread must never wait for it: it
 * takes the lock only at its ordinary priority.
 */
#include <pthread.h>
#include <sched.h>

#include "message.h"
#include "output/archive.h"
#include "output/compress.h"
#include "output/files.h"
#include "output/tidy.h"

struct folder {
	/* Constant */
	struct identity user;
	char *path;
	bool is_trace, compress;
	uint64_t keep_size;

	/* Changed under the lock */
	uint64_t ordered; /* rounds */
	_Atomic unsigned int additions; /* counts the new traces */
	_Atomic unsigned int waiters;
	uint64_t done;
	pid_t thread; /* 0 until it runs */
	bool ended;
	struct tm_error failure; /* of the latest round; or its code is 0 */

	/* The thread's own */
	int dir;
	unsigned int heeded; /* of those additions */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t round_done = PTHREAD_COND_INITIALIZER;
static GList *folders; /* that have a thread */

static void set_policy(pid_t thread, int policy)
{
	sched_setscheduler(thread, policy, &(struct sched_param){});
}

/* In this order, a waiter who comes meanwhile is seen here or hurries it later. */
static void give_way(const struct folder *folder)
{
	set_policy(0, SCHED_IDLE);
	if (folder->waiters)
		set_policy(0, SCHED_OTHER);
}

static void bound(struct folder *folder)
{
	folder->heeded = folder->additions;
	if (!folder->is_trace)
		archive_bound(&folder->user, folder->dir, folder->keep_size);
}

/* If chunks come faster than they are compressed, the bound must still hold. */
static void between_packets(void *data)
{
	struct folder *folder = data;

	if (folder->heeded != folder->additions)
		bound(folder);
}

static void compress_one(struct folder *folder, const char *name,
			 struct tm_error *failure)
{
	auto_fd dir =
		files_open_folder(&folder->user, folder->dir, name, false);
	int err = dir < 0 ? dir :
			    compress_trace(&folder->user, dir, between_packets,
					   folder);
	g_autofree char *path = g_canonicalize_filename(name, folder->path);

	if (err && err != -ENOENT)
		tm_fail(failure, -err,
			"cannot compress %s: %s; it stays as it is, with all its events",
			path, g_strerror(-err));
}

static void do_round(struct folder *folder, struct tm_error *failure)
{
	g_autoptr(GPtrArray) names = NULL;

	folder->dir = files_open_path(&folder->user, folder->path, false, NULL);
	if (folder->dir < 0)
		return;
	folder->heeded = folder->additions;
	if (folder->is_trace)
		compress_one(folder, ".", failure);
	else if (folder->compress)
		names = archive_list(&folder->user, folder->dir, NULL);
	/* Newest first, since the oldest are the next to be removed */
	for (guint i = 0; names && i < names->len; i++)
		compress_one(folder, names->pdata[i], failure);
	bound(folder);
	close_fd(&folder->dir);
}

static void free_if_unused(struct folder *folder)
{
	if (!folder->ended || folder->waiters)
		return;
	g_free(folder->path);
	g_free(folder);
}

static void *run(void *data)
{
	struct folder *folder = data;

	pthread_mutex_lock(&lock);
	folder->thread = gettid();
	while (folder->done != folder->ordered) {
		uint64_t round = folder->ordered;
		struct tm_error failure = {};

		pthread_mutex_unlock(&lock);
		give_way(folder);
		do_round(folder, &failure);
		set_policy(0, SCHED_OTHER);
		if (failure.code)
			daemon_message("%s", failure.message);
		pthread_mutex_lock(&lock);
		folder->failure = failure;
		folder->done = round;
		pthread_cond_broadcast(&round_done);
	}
	folders = g_list_remove(folders, folder);
	folder->ended = true;
	free_if_unused(folder);
	pthread_mutex_unlock(&lock);
	return NULL;
}

static bool serves(const struct folder *folder, const struct tidy_order *order)
{
	return folder->user.uid == order->user->uid &&
	       !strcmp(folder->path, order->folder) &&
	       folder->is_trace == order->is_trace &&
	       folder->compress == order->compress &&
	       folder->keep_size == order->keep_size;
}

/* The lock is held. Returns NULL if there is no thread to be had. */
static struct folder *order_round(const struct tidy_order *order,
				  struct tm_error *error)
{
	struct folder *folder;
	GThread *thread;

	for (GList *at = folders; at; at = at->next) {
		folder = at->data;
		if (!serves(folder, order))
			continue;
		folder->ordered++;
		return folder;
	}
	folder = g_new(struct folder, 1);
	*folder = (struct folder){ *order->user,     g_strdup(order->folder),
				   order->is_trace,  order->compress,
				   order->keep_size, .ordered = 1 };
	thread = g_thread_try_new("tracectld", run, folder, NULL);
	if (thread) {
		g_thread_unref(thread);
		folders = g_list_prepend(folders, folder);
		return folder;
	}
	folder->ended = true;
	free_if_unused(folder);
	tm_fail(error, EAGAIN,
		"cannot start a thread to compress or bound %s; raise the daemon's limit of tasks",
		order->folder);
	return NULL;
}

void tidy_later(const struct tidy_order *order)
{
	struct folder *folder;
	struct tm_error error;

	if (!order->compress && !order->keep_size)
		return;
	pthread_mutex_lock(&lock);
	folder = order_round(order, &error);
	if (folder)
		folder->additions++;
	pthread_mutex_unlock(&lock);
	if (!folder)
		daemon_message("%s", error.message);
}

int tidy_now(const struct tidy_order *order, struct tm_error *error)
{
	struct folder *folder;
	uint64_t round;

	*error = (struct tm_error){};
	if (!order->compress && !order->keep_size)
		return 0;
	pthread_mutex_lock(&lock);
	folder = order_round(order, error);
	if (folder) {
		round = folder->ordered;
		folder->waiters++;
		if (folder->thread)
			set_policy(folder->thread, SCHED_OTHER);
		while (folder->done < round)
			pthread_cond_wait(&round_done, &lock);
		*error = folder->failure;
		folder->waiters--;
		free_if_unused(folder);
	}
	pthread_mutex_unlock(&lock);
	return -error->code;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * A dump belongs to its user, who can change it, and may take a minute to read.
 * So the daemon does not read it: tracectl does, as that user, while a thread
 * waits for it and the session goes on.
 *
 * The user can also stop that process. So each user has a short queue of their
 * own, and each run a deadline.
 */
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "output/files.h"
#include "session/explain.h"
#include "session/note.h"

#define DRAFT ".why.txt"
#define MAX_WAITING 8 /* dumps of one user */
#define DEADLINE_MS (10 * 60 * 1000)
#define MAX_MEMORY (2U << 30)

/* It lasts as long as the daemon. */
struct queue {
	pthread_mutex_t turn; /* held alone, while a dump is explained */
	_Atomic unsigned int length;
};

struct job {
	struct queue *queue;
	struct session *session;
	char *dump;
};

static struct queue *queue_of(uid_t uid)
{
	static GHashTable *queues;
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct queue *queue;

	pthread_mutex_lock(&lock);
	queues = queues ?: g_hash_table_new(NULL, NULL);
	queue = g_hash_table_lookup(queues, GUINT_TO_POINTER(uid));
	if (!queue) {
		queue = g_new0(struct queue, 1);
		pthread_mutex_init(&queue->turn, NULL);
		g_hash_table_insert(queues, GUINT_TO_POINTER(uid), queue);
	}
	pthread_mutex_unlock(&lock);
	return queue;
}

static void set_news(struct session *session, bool pending, const char *line)
{
	struct session_news news = *session->news;

	news.explaining = pending;
	g_strlcpy(news.why, line, sizeof(news.why));
	session_set_news(session, &news);
}

static void prepare_child(void *owner)
{
	sigset_t none;

	setrlimit(RLIMIT_DATA, &(struct rlimit){ MAX_MEMORY, MAX_MEMORY });
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	identity_become(owner);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	/* A change of user would undo this. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static bool run_why(const struct job *job, int output)
{
	const char *argv[] = { TRACEMARK_BINDIR "/tracectl", "why", job->dump,
			       NULL };
	const char *environment[] = { NULL };
	auto_fd child = -1;
	int status;
	GPid pid;

	if (!g_spawn_async_with_fds("/", (char **)argv, (char **)environment,
				    G_SPAWN_DO_NOT_REAP_CHILD |
					    G_SPAWN_STDERR_TO_DEV_NULL,
				    prepare_child, &job->session->owner, &pid,
				    -1, output, -1, NULL))
		return false;
	child = (int)syscall(SYS_pidfd_open, pid, 0);
	if (child < 0 ||
	    TEMP_FAILURE_RETRY(poll(&(struct pollfd){ child, POLLIN, 0 }, 1,
				    DEADLINE_MS)) != 1)
		kill(pid, SIGKILL);
	return TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid && !status;
}

static bool write_answer(const struct job *job, char *line, size_t size)
{
	const struct identity *user = &job->session->owner;
	auto_fd dump = files_open_path(user, job->dump, false, NULL);
	auto_fd extra =
		dump < 0 ? -1 : files_open_folder(user, dump, "extra", false);
	auto_fd draft = extra < 0 ? -1 : files_open_file(user, extra, DRAFT);

	if (draft < 0)
		return false;
	if (!run_why(job, draft) ||
	    files_read_start(user, extra, DRAFT, line, size) < 0 ||
	    files_rename(user, extra, DRAFT, extra, "why.txt")) {
		files_remove(user, extra, DRAFT);
		return false;
	}
	line[strcspn(line, "\n")] = '\0';
	return true;
}

static void *explain(void *data)
{
	g_autofree struct job *job = data;
	struct session *session = job->session;
	char line[sizeof(session->news->why)];
	bool answered;

	pthread_mutex_lock(&job->queue->turn);
	answered = write_answer(job, line, sizeof(line));
	pthread_mutex_unlock(&job->queue->turn);
	job->queue->length--;

	if (!session_lock(session, NULL)) {
		if (!strcmp(session->news->last_dump, job->dump)) {
			set_news(
				session, false,
				answered ?
					line :
					"unknown; run 'tracectl why' on the dump to see what is in the way");
			note_save(session, NULL);
		}
		session_unlock(session);
	}
	session_put(session);
	g_free(job->dump);
	return NULL;
}

void explain_last_dump(struct session *session)
{
	struct job *job = g_new(struct job, 1);
	GThread *thread = NULL;

	*job = (struct job){ queue_of(session->owner.uid), session_get(session),
			     g_strdup(session->news->last_dump) };
	if (++job->queue->length <= MAX_WAITING)
		thread = g_thread_try_new("tracectld", explain, job, NULL);
	if (thread) {
		set_news(session, true, "");
		g_thread_unref(thread);
		return;
	}
	set_news(
		session, false,
		"not worked out, as the daemon was too busy; run 'tracectl why' on the dump");
	job->queue->length--;
	session_put(session);
	g_free(job->dump);
	g_free(job);
}

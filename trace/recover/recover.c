// SPDX-License-Identifier: LGPL-2.1-or-later
/* Chooses the sessions to recover from an image, and a folder for each. */
#include "recover/recover.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recover/folder.h"
#include "recover/session.h"

struct candidate {
	const struct tm_block *block;
	struct tm_log_session info;
};

static GArray *find_sessions(const struct tm_scan *scan,
			     struct tm_recovery *recovery)
{
	GArray *found = g_array_new(0, 0, sizeof(struct candidate));
	const struct tm_block *block = NULL;

	while ((block = tm_scan_next(scan, TM_BLOCK_SESSION, NULL, block))) {
		struct tm_log *log = tm_salvage_log(scan, block);

		if (log) {
			struct candidate one = { block, *tm_log_session(log) };

			g_array_append_val(found, one);
		} else {
			recovery->ruined++;
		}
		tm_log_free(log);
	}
	return found;
}

/*
 * The load of the module that is the newest. Where its block is gone, the
 * creation of one of its sessions shows that it is newer than the others.
 */
static void find_instance(const struct tm_scan *scan, const GArray *found,
			  uint8_t *instance)
{
	const struct tm_block *block = NULL;
	uint64_t newest = 0;

	while ((block = tm_scan_next(scan, TM_BLOCK_INSTANCE, NULL, block))) {
		if (block->index >= newest) {
			newest = block->index;
			memcpy(instance, block->owner, TM_UUID_SIZE);
		}
	}
	for (size_t i = 0; i < found->len; i++) {
		const struct tm_log_session *info =
			&g_array_index(found, struct candidate, i).info;

		if (info->created_wall >= newest &&
		    !tm_scan_next(scan, TM_BLOCK_INSTANCE, info->instance,
				  NULL)) {
			newest = info->created_wall;
			memcpy(instance, info->instance, TM_UUID_SIZE);
		}
	}
}

static unsigned int drop_earlier(const struct tm_scan *scan, GArray *found)
{
	uint8_t instance[TM_UUID_SIZE] = { 0 };
	unsigned int count = found->len;

	find_instance(scan, found, instance);
	for (size_t i = count; i--;) {
		const struct candidate *one =
			&g_array_index(found, struct candidate, i);

		if (memcmp(one->info.instance, instance, TM_UUID_SIZE) != 0)
			g_array_remove_index(found, i);
	}
	return count - found->len;
}

static int explain_nothing(const struct tm_scan *scan, const char *name,
			   const struct tm_recovery *recovery,
			   struct tm_error *error)
{
	const struct tm_image *image = scan->image;

	tm_fail(error, ENODATA, "%s holds no session", name);
	if (scan->unknown_version)
		return tm_error_append(
			error,
			" of format %d, but buffers of format %u; use a newer tracectl",
			TM_FORMAT_VERSION, scan->unknown_version);
	if (recovery->earlier)
		return tm_error_append(
			error,
			" of its last boot; --all-boots recovers the %u that earlier boots left behind",
			recovery->earlier);
	if (image->truncated || scan->unreadable)
		return tm_error_append(
			error,
			" in the part that can be read; it is cut short or damaged, so look for a whole copy");
	if (recovery->ruined || scan->damaged ||
	    tm_scan_next(scan, TM_BLOCK_RING, NULL, NULL))
		return tm_error_append(
			error,
			" that can be decoded; the pages that describe it are damaged or gone");
	if (tm_scan_next(scan, TM_BLOCK_INSTANCE, NULL, NULL))
		return tm_error_append(
			error,
			", although the module was loaded; keep one running with 'tracectl create --mode flight; tracectl start'");
	if (image->raw && scan->base_hint)
		return tm_error_append(
			error,
			" at the right address; if it is a part of memory, add --base 0x%" PRIx64,
			recovery->base + scan->base_hint);
	return tm_error_append(
		error,
		"; give a vmcore or a memory dump of a machine that was tracing");
}

/* Named after the session, as far as that makes a safe and free name */
static char *session_folder(const char *parent, const char *session)
{
	g_autofree char *name = g_strdup(*session ? session : "session");
	char *path;

	g_strcanon(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_.", '_');
	if (*name == '.')
		*name = '_';
	path = g_build_filename(parent, name, NULL);
	for (int n = 2; !access(path, F_OK); n++) {
		g_free(path);
		path = g_strdup_printf("%s/%s-%d", parent, name, n);
	}
	return path;
}

static int write_session(const struct tm_scan *scan,
			 const struct candidate *session, bool alone,
			 const struct tm_recovery *recovery,
			 struct tm_error *error)
{
	g_autofree char *folder =
		alone ? g_strdup(recovery->folder) :
			session_folder(recovery->folder, session->info.name);
	struct tm_log *log = tm_salvage_log(scan, session->block);
	int status;

	if (!log)
		return tm_fail(
			error, EIO,
			"the image has changed; recover from a copy that lies still");
	status = tm_salvage_session(scan, session->block, log, folder, recovery,
				    error);
	tm_log_free(log);
	return status;
}

static int write_sessions(const struct tm_scan *scan, const char *name,
			  struct tm_recovery *recovery, struct tm_error *error)
{
	g_autoptr(GArray) found = find_sessions(scan, recovery);

	if (!recovery->all_boots)
		recovery->earlier = drop_earlier(scan, found);
	if (!found->len)
		return explain_nothing(scan, name, recovery, error);
	for (size_t i = 0; i < found->len; i++) {
		int status = write_session(
			scan, &g_array_index(found, struct candidate, i),
			found->len == 1, recovery, error);

		if (status)
			return status;
	}
	return tm_folder_sync(recovery->folder, error) ?: (int)found->len;
}

int tm_recover_image(struct tm_image *image, const char *name,
		     struct tm_recovery *recovery, struct tm_error *error)
{
	struct tm_scan scan;
	bool made;
	int status = tm_folder_claim(recovery->folder, &made, error);

	if (status)
		return status;
	tm_scan_image(&scan, image, recovery->progress);
	status = write_sessions(&scan, name, recovery, error);
	tm_scan_release(&scan);
	if (status < 0)
		tm_folder_abandon(recovery->folder, made);
	return status;
}

static int recover_fd(int fd, const char *path, struct tm_recovery *recovery,
		      struct tm_error *error)
{
	struct tm_image *image;
	bool made;
	int status = tm_folder_claim(recovery->folder, &made, error);

	if (status)
		return status;
	image = tm_image_open(fd, recovery->base, recovery->folder, error);
	if (image) {
		status = tm_recover_image(image, path, recovery, error);
		tm_image_close(image);
	} else {
		status = tm_error_prepend(error, "cannot use %s: ", path);
	}
	if (status < 0 && made)
		rmdir(recovery->folder);
	return status;
}

int tm_recover_file(const char *path, struct tm_recovery *recovery,
		    struct tm_error *error)
{
	/* Without O_NONBLOCK, a FIFO would wait for a writer. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), status;
	struct stat info;

	if (fd < 0)
		return tm_fail_errno(error, "cannot open %s", path);
	if (!fstat(fd, &info) && S_ISDIR(info.st_mode))
		status = tm_fail(error, EISDIR,
				 "%s is a folder; name the dump in it", path);
	else
		status = recover_fd(fd, path, recovery, error);
	close(fd);
	return status;
}

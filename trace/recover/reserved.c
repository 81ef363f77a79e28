// SPDX-License-Identifier: LGPL-2.1-or-later
/* Saves the sessions that an earlier boot left in reserved memory. */
#include "recover/reserved.h"

#include <fcntl.h>
#include <glib.h>
#include <glob.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "kernel.h"
#include "recover/folder.h"

#define BOOT_TAG_SIZE 9

struct reserved {
	int device; /* locked, so that the daemon and the command take turns */
	struct tm_extent extent;
	bool held;
};

static void read_info(const struct kernel_reply *reply, void *data)
{
	struct reserved *reserved = data;

	reserved->extent.address = kernel_number(reply, TM_A_RESERVED_ADDRESS);
	reserved->extent.size = kernel_number(reply, TM_A_RESERVED_SIZE);
	reserved->held = reply->attributes[TM_A_RESERVED_HELD];
}

static void reserved_close(struct reserved *reserved)
{
	if (reserved->device >= 0)
		close(reserved->device);
}

/* It is to be closed even if this fails. */
static int reserved_open(struct reserved *reserved, struct tm_error *error)
{
	*reserved = (struct reserved){
		.device = open(TM_DEVICE, O_RDONLY | O_CLOEXEC),
	};
	if (reserved->device < 0 && errno == ENOENT)
		return tm_fail(
			error, ENODEV,
			"the module is not loaded; run 'modprobe tracemark reserved=SIZE@ADDRESS'");
	if (reserved->device < 0 && (errno == EACCES || errno == EPERM))
		return tm_fail(
			error, EACCES,
			"reserved memory holds everyone's sessions; recover it as root");
	if (reserved->device < 0 ||
	    TEMP_FAILURE_RETRY(flock(reserved->device, LOCK_EX)))
		return tm_fail_errno(error, "cannot open " TM_DEVICE);

	if (kernel_find(error) || kernel_call(kernel_request(TM_CMD_INFO),
					      read_info, reserved, error))
		return tm_error_prepend(
			error, "cannot ask the module about reserved memory: ");
	return 0;
}

static int give_up(struct tm_error *error)
{
	if (kernel_call(kernel_request(TM_CMD_RESERVED_CLEAR), NULL, NULL,
			error))
		return tm_error_prepend(error,
					"cannot free the reserved memory: ");
	return 0;
}

static int recover_held(struct reserved *reserved, struct tm_recovery *recovery,
			struct tm_error *error)
{
	struct tm_bind bind = { .abi = TM_ABI_VERSION,
				.kind = TM_BIND_RESERVED };
	struct tm_image *image;
	int count, fd = -1;

	if (!ioctl(reserved->device, TM_IOC_BIND, &bind))
		fd = fcntl(reserved->device, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return tm_fail_errno(error, "cannot read the reserved memory");

	/* All of it is about to be given up, whichever boot it is from. */
	recovery->all_boots = true;
	image = tm_image_from_extents(fd, &reserved->extent, 1);
	count = tm_recover_image(image, "the reserved memory", recovery, error);
	tm_image_close(image);
	if (count == -ENODATA)
		tm_error_append(
			error,
			"; 'tracectl recover --reserved --discard' frees it");
	return count < 0 ? count : give_up(error) ?: count;
}

int tm_reserved_recover(struct tm_recovery *recovery, struct tm_error *error)
{
	struct reserved reserved;
	int status = reserved_open(&reserved, error);

	if (!status && !reserved.extent.size)
		status = tm_fail(
			error, ENXIO,
			"the module has no reserved memory; load it with the reserved= of the boot that crashed");
	if (!status && reserved.held)
		status = recover_held(&reserved, recovery, error);
	reserved_close(&reserved);
	return status;
}

int tm_reserved_discard(struct tm_error *error)
{
	struct reserved reserved;
	int status = reserved_open(&reserved, error);

	if (!status && reserved.held)
		status = give_up(error) ?: 1;
	reserved_close(&reserved);
	return status;
}

/* Ends the name of a folder, to tell this boot's from older ones */
static void read_boot_tag(char tag[BOOT_TAG_SIZE])
{
	g_autofree char *id = NULL;

	g_file_get_contents("/proc/sys/kernel/random/boot_id", &id, NULL, NULL);
	g_strlcpy(tag, id ?: "unknown", BOOT_TAG_SIZE);
}

static int name_folder(char path[PATH_MAX], struct tm_error *error)
{
	g_autofree char *parent = g_path_get_dirname(TM_RECOVERED_DIR);
	char date[32], tag[BOOT_TAG_SIZE];
	time_t now = time(NULL);
	struct tm local;

	if (g_mkdir_with_parents(parent, 0755) ||
	    g_mkdir_with_parents(TM_RECOVERED_DIR, 0700))
		return tm_fail(error, errno,
			       "cannot create " TM_RECOVERED_DIR
			       ": %s; run 'tracectl recover --reserved -o DIR'",
			       strerror(errno));
	strftime(date, sizeof(date), "%Y%m%d-%H%M%S",
		 localtime_r(&now, &local));
	read_boot_tag(tag);
	snprintf(path, PATH_MAX, TM_RECOVERED_DIR "/%s-%s", date, tag);
	return 0;
}

int tm_reserved_save(char path[PATH_MAX], struct tm_error *error)
{
	struct tm_recovery recovery = { .folder = path };
	struct reserved reserved;
	int status = reserved_open(&reserved, error);

	*path = '\0';
	if (!status && reserved.held)
		status = name_folder(path, error) ?:
				 recover_held(&reserved, &recovery, error);
	reserved_close(&reserved);
	return status;
}

int tm_reserved_copy(const char *folder, char path[PATH_MAX],
		     struct tm_error *error)
{
	char tag[BOOT_TAG_SIZE];
	glob_t saved;
	int status;
	bool made;

	read_boot_tag(tag);
	snprintf(path, PATH_MAX, TM_RECOVERED_DIR "/*-%s", tag);
	if (glob(path, 0, NULL, &saved))
		return 0;
	g_strlcpy(path, saved.gl_pathv[saved.gl_pathc - 1], PATH_MAX);
	globfree(&saved);

	status = tm_folder_claim(folder, &made, error);
	if (status)
		return status;
	status = tm_folder_copy(path, folder, error) ?:
			 tm_folder_sync(folder, error);
	if (status)
		tm_folder_abandon(folder, made);
	return status ?: 1;
}

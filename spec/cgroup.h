/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The path of a cgroup v2, as people give it. */
#ifndef TM_CGROUP_H
#define TM_CGROUP_H

/* Both return memory to free(), or NULL if there is none. */

/* Where cgroup v2 is mounted, or else would be */
char *tm_cgroup_mount(void);

/*
 * As in /proc/PID/cgroup: from "/", without the mount's own path or a last '/'.
 * It also takes a whole line of that file.
 */
char *tm_cgroup_tidy(const char *path);

#endif /* TM_CGROUP_H */

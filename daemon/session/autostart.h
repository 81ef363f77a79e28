/* SPDX-License-Identifier: GPL-2.0-only */
/* Starts the sessions that the files in the configuration folder describe. */
#ifndef TRACECTLD_AUTOSTART_H
#define TRACECTLD_AUTOSTART_H

#define SESSIONS_FOLDER "/etc/tracemark/sessions.d"

/* Skips those that exist. A file with a mistake is logged, and stops no other. */
void autostart_sessions(const char *folder);

#endif /* TRACECTLD_AUTOSTART_H */

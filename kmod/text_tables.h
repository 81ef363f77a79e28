/* SPDX-License-Identifier: GPL-2.0-only */
/* A session's tables as text. */
#ifndef _TM_TEXT_TABLES_H
#define _TM_TEXT_TABLES_H

struct seq_file;
struct tm_session;

/* Under tm_mutex */
int tm_tables_show(const struct tm_session *session, struct seq_file *seq);

#endif /* _TM_TEXT_TABLES_H */

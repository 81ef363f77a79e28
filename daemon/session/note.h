/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the next daemon needs to go on with a session. The kernel keeps it, as
 * JSON with a version, and replaces it in one step.
 */
#ifndef TRACECTLD_NOTE_H
#define TRACECTLD_NOTE_H

#include "session/session.h"

/* The note of a session that is still being made */
#define UNFINISHED_NOTE "{\"version\":1}"

int note_save(struct session *session, struct tm_error *error);
/* Fails if the settings would leave the note too little room. */
int note_check_room(const struct tm_settings *settings, struct tm_error *error);

/* NULL unless the text is a note of a version that we know */
json_object *note_parse(const char *text, size_t size);
void note_restore(struct session *session, json_object *note);
/* The loss count from which the ring's stream in the open trace starts */
uint64_t note_base(struct session *session, const struct ring *ring);

#endif /* TRACECTLD_NOTE_H */

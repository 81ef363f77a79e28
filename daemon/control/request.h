/* SPDX-License-Identifier: GPL-2.0-only */
/* Answers the requests of the control protocol: see docs/protocol.md. */
#ifndef TRACECTLD_REQUEST_H
#define TRACECTLD_REQUEST_H

#include "identity.h"

struct caller {
	struct identity identity;
	GList *tied; /* references to the sessions that end when it hangs up */
};

json_object *request_answer(struct caller *caller, const char *line,
			    size_t size);
json_object *request_refuse(const struct tm_error *error);
void request_hang_up(struct caller *caller);

#endif /* TRACECTLD_REQUEST_H */

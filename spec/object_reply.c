// SPDX-License-Identifier: LGPL-2.1-or-later
/* What only the daemon does to an object. It is apart as it brings in GLib. */
#include <stdlib.h>
#include <string.h>

#include "object.h"
#include "text.h"

void tm_object_put_path(struct json_object *object, const char *key,
			const char *path)
{
	char hex_key[TM_HEX_KEY_SIZE], *hex;

	tm_object_set(object, key, tm_text_json(path));
	if (!strcmp(tm_object_text(object, key), path))
		return;
	hex = malloc(2 * strlen(path) + 1);
	if (!hex)
		return;
	for (size_t i = 0; path[i]; i++)
		snprintf(hex + 2 * i, 3, "%02x", (unsigned char)path[i]);
	snprintf(hex_key, sizeof(hex_key), "%s_hex", key);
	tm_object_set_text(object, hex_key, hex);
	free(hex);
}

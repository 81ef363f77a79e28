// SPDX-License-Identifier: GPL-2.0-only
/* Any file is refused, or reads back from what we write for it. */
#include <assert.h>
#include <json.h>
#include <stdint.h>
#include <stdlib.h>

#include "config.h"

#define PATH "/etc/fuzz.ini"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct tm_config first, second;
	struct tm_error error;
	char *text;
	FILE *file;
	int ret;

	if (tm_config_parse(&first, PATH, (const char *)data, size, &error)) {
		tm_config_release(&first);
		return 0;
	}
	file = open_memstream(&text, &size);
	ret = tm_config_write(file, first.description, &error);
	fclose(file);

	if (!ret && size <= TM_MAX_CONFIG_SIZE) {
		ret = tm_config_parse(&second, PATH, text, size, &error);
		assert(!ret);
		assert(json_object_equal(first.description,
					 second.description));
		tm_config_release(&second);
	}
	tm_config_release(&first);
	free(text);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
/* A saved tracefs format, which comes with a trace from anywhere. */
#include <stdint.h>

#include "read/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct tmr_field at[] = {
		{ .name = "a", .kind = TMR_VALUE_UNSIGNED, .bits = 32 },
		{ .name = "b", .kind = TMR_VALUE_ARRAY, .bits = 8 },
	};
	struct tmr_fields fields = { .at = at, .count = G_N_ELEMENTS(at) };
	g_autofree char *print = g_strndup((const char *)data, size);
	g_autofree char *text = g_strconcat("\nprint fmt: ", print, NULL);

	tmr_format_free(tmr_format_parse(text, &fields));
	return 0;
}

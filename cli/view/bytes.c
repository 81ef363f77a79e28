// SPDX-License-Identifier: GPL-2.0-only
/*
 * Shows IP and MAC addresses, socket addresses and UUIDs.
 */
#include <arpa/inet.h>
#include <string.h>

#include "view/append.h"
#include "view/bytes.h"

#define MAC_SIZE 6
#define UUID_SIZE 16

union bytes {
	uint8_t at[sizeof(struct sockaddr_in6)];
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* Returns their number. The field's integers, if wider, are little-endian. */
static uint64_t gather(union bytes *bytes, const struct tmr_field *field,
		       struct tmr_value value)
{
	bool array = value.kind == TMR_VALUE_ARRAY;
	unsigned int size = field->bits / 8;
	uint64_t count = array ? value.number * size : size;

	for (uint64_t i = 0; i < MIN(count, sizeof(bytes->at)); i++) {
		uint64_t number =
			array ? tmr_value_element(&value, field, i / size)
					.number :
				value.number;

		bytes->at[i] = number >> 8 * (i % size);
	}
	return count;
}

static void append_ip(GString *line, int family, const void *address)
{
	char text[INET6_ADDRSTRLEN];

	append(line, inet_ntop(family, address, text, sizeof(text)));
}

static bool append_socket(GString *line, const union bytes *bytes)
{
	if (bytes->v4.sin_family == AF_INET) {
		append_ip(line, AF_INET, &bytes->v4.sin_addr);
	} else if (bytes->v6.sin6_family == AF_INET6) {
		g_string_append_c(line, '[');
		append_ip(line, AF_INET6, &bytes->v6.sin6_addr);
		g_string_append_c(line, ']');
	} else {
		return false;
	}
	g_string_append_printf(line, ":%u", ntohs(bytes->v4.sin_port));
	return true;
}

/* Each letter of @layout is a byte, from 'a' on; all else is copied. */
static void append_layout(GString *line, const char *layout,
			  const union bytes *bytes)
{
	for (; *layout; layout++)
		if (g_ascii_islower(*layout))
			append_number(line, bytes->at[*layout - 'a'], 16, 2,
				      '0');
		else
			g_string_append_c(line, *layout);
}

bool append_bytes(GString *line, const char *extension,
		  const struct tmr_field *field, struct tmr_value value)
{
	char kind = g_ascii_toupper(extension[0]), variant = extension[1];
	union bytes bytes = { 0 };
	uint64_t count;

	if (!kind || !strchr("IMU", kind))
		return false;
	count = gather(&bytes, field, value);
	if (kind == 'I' && variant == 'S')
		return append_socket(line, &bytes);
	if (kind == 'I' && (count == 4 || count == 16))
		append_ip(line, count == 4 ? AF_INET : AF_INET6, bytes.at);
	else if (kind == 'M' && count >= MAC_SIZE)
		append_layout(line,
			      variant == 'R' ? "f:e:d:c:b:a" : "a:b:c:d:e:f",
			      &bytes);
	else if (kind == 'U' && count == UUID_SIZE)
		append_layout(line,
			      g_ascii_tolower(variant) == 'l' ?
				      "dcba-fe-hg-ij-klmnop" :
				      "abcd-ef-gh-ij-klmnop",
			      &bytes);
	else
		return false;
	return true;
}

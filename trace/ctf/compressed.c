// SPDX-License-Identifier: LGPL-2.1-or-later
/* Makes and checks the labels, frames and metadata of a compressed trace. */
#include "ctf/compressed.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "ctf/packet.h"

/* The lowest that shrinks a busy trace's packets by well over four times */
#define LEVEL 7
#define MAX_METADATA (256 << 20)
#define STUB "Compressed Tracemark trace, format "
#define LABEL_REST \
	(sizeof(struct tm_label) - offsetof(struct tm_label, version))

_Static_assert(sizeof(struct tm_label) == 128, "the same on i386 and x86_64");

/* clang-format off */
const char tm_metadata_stub[] =
	STUB G_STRINGIFY(TM_COMPRESSED_VERSION) ".\n"
	"For plain CTF, run: tracectl export DIR --format ctf -o NEW_DIR\n";
/* clang-format on */

struct tm_compressor {
	ZSTD_CCtx *context;
	GByteArray *out; /* room for a label, and then a frame */
};

static uint32_t checksum(const struct tm_label *label)
{
	size_t from = offsetof(struct tm_label, offset);

	return crc32(0, (const Bytef *)label + from, sizeof(*label) - from);
}

bool tm_label_is_sound(const struct tm_label *label)
{
	return label->magic == TM_LABEL_MAGIC && label->size == LABEL_REST &&
	       label->version == TM_COMPRESSED_VERSION &&
	       label->checksum == checksum(label);
}

bool tm_frame_expand(const void *frame, size_t frame_size, void *packet,
		     size_t size)
{
	return ZSTD_decompress(packet, size, frame, frame_size) == size;
}

struct tm_compressor *tm_compressor_new(void)
{
	struct tm_compressor *compressor = g_new0(struct tm_compressor, 1);

	compressor->context = ZSTD_createCCtx();
	if (!compressor->context)
		g_error("out of memory");
	ZSTD_CCtx_setParameter(compressor->context, ZSTD_c_compressionLevel,
			       LEVEL);
	ZSTD_CCtx_setParameter(compressor->context, ZSTD_c_checksumFlag, 1);
	compressor->out = g_byte_array_new();
	return compressor;
}

void tm_compressor_free(struct tm_compressor *compressor)
{
	if (!compressor)
		return;
	ZSTD_freeCCtx(compressor->context);
	g_byte_array_unref(compressor->out);
	g_free(compressor);
}

static int write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t wrote =
			write(fd, (const char *)data + done, size - done);

		if (wrote < 0)
			return -errno;
		done += wrote;
	}
	return 0;
}

/* Returns the frame's size, or 0 if zstd found no memory. */
static size_t make_frame(struct tm_compressor *compressor, const void *data,
			 size_t size)
{
	size_t room = ZSTD_compressBound(size);

	g_byte_array_set_size(compressor->out, sizeof(struct tm_label) + room);
	size = ZSTD_compress2(compressor->context,
			      compressor->out->data + sizeof(struct tm_label),
			      room, data, size);
	return ZSTD_isError(size) ? 0 : size;
}

static struct tm_label make_label(uint64_t offset, size_t frame_size,
				  const struct tm_packet_header *packet)
{
	struct tm_label label = { .magic = TM_LABEL_MAGIC,
				  .size = LABEL_REST,
				  .version = TM_COMPRESSED_VERSION,
				  .offset = offset,
				  .frame_size = frame_size,
				  .packet = *packet };

	label.checksum = checksum(&label);
	return label;
}

int tm_compress_packet(struct tm_compressor *compressor, int fd,
		       const struct tm_packet_header *packet, uint64_t offset)
{
	size_t size = tm_packet_size(packet);
	struct tm_label label;

	if (!compressor)
		return write_all(fd, packet, size);
	size = make_frame(compressor, packet, size);
	if (!size)
		return -ENOMEM;
	label = make_label(offset, size, packet);
	memcpy(compressor->out->data, &label, sizeof(label));
	return write_all(fd, compressor->out->data, sizeof(label) + size);
}

int tm_compress_end(struct tm_compressor *compressor, int fd, uint64_t offset)
{
	struct tm_label label =
		make_label(offset, 0, &(struct tm_packet_header){ 0 });

	return compressor ? write_all(fd, &label, sizeof(label)) : 0;
}

int tm_compress_metadata(struct tm_compressor *compressor, int fd,
			 const char *text, size_t size)
{
	if (!compressor)
		return write_all(fd, text, size);
	size = make_frame(compressor, text, size);
	if (!size)
		return -ENOMEM;
	return write_all(fd, compressor->out->data + sizeof(struct tm_label),
			 size);
}

bool tm_metadata_is_stub(const char *text)
{
	return !strncmp(text, STUB, strlen(STUB));
}

static char *load(const char *dir, const char *name, gsize *size,
		  struct tm_error *error)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);
	g_autoptr(GError) why = NULL;
	int code = EIO;
	char *text;

	if (g_file_get_contents(path, &text, size, &why))
		return text;
	if (why->code == G_FILE_ERROR_MFILE)
		code = EMFILE;
	else if (why->code == G_FILE_ERROR_ACCES)
		code = EACCES;
	tm_fail(error, code, "%s", why->message);
	return NULL;
}

static char *expand_metadata(const char *dir, struct tm_error *error)
{
	gsize frame_size;
	g_autofree char *frame =
		load(dir, TM_COMPRESSED_METADATA, &frame_size, error);
	g_autofree char *text = NULL;
	unsigned long long size;

	if (!frame)
		return NULL;
	size = ZSTD_getFrameContentSize(frame, frame_size);
	if (size <= MAX_METADATA)
		text = g_malloc0(size + 1);
	if (text && tm_frame_expand(frame, frame_size, text, size))
		return g_steal_pointer(&text);
	tm_fail(error, EBADMSG,
		"%s/" TM_COMPRESSED_METADATA
		" is damaged, and no event can be read without it; copy that of the session's next chunk or snapshot over it",
		dir);
	return NULL;
}

char *tm_metadata_load(const char *dir, struct tm_error *error)
{
	g_autofree char *text = load(dir, "metadata", NULL, error);
	long version;

	if (!text || !tm_metadata_is_stub(text))
		return g_steal_pointer(&text);
	version = strtol(text + strlen(STUB), NULL, 10);
	if (version == TM_COMPRESSED_VERSION)
		return expand_metadata(dir, error);
	tm_fail(error, ENOTSUP,
		"the trace in %s is compressed in format %ld, and this tracectl knows only %d; use a newer one",
		dir, version, TM_COMPRESSED_VERSION);
	return NULL;
}

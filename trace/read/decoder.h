/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Decodes single packets with libbabeltrace2. Internal to read/.
 *
 * A decoder belongs to one thread at a time, and several can run at once.
 */
#ifndef TMR_DECODER_H
#define TMR_DECODER_H

#include "ctf/packet.h"
#include "error.h"
#include "read/block.h"
#include "read/types.h"

struct tmr_decoder;

/*
 * For packets of up to @room bytes, of the stream classes whose uint32_t ids
 * are in @channels. @dir is only for messages. NULL on failure.
 */
struct tmr_decoder *tmr_decoder_new(const char *metadata,
				    const GArray *channels, size_t room,
				    struct tmr_types *types, const char *dir,
				    struct tm_error *error);
void tmr_decoder_free(void *decoder);

size_t tmr_decoder_room(const struct tmr_decoder *decoder);

/* Where the caller puts the next packet of that channel */
struct tm_packet_header *tmr_decoder_slot(struct tmr_decoder *decoder,
					  uint32_t channel);

/*
 * Appends that packet's events to @block, though it may stop once there are
 * @enough. After a failure the block has those before the damage, and the
 * decoder is of no more use.
 */
int tmr_decoder_run(struct tmr_decoder *decoder, uint32_t channel,
		    size_t enough, struct tmr_block *block, const char *dir,
		    struct tm_error *error);

/* TMR_KIND_BIT() of what the metadata describes for that channel */
unsigned int tmr_decoder_kinds(struct tmr_decoder *decoder, uint32_t channel);

/* Adds the type of each event that the channels can hold to the table. */
void tmr_decoder_describe(struct tmr_decoder *decoder);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
#define hash_64(value, bits) ((value)*0x61c8864680b583ebULL >> (64 - (bits)))

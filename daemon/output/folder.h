/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The output that is a folder of files. It appends to streams that are there
 * already, and keeps only whole packets in them. A draft is a hidden subfolder.
 */
#ifndef TRACECTLD_FOLDER_H
#define TRACECTLD_FOLDER_H

#include "output/output.h"

extern const struct output_ops folder_ops;

#endif /* TRACECTLD_FOLDER_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#include <stdlib.h>

#define kzalloc(size, flags) calloc(1, size)
#define kvzalloc kzalloc
#define kfree free
#define kvfree free

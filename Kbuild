# SPDX-License-Identifier: GPL-2.0-only
#
# TRACEMARK_TESTS=y    also builds the example, test and benchmark modules

subdir-ccflags-y := -I$(src)/include

# All code is written for the newest kernel, and compat.h fits the others to it.
include $(src)/include/tracemark/internal/features.mk
subdir-ccflags-y += -include tracemark/internal/compat.h
ifneq ($(filter -std=gnu89,$(KBUILD_CFLAGS)),)
subdir-ccflags-y += -std=gnu11 -Wno-declaration-after-statement
endif

obj-m := kmod/ probes/

ifeq ($(TRACEMARK_TESTS),y)
tm-extras := $(wildcard $(addprefix $(src)/, \
	examples/driver/*.c tests/modules/*.c bench/modules/*.c))
obj-m += $(patsubst $(src)/%.c,%.o,$(filter-out %.mod.c,$(tm-extras)))
# For their own TRACE_EVENT headers
ccflags-y := -I$(src)/tests/modules -I$(src)/bench/modules
endif

/* SPDX-License-Identifier: GPL-2.0-only */
#include <linux/compiler.h>

#define min(a, b)                     \
	({                            \
		__auto_type a_ = (a); \
		__auto_type b_ = (b); \
		a_ < b_ ? a_ : b_;    \
	})
#define max_t(type, a, b)          \
	({                         \
		type a_ = (a);     \
		type b_ = (b);     \
		a_ > b_ ? a_ : b_; \
	})
#define min_t(type, a, b) min((type)(a), (type)(b))

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Recording what a marker's %pI4, %pM and their kin point to, which is often
 * gone a moment later.
 *
 * The kernel's own vsnprintf() makes the text, so that every reader and filter
 * sees what printk would show. It trusts its pointers, and is therefore given
 * a copy that was read without faulting. All of this runs in any context.
 */
#include <linux/blkdev.h>
#include <linux/fs.h>
#include <linux/in.h>
#include <linux/in6.h>
#include <linux/ioport.h>
#include <linux/rtc.h>
#include <linux/socket.h>
#include <linux/uaccess.h>

#include "marker.h"

#define MAX_DEPTH 4 /* of %pd4 */

#define peek(to, from) (!copy_from_kernel_nofault(&(to), from, sizeof(to)))

static size_t size_of_sockaddr(const struct sockaddr *address)
{
	sa_family_t family = AF_UNSPEC;

	if (peek(family, &address->sa_family) && family == AF_INET6)
		return sizeof(struct sockaddr_in6);
	return family == AF_INET ? offsetofend(struct sockaddr_in, sin_addr) :
				   sizeof(family);
}

static size_t size_of(enum tm_pointee pointee, const void *pointer,
		      unsigned int width)
{
	static const u8 sizes[] = {
		[TM_POINTEE_PHYS_ADDR] = sizeof(phys_addr_t),
		[TM_POINTEE_DMA_ADDR] = sizeof(dma_addr_t),
		[TM_POINTEE_FEATURES] = sizeof(u64),
		[TM_POINTEE_U32] = sizeof(u32),
		[TM_POINTEE_U64] = sizeof(u64),
		[TM_POINTEE_LONG] = sizeof(long),
		[TM_POINTEE_MAC] = 6,
		[TM_POINTEE_16_BYTES] = 16,
		[TM_POINTEE_RESOURCE] = sizeof(struct resource),
		[TM_POINTEE_RTC_TIME] = sizeof(struct rtc_time),
	};

	switch (pointee) {
	case TM_POINTEE_SOCKADDR:
		return size_of_sockaddr(pointer);
	case TM_POINTEE_BYTES:
		return width;
	case TM_POINTEE_BITS:
		return BITS_TO_LONGS(width) * sizeof(long);
	default:
		return sizes[pointee];
	}
}

/* All ones is also the kernel's own value for an address that is none. */
static void *put_number(void *at, const struct tm_marker_arg *arg,
			const void *pointer)
{
	u64 number = 0;

	if (copy_from_kernel_nofault(&number, pointer,
				     size_of(arg->pointee, pointer, 0)))
		number = U64_MAX;
	return memcpy(at, &number, sizeof(number)) + sizeof(number);
}

static void print(char *to, const struct tm_marker_arg *arg,
		  const void *pointer, unsigned int width)
{
	char format[sizeof("%*p") + sizeof(arg->extension)] = "%*p";

	memcpy(format + strlen("%*p"), arg->extension, sizeof(arg->extension));
	snprintf(to, arg->precision + 1, format, width, pointer);
}

/* The last names of a path. vsnprintf() would need RCU, which may be asleep. */
static bool print_dentry(char *to, const struct tm_marker_arg *arg,
			 const struct dentry *dentry)
{
	char *end = to + arg->precision, digit = arg->extension[1];
	int depth = digit >= '2' && digit <= '0' + MAX_DEPTH ? digit - '0' : 1;
	const struct dentry *parent;
	const char *names[MAX_DEPTH];
	int count = 0;

	for (; count < depth; dentry = parent) {
		if (!peek(parent, &dentry->d_parent) ||
		    !peek(names[count], &dentry->d_name.name))
			return false;
		if (parent == dentry && count)
			names[count] = "";
		count++;
		if (parent == dentry)
			break;
	}
	while (count--) {
		to += tm_copy_string(to, names[count], end - to + 1) - 1;
		if (count && to < end)
			*to++ = '/';
	}
	return true;
}

static bool is_block_device(const struct block_device *device)
{
#ifdef CONFIG_BLOCK
	char name[DISK_NAME_LEN];
	struct gendisk *disk;
	dev_t number;

	return peek(number, &device->bd_dev) && peek(disk, &device->bd_disk) &&
	       peek(name, disk->disk_name) && memchr(name, 0, sizeof(name));
#else
	return false;
#endif
}

/* Returns false if the pointer is bad. */
static bool print_pointee(char *to, const struct tm_marker_arg *arg,
			  const void *pointer, unsigned int width, void *room)
{
	const struct file *file = pointer;
	const struct dentry *dentry;
	size_t size;

	switch (arg->pointee) {
	case TM_POINTEE_DENTRY:
		return print_dentry(to, arg, pointer);
	case TM_POINTEE_FILE:
		return peek(dentry, &file->f_path.dentry) &&
		       print_dentry(to, arg, dentry);
	case TM_POINTEE_BLOCK_DEVICE:
		if (!is_block_device(pointer))
			return false;
		print(to, arg, pointer, 0);
		return true;
	default:
		size = size_of(arg->pointee, pointer, width);
		/* An address may change its family, and so its size, meanwhile. */
		if (arg->pointee == TM_POINTEE_SOCKADDR)
			memset(room, 0, sizeof(struct sockaddr_in6));
		if (size && copy_from_kernel_nofault(room, pointer, size))
			return false;
		print(to, arg, room, width);
		return true;
	}
}

/* @room is TM_MAX_POINTEE bytes to work in. */
void *tm_marker_put_pointee(void *at, const struct tm_marker_arg *arg,
			    const void *pointer, unsigned int width, void *room)
{
	if (arg->field.kind == TM_FIELD_INT)
		return put_number(at, arg, pointer);
	if (!print_pointee(at, arg, pointer, width, room))
		strscpy(at, pointer ? "(efault)" : "(null)",
			arg->precision + 1);
	/* Not what snprintf() returns: %pE can let a NUL through. */
	return at + strlen(at) + 1;
}

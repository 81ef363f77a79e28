// SPDX-License-Identifier: GPL-2.0-only
/*
 * From the text of reserved= to a range that is safe to overwrite. A typing
 * slip must not hand us the kernel's memory, a device's or the firmware's. The
 * kernel lists the last as "Reserved", just as it lists what memmap= sets
 * aside, so we go by the command line itself.
 */
#include <linux/ctype.h>
#include <linux/fs.h>
#include <linux/ioport.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <asm/e820/api.h>

#include "reserved_range.h"

#define MAX_COMMAND_LINE SZ_32K

static struct resource *claimed;

static int find_by_name(const char *name, phys_addr_t *address,
			phys_addr_t *size)
{
	typeof(&reserve_mem_find_by_name) find;
	bool found;

	find = symbol_get(reserve_mem_find_by_name);
	if (!find) {
		pr_err("reserved=%s: this kernel has no reserve_mem=; boot with memmap=SIZE$ADDRESS and give reserved=SIZE@ADDRESS\n",
		       name);
		return -EINVAL;
	}
	found = find(name, address, size);
	symbol_put(reserve_mem_find_by_name);
	if (!found) {
		pr_err("reserved=%s: no such region; boot with reserve_mem=SIZE:4096:%s\n",
		       name, name);
		return -ENOENT;
	}
	return 0;
}

/* The kernel does not export its command line. */
static char *read_command_line(void)
{
	struct file *file = filp_open("/proc/cmdline", O_RDONLY, 0);
	ssize_t result = -ENOMEM;
	loff_t pos = 0;
	char *line;

	if (IS_ERR(file))
		return ERR_CAST(file);
	line = kzalloc(MAX_COMMAND_LINE, GFP_KERNEL);
	if (line)
		result = kernel_read(file, line, MAX_COMMAND_LINE - 1, &pos);
	filp_close(file, NULL);
	if (result >= 0)
		return line;
	kfree(line);
	return ERR_PTR(result);
}

/* Whether one SIZE$ADDRESS in the list of a memmap= holds all of the range */
static bool memmap_holds(char *list, u64 start, u64 end)
{
	char *item;

	while ((item = strsep(&list, ","))) {
		u64 size = memparse(item, &item);
		u64 from = *item == '$' ? memparse(item + 1, &item) : U64_MAX;

		if (from <= start && end - from <= size)
			return true;
	}
	return false;
}

/* Returns 1 if so, 0 if not, or a negative errno. */
static int is_set_aside(u64 start, u64 end)
{
	char *line = read_command_line(), *rest = line, *word;
	bool found = false;

	if (IS_ERR(line))
		return PTR_ERR(line);
	while (!found && (word = strsep(&rest, " \t\n")) && strcmp(word, "--"))
		found = str_has_prefix(word, "memmap=") &&
			memmap_holds(word + strlen("memmap="), start, end);
	kfree(line);
	return found &&
	       region_intersects(start, end - start, IORESOURCE_SYSTEM_RAM,
				 IORES_DESC_NONE) == REGION_DISJOINT;
}

/* memmap= can have a slip too. Not every kernel lets us see that. */
static bool is_ram_to_firmware(u64 start, u64 end)
{
#ifdef TM_HAS_e820__mapped_raw_any
	for (; start < end; start += PAGE_SIZE)
		if (!e820__mapped_raw_any(start, start + 1, E820_TYPE_RAM) ||
		    e820__mapped_raw_any(start, start + PAGE_SIZE,
					 E820_TYPE_RESERVED))
			return false;
#endif
	return true;
}

static int find_by_address(const char *text, phys_addr_t *address,
			   phys_addr_t *size)
{
	char *end;
	u64 bytes = memparse(text, &end);
	u64 start = *end == '@' || *end == '$' ? memparse(end + 1, &end) : 0;
	int set_aside;

	if (*end || !start || !bytes || (phys_addr_t)(start + bytes) <= start) {
		pr_err("reserved=%s: give SIZE@ADDRESS, such as 64M@0x10000000\n",
		       text);
		return -EINVAL;
	}
	set_aside = is_set_aside(start, start + bytes);
	if (set_aside < 0) {
		pr_err("reserved=%s: cannot read /proc/cmdline (%pe); mount /proc first\n",
		       text, ERR_PTR(set_aside));
		return set_aside;
	}
	if (!set_aside) {
		pr_err("reserved=%s: that memory is not set aside; boot with memmap=%lluK$%#llx\n",
		       text, bytes / SZ_1K, start);
		return -EINVAL;
	}
	if (!is_ram_to_firmware(start, start + bytes)) {
		pr_err("reserved=%s: the firmware does not list all of that as usable RAM; choose a range from /sys/firmware/memmap\n",
		       text);
		return -EINVAL;
	}
	claimed = request_mem_region(start, bytes, KBUILD_MODNAME);
	if (!claimed) {
		pr_err("reserved=%s: a driver such as ramoops uses that memory; see /proc/iomem\n",
		       text);
		return -EBUSY;
	}
	*address = start;
	*size = bytes;
	return 0;
}

int tm_reserved_range_claim(const char *text, phys_addr_t *address,
			    phys_addr_t *size)
{
	int err = isdigit(*text) ? find_by_address(text, address, size) :
				   find_by_name(text, address, size);

	if (err || (PAGE_ALIGNED(*address | *size) && *size <= LONG_MAX))
		return err;
	pr_err("reserved=%s: size and address must be whole pages\n", text);
	tm_reserved_range_release();
	return -EINVAL;
}

void tm_reserved_range_release(void)
{
	if (claimed)
		release_mem_region(claimed->start, resource_size(claimed));
	claimed = NULL;
}

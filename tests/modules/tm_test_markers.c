// SPDX-License-Identifier: GPL-2.0-only
/*
 * Markers on demand. Write commands, one a line, to /proc/tm_test_markers; a write
 * returns when it is done.
 *
 *   seq COUNT [PAUSE_US]  COUNT of "seq" on the caller's CPU, with a pause after
 *                         each thousand
 *   all COUNT [PAUSE_US]  the same on every online CPU at once
 *   reset                 numbers start from 0 again
 *   values A B C TEXT     one "values": a is an int, b a u64, c a u8
 *   pair KEY WAIT_US      "begin" and "end", that far apart
 *   types                 one each of the markers that show every kind of field
 *   pointees              markers with printk's extensions, and with plain text
 *   off, on, snapshot     the calls of <tracemark/control.h>
 *
 * The fields of tm_test_markers:seq are cpu, n and check. Each CPU numbers its
 * own from 0, recorded or not, and check is n * 2654435761 + cpu, modulo 2^32.
 * Reading the file gives the number of "seq" so far, and how often an argument
 * of "lazy" (which "types" passes) has been evaluated.
 */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/in.h>
#include <linux/in6.h>
#include <linux/ioport.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <tracemark/control.h>

#define MODE 0666 /* the tests of the tracing group write to it too */

static DEFINE_PER_CPU(u32, next);
static int evaluated;

struct burst {
	struct work_struct work;
	unsigned long count;
	unsigned long pause;
};

static void emit(const struct burst *burst)
{
	unsigned long i;

	for (i = 1; i <= burst->count; i++) {
		u32 cpu = get_cpu();
		u32 n = __this_cpu_inc_return(next) - 1;

		MARK(seq, "cpu %u n %u check %u", cpu, n,
		     n * 2654435761U + cpu);
		put_cpu();
		if (i % 1000)
			continue;
		if (burst->pause)
			fsleep(burst->pause);
		cond_resched();
	}
}

static void emit_work(struct work_struct *work)
{
	emit(container_of(work, struct burst, work));
}

static int emit_everywhere(const struct burst *burst)
{
	struct burst *bursts = kcalloc(nr_cpu_ids, sizeof(*bursts), GFP_KERNEL);
	int cpu;

	if (!bursts)
		return -ENOMEM;
	cpus_read_lock();
	for_each_online_cpu(cpu) {
		bursts[cpu] = *burst;
		INIT_WORK(&bursts[cpu].work, emit_work);
		queue_work_on(cpu, system_long_wq, &bursts[cpu].work);
	}
	for_each_online_cpu(cpu)
		flush_work(&bursts[cpu].work);
	cpus_read_unlock();
	kfree(bursts);
	return 0;
}

static __always_inline void inlined(int copy)
{
	MARK(inlined, "copy %d", copy);
}

static void emit_strings(void)
{
	static char lengthy[2000];
	const char *nothing = NULL, *wild = (const char *)0x10;
	const char unended[4] = { 'a', 'b', 'c', 'd' };

	OPTIMIZER_HIDE_VAR(nothing);
	OPTIMIZER_HIDE_VAR(wild);
	memset(lengthy, 'x', sizeof(lengthy) - 1);
	MARK(strings, "plain %s empty %s null %s wild %s", "text", "", nothing,
	     wild);
	MARK(cut, "fixed %.2s given %.*s lengthy %s after %d", "abcd", 3,
	     unended, lengthy, 7);
}

/* Strings that end just before a guard page, and that run into it */
static void emit_edges(void)
{
	char *page = vmalloc(PAGE_SIZE), *end = page + PAGE_SIZE;

	if (!page)
		return;
	memcpy(end - 11, "0123456789", 11);
	MARK(edge, "text %s", end - 11);
	end[-1] = 'x';
	MARK(edge, "text %s", end - 11);
	MARK(edge, "text %s", (char *)(-1UL >> 1));
	vfree(page);
}

static void emit_types(void)
{
	struct {
		unsigned int small : 3;
		int negative : 5;
	} bits = { 5, -3 };

	MARK(bare, "");
	MARK(twelve,
	     "s8 %d u8 %u s16 %d u16 %u s32 %d u32 %u s64 %lld u64 %llu hex %#x octal %o letter %c pointer %p",
	     (s8)S8_MIN, (u8)U8_MAX, (s16)S16_MIN, (u16)U16_MAX, S32_MIN,
	     U32_MAX, S64_MIN, U64_MAX, 0xdeadbeef, 0755, 'A',
	     (void *)0x12345678);
	MARK(odd, "small %d negative %d flag %d narrowed %hhd", bits.small,
	     bits.negative, (bool)true, 0x1ff);
	MARK(unnamed, "%d %p", -1, (void *)16);
	MARK_GENERIC(generic, "value %d", 42);
	MARK(lazy, "value %d", ++evaluated);
	inlined(1);
	inlined(2);
	emit_strings();
	emit_edges();
}

/* The log gets what printk makes of the same, for the test to compare. */
#define TWICE(name, format, ...)                                       \
	do {                                                           \
		MARK(name, format, __VA_ARGS__);                       \
		pr_info("printk " #name " " format "\n", __VA_ARGS__); \
	} while (0)

static void emit_addresses(void)
{
	u8 ip[] = { 192, 0, 2, 77 }, mac[] = { 2, 0, 0x5e, 0x10, 0xab, 0xcd };
	struct sockaddr_in6 six = {
		.sin6_family = AF_INET6,
		.sin6_port = htons(443),
		.sin6_addr.s6_addr = { 0x20, 1, 0x0d, 0xb8, [15] = 1 },
	};
	struct sockaddr_in four = {
		.sin_family = AF_INET,
		.sin_port = htons(53),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	const u8 *bytes = six.sin6_addr.s6_addr;
	const u8 many[100] = { 1, 2 };

	TWICE(peer, "ip %pI4 mac %pM head %*ph err %pe", ip, mac, 3, mac + 3,
	      ERR_PTR(-ETIMEDOUT));
	TWICE(inet, "a %pI4h b %pi4 c %pI6 d %pI6c e %pi6 f %pISpc g %pISpc",
	      ip, ip, bytes, bytes, bytes, &four, &six);
	TWICE(ids, "a %pMR b %pMF c %pm d %pUb e %pUL", mac, mac, mac, bytes,
	      bytes);
	TWICE(dumps, "a %6phC b %*phN c %ph d %*phD", mac, 2, mac, mac, 100,
	      many);
}

static void emit_pointees(const struct file *file)
{
	const struct dentry *root = file->f_path.dentry->d_sb->s_root;
	struct resource resource = DEFINE_RES_MEM(0x1000, 0x100);
	const void *nothing = NULL, *wild = (const void *)0x10;
	unsigned long bits[] = { 0xf0d };
	phys_addr_t physical = 0x12345000;
	dma_addr_t dma = 0xfee00000;
	time64_t time = 1000000000;
	gfp_t gfp = GFP_KERNEL;

	OPTIMIZER_HIDE_VAR(nothing);
	OPTIMIZER_HIDE_VAR(wild);
	emit_addresses();
	TWICE(others, "a %*pbl b %*pb c %pR d %ptT e %pGg f %*pE", 12, bits, 12,
	      bits, &resource, &time, &gfp, 4, "a\n\0b");
	TWICE(names, "a %pD b %pd2 c %pd4", file, file->f_path.dentry, root);
	MARK(numbers, "physical %pa dma %pad valid %pe", &physical, &dma, wild);
	MARK(bad, "a %pI4 b %pM c %pISpc d %pd e %pD f %pg g %pa h %*ph",
	     nothing, wild, wild, wild, nothing, wild, wild, -1, wild);
	MARK(raw_nul, "text %*pEs after %d", 3, "a\0b", 7);
	MARK(unserved, "node %pOF", wild);
	MARK(plain, "the device was reset\n");
	MARK(mixed, "queue %u is 100%% full, dev (%s) stalled, took %dms", 3,
	     "eth0", 5);
}

static void emit_pair(u64 key, unsigned long wait)
{
	MARK(begin, "key %llu", key);
	if (wait)
		fsleep(wait);
	MARK(end, "key %llu", key);
}

static int command(const struct file *file, char *line)
{
	struct burst burst = {};
	int a, cpu, text = strcspn(line, "\n");
	u64 b;
	u8 c;

	line[strcspn(line, "\n")] = '\0';
	if (sscanf(line, "seq %lu %lu", &burst.count, &burst.pause) >= 1)
		emit(&burst);
	else if (sscanf(line, "all %lu %lu", &burst.count, &burst.pause) >= 1)
		return emit_everywhere(&burst);
	else if (sscanf(line, "values %d %llu %hhu %n", &a, &b, &c, &text) == 3)
		MARK(values, "a %d b %llu c %u text %s", a, b, c, line + text);
	else if (sscanf(line, "pair %llu %lu", &b, &burst.pause) == 2)
		emit_pair(b, burst.pause);
	else if (!strcmp(line, "types"))
		emit_types();
	else if (!strcmp(line, "pointees"))
		emit_pointees(file);
	else if (!strcmp(line, "off"))
		tracemark_off();
	else if (!strcmp(line, "on"))
		tracemark_on();
	else if (!strcmp(line, "snapshot"))
		tracemark_snapshot();
	else if (!strcmp(line, "reset"))
		for_each_possible_cpu(cpu)
			per_cpu(next, cpu) = 0;
	else
		return -EINVAL;
	return 0;
}

static ssize_t on_write(struct file *file, const char __user *from, size_t size,
			loff_t *pos)
{
	char *line = memdup_user_nul(from, min(size, PAGE_SIZE));
	int err;

	if (IS_ERR(line))
		return PTR_ERR(line);
	size = min(strcspn(line, "\n") + 1, size);
	err = command(file, line);
	kfree(line);
	return err ?: size;
}

static int show(struct seq_file *file, void *unused)
{
	u64 total = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		total += per_cpu(next, cpu);
	seq_printf(file, "%llu %d\n", total, evaluated);
	return 0;
}

static int on_open(struct inode *inode, struct file *file)
{
	return single_open(file, show, NULL);
}

static const struct proc_ops operations = {
	.proc_open = on_open,
	.proc_read = seq_read,
	.proc_write = on_write,
	.proc_release = single_release,
};

static int __init markers_init(void)
{
	MARK(init, "");
	return proc_create(KBUILD_MODNAME, MODE, NULL, &operations) ? 0 :
								      -ENOMEM;
}
module_init(markers_init);

static void __exit markers_exit(void)
{
	remove_proc_entry(KBUILD_MODNAME, NULL);
	MARK(exit, "");
}
module_exit(markers_exit);

MODULE_DESCRIPTION("Markers on demand, for Tracemark's tests");
MODULE_LICENSE("GPL");

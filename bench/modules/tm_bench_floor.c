// SPDX-License-Identifier: GPL-2.0-only
/* Hooks that only count, to show what the kernel charges any tracer. */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <tracemark/internal/tracepoint.h>

static char *tracepoints[2], *kprobe, *kretprobe, *fprobe;
static int nr_tracepoints;
module_param_array(tracepoints, charp, &nr_tracepoints, 0);
module_param(kprobe, charp, 0);
module_param(kretprobe, charp, 0);
module_param(fprobe, charp, 0);

static unsigned long calls;
module_param(calls, ulong, 0444);

static void on_tracepoint(void *unused)
{
	calls++;
}

static int on_kprobe(struct kprobe *probe, struct pt_regs *regs)
{
	calls++;
	return 0;
}

static int on_return(struct kretprobe_instance *call, struct pt_regs *regs)
{
	calls++;
	return 0;
}

static struct kprobe entry_hook = { .pre_handler = on_kprobe };
static struct kretprobe return_hook = { .handler = on_return };

#if defined(CONFIG_FPROBE) && defined(TM_HAS_fprobe_entry_cb)
#include <linux/fprobe.h>

#ifdef TM_HAS_fprobe_hlist
#define fprobe_regs ftrace_regs
#else
#define fprobe_regs pt_regs
#endif

static int on_entry(struct fprobe *probe, unsigned long site,
		    unsigned long caller, struct fprobe_regs *regs, void *call)
{
	calls++;
	return 0;
}

static void on_exit(struct fprobe *probe, unsigned long site,
		    unsigned long caller, struct fprobe_regs *regs, void *call)
{
	calls++;
}

static struct fprobe call_hook = { .entry_handler = on_entry,
				   .exit_handler = on_exit,
				   .entry_data_size = 16 };

#define hook_calls() register_fprobe(&call_hook, fprobe, NULL)
#define unhook_calls() unregister_fprobe(&call_hook)
#else
#define hook_calls() (-EOPNOTSUPP)
#define unhook_calls() ((void)0)
#endif

static void unhook_tracepoints(int count)
{
	while (count--)
		tracepoint_probe_unregister(
			tm_tracepoint_find(tracepoints[count]), on_tracepoint,
			NULL);
	tracepoint_synchronize_unregister();
}

static int __init floor_init(void)
{
	int i, err;

	entry_hook.symbol_name = kprobe;
	return_hook.kp.symbol_name = kretprobe;
	if (kprobe)
		return register_kprobe(&entry_hook);
	if (kretprobe)
		return register_kretprobe(&return_hook);
	if (fprobe)
		return hook_calls();
	for (i = 0; i < nr_tracepoints; i++) {
		struct tracepoint *found = tm_tracepoint_find(tracepoints[i]);

		err = found ? tracepoint_probe_register(found, on_tracepoint,
							NULL) :
			      -ENOENT;
		if (err) {
			unhook_tracepoints(i);
			return err;
		}
	}
	return 0;
}
module_init(floor_init);

static void __exit floor_exit(void)
{
	if (kprobe)
		unregister_kprobe(&entry_hook);
	else if (kretprobe)
		unregister_kretprobe(&return_hook);
	else if (fprobe)
		unhook_calls();
	else
		unhook_tracepoints(nr_tracepoints);
}
module_exit(floor_exit);

MODULE_DESCRIPTION("Tracemark's benchmark: hooks that record nothing");
MODULE_LICENSE("GPL");

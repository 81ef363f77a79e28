# SPDX-License-Identifier: GPL-2.0-only
# What the kernel has, of the things that the preprocessor cannot ask about.
# Each test searches one of the kernel's files; compat.h acts on the answers.

# NAME, if the header include/HEADER matches REGEX or, without one, has that word
tm-test = $(if $(shell grep -Es '$(or $(3),\<$(1)\>)' $(srctree)/include/$(2)),$(1))
# NAME, if any module may call it
tm-exported = $(if $(shell grep -sw $(1) $(objtree)/Module.symvers | grep -v module:),$(1))

TM_FEATURES := $(strip \
	$(call tm-exported,ftrace_free_filter) \
	$(call tm-exported,e820__mapped_raw_any) \
	$(call tm-exported,task_work_add) \
	$(call tm-test,TRACE_EVENT_FL_DYNAMIC,linux/trace_events.h) \
	$(call tm-test,register_syscore_ops,linux/syscore_ops.h) \
	$(call tm-test,GENL_MCAST_CAP_SYS_ADMIN,net/genetlink.h) \
	$(call tm-test,cap_sys_admin,net/genetlink.h) \
	$(call tm-test,kmsg_dump_iter,linux/kmsg_dump.h) \
	$(call tm-test,get_kretprobe,linux/kprobes.h) \
	$(call tm-test,uprobe_unregister_nosync,linux/uprobes.h) \
	$(call tm-test,uprobe_filter_ctx,linux/uprobes.h) \
	$(call tm-test,uprobe_cookie,linux/uprobes.h,__u64 .data) \
	$(call tm-test,interrupt_context_level,linux/preempt.h) \
	$(call tm-test,kvmalloc,linux/slab.h) \
	$(call tm-test,file_user_path,linux/fs.h) \
	$(call tm-test,inode_get_mtime,linux/fs.h) \
	$(call tm-test,hrtimer_setup,linux/hrtimer.h) \
	$(call tm-test,system_dfl_wq,linux/workqueue.h) \
	$(call tm-test,__state,linux/sched.h) \
	$(call tm-test,ERROR_DETECTOR_WARN,trace/events/error_report.h) \
	$(call tm-test,panic_notifier_list,linux/panic_notifier.h) \
	$(call tm-test,page_fault_user,trace/events/exceptions.h) \
	$(call tm-test,mmap_lock,trace/events/mmap_lock.h) \
	$(call tm-test,kmem_cache_cpu,linux/slub_def.h) \
	$(call tm-test,group_dead,trace/events/sched.h) \
	$(call tm-test,prev_state,trace/events/sched.h,unsigned int prev_state) \
	$(call tm-test,field_len,linux/trace_events.h,const int +len;) \
	$(call tm-test,FILTER_RDYN_STRING,linux/trace_events.h) \
	$(call tm-test,srcu_fast,linux/tracepoint.h,srcu_fast) \
	$(call tm-test,preempt_notrace,linux/tracepoint.h,preempt_(disable_)?notrace) \
	$(call tm-test,fprobe_entry_cb,linux/fprobe.h) \
	$(call tm-test,fprobe_ops,linux/fprobe.h,struct ftrace_ops) \
	$(call tm-test,fprobe_hlist,linux/fprobe.h))
export TM_FEATURES

subdir-ccflags-y += $(TM_FEATURES:%=-DTM_HAS_%)

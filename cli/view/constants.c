// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel publishes no names for the arguments of system calls. These come
 * from its headers, are the same on i386 and x86_64, and are spelt and ordered
 * as strace has them. Calls and arguments go by the kernel's names.
 */
#include <asm/ioctls.h>
#include <asm/prctl.h>
#include <linux/eventpoll.h>
#include <linux/fadvise.h>
#include <linux/falloc.h>
#include <linux/fcntl.h>
#include <linux/fs.h>
#include <linux/futex.h>
#include <linux/mman.h>
#include <linux/net.h>
#include <linux/netlink.h>
#include <linux/openat2.h>
#include <linux/prctl.h>
#include <linux/random.h>
#include <linux/sched.h>
#include <linux/stat.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "view/constants.h"

/* clang-format off */
/* A constant that is an int has 32 bits, even if it is negative. */
#define WIDE(value) ((uint64_t)(value) & (sizeof(value) > 4 ? ~0ULL : ~0U))
#define IS(name) { ~0U, (uint32_t)(name), #name }
#define BITS(name) { WIDE(name), WIDE(name), #name }
#define CHOICE(mask, name) { (uint32_t)(mask), name, #name }

/* Files */

static const struct constant open_flags[] = {
	CHOICE(O_ACCMODE, O_RDONLY), CHOICE(O_ACCMODE, O_WRONLY),
	CHOICE(O_ACCMODE, O_RDWR), BITS(O_CREAT), BITS(O_EXCL), BITS(O_NOCTTY),
	BITS(O_TRUNC), BITS(O_APPEND), BITS(O_NONBLOCK), BITS(O_SYNC),
	BITS(O_DSYNC), BITS(O_DIRECT), BITS(O_LARGEFILE),
	{ __O_TMPFILE | O_DIRECTORY, __O_TMPFILE | O_DIRECTORY, "O_TMPFILE" },
	BITS(O_DIRECTORY), BITS(O_NOFOLLOW), BITS(O_NOATIME), BITS(O_CLOEXEC),
	BITS(O_PATH), BITS(FASYNC), { 0 },
};

static const struct constant resolve_flags[] = {
	BITS(RESOLVE_NO_XDEV), BITS(RESOLVE_NO_MAGICLINKS),
	BITS(RESOLVE_NO_SYMLINKS), BITS(RESOLVE_BENEATH), BITS(RESOLVE_IN_ROOT),
	BITS(RESOLVE_CACHED), { 0 },
};

static const struct constant pipe_flags[] = {
	BITS(O_NONBLOCK), BITS(O_DIRECT), BITS(O_CLOEXEC), { 0 },
};

static const struct constant at_flags[] = {
	BITS(AT_SYMLINK_NOFOLLOW), BITS(AT_SYMLINK_FOLLOW),
	BITS(AT_NO_AUTOMOUNT), BITS(AT_EMPTY_PATH), { 0 },
};

static const struct constant unlink_flags[] = {
	BITS(AT_REMOVEDIR), { 0 },
};

static const struct constant access_flags[] = {
	BITS(AT_SYMLINK_NOFOLLOW), BITS(AT_EACCESS), BITS(AT_EMPTY_PATH), { 0 },
};

static const struct constant access_modes[] = {
	IS(F_OK), BITS(R_OK), BITS(W_OK), BITS(X_OK), { 0 },
};

static const struct constant statx_flags[] = {
	CHOICE(AT_STATX_SYNC_TYPE, AT_STATX_SYNC_AS_STAT),
	CHOICE(AT_STATX_SYNC_TYPE, AT_STATX_FORCE_SYNC),
	CHOICE(AT_STATX_SYNC_TYPE, AT_STATX_DONT_SYNC),
	BITS(AT_SYMLINK_NOFOLLOW), BITS(AT_SYMLINK_FOLLOW),
	BITS(AT_NO_AUTOMOUNT), BITS(AT_EMPTY_PATH), { 0 },
};

static const struct constant statx_masks[] = {
	BITS(STATX_ALL), BITS(STATX_BASIC_STATS), BITS(STATX_TYPE),
	BITS(STATX_MODE), BITS(STATX_NLINK), BITS(STATX_UID), BITS(STATX_GID),
	BITS(STATX_ATIME), BITS(STATX_MTIME), BITS(STATX_CTIME),
	BITS(STATX_INO), BITS(STATX_SIZE), BITS(STATX_BLOCKS),
	BITS(STATX_BTIME), BITS(STATX_MNT_ID), { 0 },
};

static const struct constant rename_flags[] = {
	BITS(RENAME_NOREPLACE), BITS(RENAME_EXCHANGE), BITS(RENAME_WHITEOUT),
	{ 0 },
};

static const struct constant whences[] = {
	IS(SEEK_SET), IS(SEEK_CUR), IS(SEEK_END), IS(SEEK_DATA), IS(SEEK_HOLE),
	{ 0 },
};

static const struct constant fcntl_commands[] = {
	IS(F_DUPFD), IS(F_GETFD), IS(F_SETFD), IS(F_GETFL), IS(F_SETFL),
	IS(F_GETLK), IS(F_SETLK), IS(F_SETLKW), IS(F_SETOWN), IS(F_GETOWN),
	IS(F_SETSIG), IS(F_GETSIG), IS(F_SETOWN_EX), IS(F_GETOWN_EX),
	IS(F_OFD_GETLK), IS(F_OFD_SETLK), IS(F_OFD_SETLKW), IS(F_SETLEASE),
	IS(F_GETLEASE), IS(F_NOTIFY), IS(F_DUPFD_CLOEXEC), IS(F_SETPIPE_SZ),
	IS(F_GETPIPE_SZ), IS(F_ADD_SEALS), IS(F_GET_SEALS),
	{ ~0U, 12, "F_GETLK64" }, { ~0U, 13, "F_SETLK64" },
	{ ~0U, 14, "F_SETLKW64" }, { 0 },
};

static const struct constant descriptor_flags[] = {
	BITS(FD_CLOEXEC), { 0 },
};

static const struct constant seals[] = {
	BITS(F_SEAL_SEAL), BITS(F_SEAL_SHRINK), BITS(F_SEAL_GROW),
	BITS(F_SEAL_WRITE), BITS(F_SEAL_FUTURE_WRITE), { 0 },
};

static const struct constant leases[] = {
	IS(F_RDLCK), IS(F_WRLCK), IS(F_UNLCK), { 0 },
};

static const struct constant lock_commands[] = {
	BITS(LOCK_SH), BITS(LOCK_EX), BITS(LOCK_NB), BITS(LOCK_UN), { 0 },
};

static const struct constant ioctl_commands[] = {
	IS(TCGETS), IS(TCSETS), IS(TCSETSW), IS(TCSETSF), IS(TCFLSH),
	IS(TIOCSCTTY), IS(TIOCGPGRP), IS(TIOCSPGRP), IS(TIOCOUTQ),
	IS(TIOCGWINSZ), IS(TIOCSWINSZ), IS(TIOCNOTTY), IS(TIOCGPTN),
	IS(TIOCSPTLCK), IS(FIONREAD), IS(FIONBIO), IS(FIONCLEX), IS(FIOCLEX),
	IS(FIOASYNC), IS(FICLONE), IS(BLKSSZGET), IS(BLKFLSBUF), { 0 },
};

static const struct constant file_advice[] = {
	IS(POSIX_FADV_NORMAL), IS(POSIX_FADV_RANDOM), IS(POSIX_FADV_SEQUENTIAL),
	IS(POSIX_FADV_WILLNEED), IS(POSIX_FADV_DONTNEED),
	IS(POSIX_FADV_NOREUSE), { 0 },
};

static const struct constant allocation_modes[] = {
	BITS(FALLOC_FL_KEEP_SIZE), BITS(FALLOC_FL_PUNCH_HOLE),
	BITS(FALLOC_FL_COLLAPSE_RANGE), BITS(FALLOC_FL_ZERO_RANGE),
	BITS(FALLOC_FL_INSERT_RANGE), { 0 },
};

static const struct constant mount_flags[] = {
	BITS(MS_RDONLY), BITS(MS_NOSUID), BITS(MS_NODEV), BITS(MS_NOEXEC),
	BITS(MS_SYNCHRONOUS), BITS(MS_REMOUNT), BITS(MS_NOATIME),
	BITS(MS_NODIRATIME), BITS(MS_BIND), BITS(MS_MOVE), BITS(MS_REC),
	BITS(MS_SILENT), BITS(MS_UNBINDABLE), BITS(MS_PRIVATE), BITS(MS_SLAVE),
	BITS(MS_SHARED), BITS(MS_RELATIME), BITS(MS_STRICTATIME),
	BITS(MS_LAZYTIME), { 0 },
};

static const struct constant epoll_flags[] = {
	BITS(EPOLL_CLOEXEC), { 0 },
};

static const struct constant epoll_operations[] = {
	IS(EPOLL_CTL_ADD), IS(EPOLL_CTL_DEL), IS(EPOLL_CTL_MOD), { 0 },
};

static const struct constant eventfd_flags[] = {
	{ 1, 1, "EFD_SEMAPHORE" }, { O_CLOEXEC, O_CLOEXEC, "EFD_CLOEXEC" },
	{ O_NONBLOCK, O_NONBLOCK, "EFD_NONBLOCK" }, { 0 },
};

/* Memory */

static const struct constant protections[] = {
	IS(PROT_NONE), BITS(PROT_READ), BITS(PROT_WRITE), BITS(PROT_EXEC),
	BITS(PROT_GROWSDOWN), { 0 },
};

static const struct constant map_flags[] = {
	CHOICE(MAP_TYPE, MAP_SHARED), CHOICE(MAP_TYPE, MAP_PRIVATE),
	CHOICE(MAP_TYPE, MAP_SHARED_VALIDATE),
	{ MAP_TYPE, 8, "MAP_DROPPABLE" }, /* which older headers lack */
	BITS(MAP_FIXED),
	BITS(MAP_ANONYMOUS), BITS(MAP_32BIT), BITS(MAP_GROWSDOWN),
	BITS(MAP_DENYWRITE), BITS(MAP_LOCKED), BITS(MAP_NORESERVE),
	BITS(MAP_POPULATE), BITS(MAP_NONBLOCK), BITS(MAP_STACK),
	BITS(MAP_HUGETLB), BITS(MAP_SYNC), BITS(MAP_FIXED_NOREPLACE), { 0 },
};

static const struct constant remap_flags[] = {
	BITS(MREMAP_MAYMOVE), BITS(MREMAP_FIXED), BITS(MREMAP_DONTUNMAP), { 0 },
};

static const struct constant sync_flags[] = {
	BITS(MS_ASYNC), BITS(MS_INVALIDATE), BITS(MS_SYNC), { 0 },
};

static const struct constant memory_advice[] = {
	IS(MADV_NORMAL), IS(MADV_RANDOM), IS(MADV_SEQUENTIAL),
	IS(MADV_WILLNEED), IS(MADV_DONTNEED), IS(MADV_FREE), IS(MADV_REMOVE),
	IS(MADV_DONTFORK), IS(MADV_DOFORK), IS(MADV_MERGEABLE),
	IS(MADV_UNMERGEABLE), IS(MADV_HUGEPAGE), IS(MADV_NOHUGEPAGE),
	IS(MADV_DONTDUMP), IS(MADV_DODUMP), IS(MADV_WIPEONFORK),
	IS(MADV_KEEPONFORK), IS(MADV_COLD), IS(MADV_PAGEOUT), { 0 },
};

/* Tasks */

static const struct constant clone_flags[] = {
	BITS(CLONE_VM), BITS(CLONE_FS), BITS(CLONE_FILES), BITS(CLONE_SIGHAND),
	BITS(CLONE_PIDFD), BITS(CLONE_PTRACE), BITS(CLONE_VFORK),
	BITS(CLONE_PARENT), BITS(CLONE_THREAD), BITS(CLONE_NEWNS),
	BITS(CLONE_SYSVSEM), BITS(CLONE_SETTLS), BITS(CLONE_PARENT_SETTID),
	BITS(CLONE_CHILD_CLEARTID), BITS(CLONE_UNTRACED),
	BITS(CLONE_CHILD_SETTID), BITS(CLONE_NEWCGROUP), BITS(CLONE_NEWUTS),
	BITS(CLONE_NEWIPC), BITS(CLONE_NEWUSER), BITS(CLONE_NEWPID),
	BITS(CLONE_NEWNET), BITS(CLONE_IO), BITS(CLONE_NEWTIME),
	BITS(CLONE_CLEAR_SIGHAND), BITS(CLONE_INTO_CGROUP),
	CHOICE(CSIGNAL, SIGCHLD), CHOICE(CSIGNAL, SIGUSR1),
	CHOICE(CSIGNAL, SIGUSR2), { 0 },
};

static const struct constant wait_options[] = {
	BITS(WNOHANG), BITS(WEXITED), BITS(WSTOPPED), BITS(WCONTINUED),
	BITS(WNOWAIT), BITS(__WCLONE), BITS(__WALL), BITS(__WNOTHREAD), { 0 },
};

static const struct constant wait_kinds[] = {
	IS(P_ALL), IS(P_PID), IS(P_PGID), { 0 },
};

static const struct constant mask_changes[] = {
	IS(SIG_BLOCK), IS(SIG_UNBLOCK), IS(SIG_SETMASK), { 0 },
};

static const struct constant limits[] = {
	IS(RLIMIT_CPU), IS(RLIMIT_FSIZE), IS(RLIMIT_DATA), IS(RLIMIT_STACK),
	IS(RLIMIT_CORE), IS(RLIMIT_RSS), IS(RLIMIT_NPROC), IS(RLIMIT_NOFILE),
	IS(RLIMIT_MEMLOCK), IS(RLIMIT_AS), IS(RLIMIT_LOCKS),
	IS(RLIMIT_SIGPENDING), IS(RLIMIT_MSGQUEUE), IS(RLIMIT_NICE),
	IS(RLIMIT_RTPRIO), IS(RLIMIT_RTTIME), { 0 },
};

static const struct constant usage_subjects[] = {
	IS(RUSAGE_SELF), IS(RUSAGE_CHILDREN), IS(RUSAGE_THREAD), { 0 },
};

static const struct constant priority_subjects[] = {
	IS(PRIO_PROCESS), IS(PRIO_PGRP), IS(PRIO_USER), { 0 },
};

static const struct constant policies[] = {
	CHOICE(~SCHED_RESET_ON_FORK, SCHED_OTHER),
	CHOICE(~SCHED_RESET_ON_FORK, SCHED_FIFO),
	CHOICE(~SCHED_RESET_ON_FORK, SCHED_RR),
	CHOICE(~SCHED_RESET_ON_FORK, SCHED_BATCH),
	CHOICE(~SCHED_RESET_ON_FORK, SCHED_IDLE),
	CHOICE(~SCHED_RESET_ON_FORK, SCHED_DEADLINE), BITS(SCHED_RESET_ON_FORK),
	{ 0 },
};

static const struct constant process_options[] = {
	IS(PR_SET_PDEATHSIG), IS(PR_GET_PDEATHSIG), IS(PR_GET_DUMPABLE),
	IS(PR_SET_DUMPABLE), IS(PR_GET_KEEPCAPS), IS(PR_SET_KEEPCAPS),
	IS(PR_SET_NAME), IS(PR_GET_NAME), IS(PR_GET_SECCOMP),
	IS(PR_SET_SECCOMP), IS(PR_CAPBSET_READ), IS(PR_CAPBSET_DROP),
	IS(PR_GET_SECUREBITS), IS(PR_SET_SECUREBITS), IS(PR_SET_TIMERSLACK),
	IS(PR_GET_TIMERSLACK), IS(PR_SET_MM), IS(PR_SET_CHILD_SUBREAPER),
	IS(PR_GET_CHILD_SUBREAPER), IS(PR_SET_NO_NEW_PRIVS),
	IS(PR_GET_NO_NEW_PRIVS), IS(PR_SET_THP_DISABLE), IS(PR_CAP_AMBIENT),
	{ 0 },
};

static const struct constant arch_options[] = {
	IS(ARCH_SET_GS), IS(ARCH_SET_FS), IS(ARCH_GET_FS), IS(ARCH_GET_GS),
	IS(ARCH_GET_CPUID), IS(ARCH_SET_CPUID), { 0 },
};

static const struct constant futex_operations[] = {
	CHOICE(0xff, FUTEX_WAIT), CHOICE(0xff, FUTEX_WAIT_PRIVATE),
	CHOICE(0xff, FUTEX_WAKE), CHOICE(0xff, FUTEX_WAKE_PRIVATE),
	CHOICE(0xff, FUTEX_REQUEUE), CHOICE(0xff, FUTEX_REQUEUE_PRIVATE),
	CHOICE(0xff, FUTEX_CMP_REQUEUE),
	CHOICE(0xff, FUTEX_CMP_REQUEUE_PRIVATE), CHOICE(0xff, FUTEX_WAKE_OP),
	CHOICE(0xff, FUTEX_WAKE_OP_PRIVATE), CHOICE(0xff, FUTEX_LOCK_PI),
	CHOICE(0xff, FUTEX_LOCK_PI_PRIVATE), CHOICE(0xff, FUTEX_UNLOCK_PI),
	CHOICE(0xff, FUTEX_UNLOCK_PI_PRIVATE), CHOICE(0xff, FUTEX_TRYLOCK_PI),
	CHOICE(0xff, FUTEX_TRYLOCK_PI_PRIVATE), CHOICE(0xff, FUTEX_WAIT_BITSET),
	CHOICE(0xff, FUTEX_WAIT_BITSET_PRIVATE),
	CHOICE(0xff, FUTEX_WAKE_BITSET),
	CHOICE(0xff, FUTEX_WAKE_BITSET_PRIVATE),
	CHOICE(0xff, FUTEX_WAIT_REQUEUE_PI),
	CHOICE(0xff, FUTEX_WAIT_REQUEUE_PI_PRIVATE),
	CHOICE(0xff, FUTEX_CMP_REQUEUE_PI),
	CHOICE(0xff, FUTEX_CMP_REQUEUE_PI_PRIVATE), CHOICE(0xff, FUTEX_LOCK_PI2),
	CHOICE(0xff, FUTEX_LOCK_PI2_PRIVATE), BITS(FUTEX_CLOCK_REALTIME),
	{ 0 },
};

static const struct constant futex_bitsets[] = {
	IS(FUTEX_BITSET_MATCH_ANY), { 0 },
};

static const struct constant random_flags[] = {
	BITS(GRND_NONBLOCK), BITS(GRND_RANDOM), BITS(GRND_INSECURE), { 0 },
};

/* Time */

static const struct constant clocks[] = {
	IS(CLOCK_REALTIME), IS(CLOCK_MONOTONIC), IS(CLOCK_PROCESS_CPUTIME_ID),
	IS(CLOCK_THREAD_CPUTIME_ID), IS(CLOCK_MONOTONIC_RAW),
	IS(CLOCK_REALTIME_COARSE), IS(CLOCK_MONOTONIC_COARSE),
	IS(CLOCK_BOOTTIME), IS(CLOCK_REALTIME_ALARM), IS(CLOCK_BOOTTIME_ALARM),
	IS(CLOCK_TAI), { 0 },
};

static const struct constant timer_flags[] = {
	BITS(TIMER_ABSTIME), { 0 },
};

static const struct constant interval_timers[] = {
	IS(ITIMER_REAL), IS(ITIMER_VIRTUAL), IS(ITIMER_PROF), { 0 },
};

/* Sockets */

static const struct constant families[] = {
	IS(AF_UNSPEC), IS(AF_UNIX), IS(AF_INET), IS(AF_INET6), IS(AF_NETLINK),
	IS(AF_PACKET), IS(AF_CAN), IS(AF_BLUETOOTH), IS(AF_ALG), IS(AF_VSOCK),
	IS(AF_XDP), { 0 },
};

static const struct constant socket_types[] = {
	CHOICE(0xf, SOCK_STREAM), CHOICE(0xf, SOCK_DGRAM),
	CHOICE(0xf, SOCK_RAW), CHOICE(0xf, SOCK_SEQPACKET), BITS(SOCK_CLOEXEC),
	BITS(SOCK_NONBLOCK), { 0 },
};

static const struct constant inet_protocols[] = {
	IS(IPPROTO_IP), IS(IPPROTO_ICMP), IS(IPPROTO_TCP), IS(IPPROTO_UDP),
	IS(IPPROTO_ICMPV6), IS(IPPROTO_SCTP), IS(IPPROTO_RAW), { 0 },
};

static const struct constant netlink_protocols[] = {
	IS(NETLINK_ROUTE), IS(NETLINK_SOCK_DIAG), IS(NETLINK_AUDIT),
	IS(NETLINK_NETFILTER), IS(NETLINK_KOBJECT_UEVENT), IS(NETLINK_GENERIC),
	{ 0 },
};

static const struct constant message_flags[] = {
	BITS(MSG_OOB), BITS(MSG_PEEK), BITS(MSG_DONTROUTE), BITS(MSG_CTRUNC),
	BITS(MSG_TRUNC), BITS(MSG_DONTWAIT), BITS(MSG_EOR), BITS(MSG_WAITALL),
	BITS(MSG_CONFIRM), BITS(MSG_ERRQUEUE), BITS(MSG_NOSIGNAL),
	BITS(MSG_MORE), BITS(MSG_WAITFORONE), BITS(MSG_ZEROCOPY),
	BITS(MSG_FASTOPEN), BITS(MSG_CMSG_CLOEXEC), { 0 },
};

static const struct constant shutdowns[] = {
	IS(SHUT_RD), IS(SHUT_WR), IS(SHUT_RDWR), { 0 },
};

static const struct constant socket_levels[] = {
	IS(SOL_IP), IS(SOL_SOCKET), IS(SOL_TCP), IS(SOL_IPV6), IS(SOL_PACKET),
	IS(SOL_NETLINK), IS(SOL_UDP), IS(SOL_ICMPV6), IS(SOL_RAW), IS(SOL_ALG),
	IS(SOL_TLS), IS(SOL_XDP), { 0 },
};

static const struct constant socket_options[] = {
	IS(SO_REUSEADDR), IS(SO_TYPE), IS(SO_ERROR), IS(SO_BROADCAST),
	IS(SO_SNDBUF), IS(SO_RCVBUF), IS(SO_KEEPALIVE), IS(SO_PRIORITY),
	IS(SO_LINGER), IS(SO_REUSEPORT), IS(SO_PASSCRED), IS(SO_PEERCRED),
	IS(SO_BINDTODEVICE), IS(SO_ATTACH_FILTER), IS(SO_ACCEPTCONN),
	IS(SO_SNDBUFFORCE), IS(SO_RCVBUFFORCE), IS(SO_MARK), IS(SO_PROTOCOL),
	IS(SO_DOMAIN), { ~0U, 20, "SO_RCVTIMEO_OLD" },
	{ ~0U, 21, "SO_SNDTIMEO_OLD" }, IS(SO_DEBUG), IS(SO_DONTROUTE),
	IS(SO_OOBINLINE), IS(SO_RCVLOWAT), IS(SO_SNDLOWAT), IS(SO_DETACH_FILTER),
	IS(SO_PEERSEC), IS(SO_PASSSEC), IS(SO_PEERGROUPS), IS(SO_BUSY_POLL),
	IS(SO_INCOMING_CPU), IS(SO_ATTACH_BPF), IS(SO_COOKIE), IS(SO_ZEROCOPY),
	IS(SO_BINDTOIFINDEX), IS(SO_TIMESTAMP_OLD), IS(SO_TIMESTAMPNS_OLD),
	IS(SO_TIMESTAMPING_OLD), IS(SO_RCVTIMEO_NEW), IS(SO_SNDTIMEO_NEW), { 0 },
};

static const struct constant tcp_options[] = {
	IS(TCP_NODELAY), IS(TCP_MAXSEG), IS(TCP_CORK), IS(TCP_KEEPIDLE),
	IS(TCP_KEEPINTVL), IS(TCP_KEEPCNT), IS(TCP_DEFER_ACCEPT), IS(TCP_INFO),
	IS(TCP_QUICKACK), IS(TCP_CONGESTION), IS(TCP_USER_TIMEOUT),
	IS(TCP_FASTOPEN), IS(TCP_SYNCNT), IS(TCP_LINGER2), IS(TCP_WINDOW_CLAMP),
	IS(TCP_MD5SIG), IS(TCP_NOTSENT_LOWAT), IS(TCP_FASTOPEN_CONNECT),
	IS(TCP_ULP), IS(TCP_INQ), { 0 },
};

static const struct constant udp_options[] = {
	IS(UDP_CORK), IS(UDP_ENCAP), IS(UDP_SEGMENT), IS(UDP_GRO), { 0 },
};

static const struct constant ip_options[] = {
	IS(IP_TOS), IS(IP_TTL), IS(IP_HDRINCL), IS(IP_OPTIONS), IS(IP_PKTINFO),
	IS(IP_MTU_DISCOVER), IS(IP_RECVERR), IS(IP_RECVTTL), IS(IP_RECVTOS),
	IS(IP_MTU), IS(IP_FREEBIND), IS(IP_TRANSPARENT),
	IS(IP_BIND_ADDRESS_NO_PORT), IS(IP_MULTICAST_IF), IS(IP_MULTICAST_TTL),
	IS(IP_MULTICAST_LOOP), IS(IP_ADD_MEMBERSHIP), IS(IP_DROP_MEMBERSHIP),
	{ 0 },
};

static const struct constant ipv6_options[] = {
	IS(IPV6_UNICAST_HOPS), IS(IPV6_MULTICAST_IF), IS(IPV6_MULTICAST_HOPS),
	IS(IPV6_MULTICAST_LOOP), IS(IPV6_ADD_MEMBERSHIP),
	IS(IPV6_DROP_MEMBERSHIP), IS(IPV6_MTU_DISCOVER), IS(IPV6_MTU),
	IS(IPV6_RECVERR), IS(IPV6_V6ONLY), IS(IPV6_RECVPKTINFO),
	IS(IPV6_RECVHOPLIMIT), IS(IPV6_RECVTCLASS), IS(IPV6_TCLASS), { 0 },
};

static const struct constant netlink_options[] = {
	IS(NETLINK_ADD_MEMBERSHIP), IS(NETLINK_DROP_MEMBERSHIP),
	IS(NETLINK_PKTINFO), IS(NETLINK_NO_ENOBUFS),
	IS(NETLINK_LIST_MEMBERSHIPS), IS(NETLINK_CAP_ACK), IS(NETLINK_EXT_ACK),
	IS(NETLINK_GET_STRICT_CHK), { 0 },
};

static const struct constant socket_calls[] = {
	IS(SYS_SOCKET), IS(SYS_BIND), IS(SYS_CONNECT), IS(SYS_LISTEN),
	IS(SYS_ACCEPT), IS(SYS_GETSOCKNAME), IS(SYS_GETPEERNAME),
	IS(SYS_SOCKETPAIR), IS(SYS_SEND), IS(SYS_RECV), IS(SYS_SENDTO),
	IS(SYS_RECVFROM), IS(SYS_SHUTDOWN), IS(SYS_SETSOCKOPT),
	IS(SYS_GETSOCKOPT), IS(SYS_SENDMSG), IS(SYS_RECVMSG), IS(SYS_ACCEPT4),
	IS(SYS_RECVMMSG), IS(SYS_SENDMMSG), { 0 },
};

#define NAMED(calls, argument, constants) \
	{ calls, argument, constants, FORM_AS_RECORDED, NULL, 0 }
#define WHEN(calls, argument, constants, other, value) \
	{ calls, argument, constants, FORM_AS_RECORDED, other, value }
#define FORM(calls, argument, form) { calls, argument, NULL, form, NULL, 0 }

const struct argument_rule argument_rules[] = {
	NAMED("open openat open_by_handle_at", "flags", open_flags),
	NAMED("openat2", "how_flags", open_flags),
	NAMED("openat2", "how_resolve", resolve_flags),
	NAMED("pipe2 dup3", "flags", pipe_flags),
	NAMED("newfstatat fstatat64 fchownat", "flag", at_flags),
	NAMED("linkat utimensat execveat", "flags", at_flags),
	NAMED("unlinkat", "flag", unlink_flags),
	NAMED("faccessat2", "flags", access_flags),
	NAMED("access faccessat faccessat2", "mode", access_modes),
	NAMED("statx", "flags", statx_flags),
	NAMED("statx", "mask", statx_masks),
	NAMED("renameat2", "flags", rename_flags),
	NAMED("lseek llseek", "whence", whences),
	NAMED("fcntl fcntl64", "cmd", fcntl_commands),
	WHEN("fcntl fcntl64", "arg", open_flags, "cmd", F_SETFL),
	WHEN("fcntl fcntl64", "arg", descriptor_flags, "cmd", F_SETFD),
	WHEN("fcntl fcntl64", "arg", seals, "cmd", F_ADD_SEALS),
	WHEN("fcntl fcntl64", "arg", leases, "cmd", F_SETLEASE),
	{ "fcntl fcntl64", "arg", NULL, FORM_SIGNAL, "cmd", F_SETSIG },
	NAMED("flock", "cmd", lock_commands),
	{ "ioctl", "cmd", ioctl_commands, FORM_HEX, NULL, 0 },
	FORM("ioctl", "arg", FORM_HEX),
	NAMED("fadvise64 fadvise64_64", "advice", file_advice),
	NAMED("fallocate", "mode", allocation_modes),
	NAMED("mount", "flags", mount_flags),
	FORM("umask", "mask", FORM_OCTAL),
	FORM("mknod mknodat", "dev", FORM_DEVICE),
	FORM("execveat", "fd", FORM_DIRECTORY),
	NAMED("epoll_create1", "flags", epoll_flags),
	NAMED("epoll_ctl", "op", epoll_operations),
	NAMED("eventfd2", "flags", eventfd_flags),

	NAMED("mmap mmap_pgoff mprotect pkey_mprotect", "prot", protections),
	NAMED("mmap mmap_pgoff", "flags", map_flags),
	FORM("mmap", "off", FORM_HEX),
	NAMED("mremap", "flags", remap_flags),
	NAMED("msync", "flags", sync_flags),
	NAMED("madvise process_madvise", "behavior", memory_advice),

	NAMED("clone", "clone_flags", clone_flags),
	{ "clone3", "cl_flags", clone_flags, FORM_WIDE, NULL, 0 },
	FORM("clone3", "cl_exit_signal", FORM_SIGNAL),
	NAMED("unshare", "unshare_flags", clone_flags),
	NAMED("setns", "flags", clone_flags),
	NAMED("wait4 waitpid waitid", "options", wait_options),
	NAMED("waitid", "which", wait_kinds),
	NAMED("rt_sigprocmask sigprocmask", "how", mask_changes),
	FORM("kill tkill tgkill rt_sigaction sigaction signal", "sig",
	     FORM_SIGNAL),
	FORM("rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal", "sig",
	     FORM_SIGNAL),
	NAMED("prlimit64 getrlimit old_getrlimit setrlimit", "resource",
	      limits),
	NAMED("getrusage", "who", usage_subjects),
	NAMED("getpriority setpriority", "which", priority_subjects),
	NAMED("sched_setscheduler", "policy", policies),
	NAMED("sched_get_priority_min sched_get_priority_max", "policy",
	      policies),
	NAMED("prctl", "option", process_options),
	{ "prctl", "arg2", NULL, FORM_SIGNAL, "option", PR_SET_PDEATHSIG },
	{ "arch_prctl", "option", arch_options, FORM_HEX, NULL, 0 },
	FORM("arch_prctl", "arg2", FORM_HEX),
	FORM("rseq", "rseq_len", FORM_HEX),
	FORM("rseq", "sig", FORM_HEX),
	NAMED("futex futex_time32", "op", futex_operations),
	NAMED("futex futex_time32", "val3", futex_bitsets),
	NAMED("getrandom", "flags", random_flags),

	NAMED("clock_gettime clock_getres clock_nanosleep", "which_clock",
	      clocks),
	NAMED("clock_settime clock_adjtime timer_create", "which_clock",
	      clocks),
	NAMED("clock_gettime32 clock_nanosleep_time32", "which_clock", clocks),
	NAMED("timerfd_create", "clockid", clocks),
	NAMED("clock_nanosleep clock_nanosleep_time32", "flags", timer_flags),
	NAMED("timer_settime", "flags", timer_flags),
	NAMED("getitimer setitimer", "which", interval_timers),

	NAMED("socket socketpair", "family", families),
	NAMED("socket socketpair", "type", socket_types),
	WHEN("socket", "protocol", inet_protocols, "family", AF_INET),
	WHEN("socket", "protocol", inet_protocols, "family", AF_INET6),
	WHEN("socket", "protocol", netlink_protocols, "family", AF_NETLINK),
	NAMED("accept4", "flags", socket_types),
	NAMED("sendto sendmsg sendmmsg", "flags", message_flags),
	NAMED("recvfrom recvmsg recvmmsg", "flags", message_flags),
	NAMED("shutdown", "how", shutdowns),
	NAMED("getsockopt setsockopt", "level", socket_levels),
	WHEN("getsockopt setsockopt", "optname", socket_options, "level",
	     SOL_SOCKET),
	WHEN("getsockopt setsockopt", "optname", tcp_options, "level", SOL_TCP),
	WHEN("getsockopt setsockopt", "optname", udp_options, "level", SOL_UDP),
	WHEN("getsockopt setsockopt", "optname", ip_options, "level", SOL_IP),
	WHEN("getsockopt setsockopt", "optname", ipv6_options, "level",
	     SOL_IPV6),
	WHEN("getsockopt setsockopt", "optname", netlink_options, "level",
	     SOL_NETLINK),
	NAMED("socketcall", "call", socket_calls),
	{ 0 },
};
/* clang-format on */

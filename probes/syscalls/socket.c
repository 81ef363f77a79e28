// SPDX-License-Identifier: GPL-2.0-only
/* Reads a socket's addresses, with no lock, as /proc/net/tcp does. */
#include <net/af_unix.h>
#include <net/inet_sock.h>
#include <net/sock.h>

#include "socket.h"

#define MAX_PROTOCOL 31

struct numbers {
	u32 inode, peer_inode;
	u16 family, port, peer_port;
} __packed;

static __always_inline void *put_bytes(void *to, const void *bytes, u16 size)
{
	*(u16 *)to = size;
	memcpy(to + sizeof(u16), bytes, size);
	return to + sizeof(u16) + size;
}

static void *put_unix_name(void *to, struct sock *sk)
{
	const struct unix_address *address = NULL;
	size_t size;

	if (sk) {
		/* Pairs with the release by which bind() publishes it. */
		address = smp_load_acquire(&unix_sk(sk)->addr);
	}
	if (!address)
		return put_bytes(to, "", 0);
	size = address->len - offsetof(struct sockaddr_un, sun_path);
	return put_bytes(to, address->name->sun_path,
			 min_t(size_t, size, UNIX_PATH_MAX));
}

/* A datagram socket's peer can be freed meanwhile, so this must not fault. */
static u32 inode_of(const struct sock *peer)
{
	struct socket *socket;
	u32 inode;

	if (!peer ||
	    copy_from_kernel_nofault(&socket, &peer->sk_socket,
				     sizeof(void *)) ||
	    !socket ||
	    copy_from_kernel_nofault(&inode, &SOCK_INODE(socket)->i_ino,
				     sizeof(inode)))
		return 0;
	return inode;
}

/* A connection holds its peer, and never changes it. */
static noinline void *put_unix(void *to, struct numbers *numbers,
			       struct sock *sk)
{
	struct sock *peer = READ_ONCE(unix_sk(sk)->peer);

	numbers->peer_inode = inode_of(peer);
	return put_unix_name(put_unix_name(to, sk),
			     sk->sk_type == SOCK_DGRAM ? NULL : peer);
}

static void put_ports(struct numbers *numbers, const struct sock *sk)
{
	numbers->port = READ_ONCE(sk->sk_num);
	numbers->peer_port = ntohs(READ_ONCE(sk->sk_dport));
}

static void *put_ends(void *to, struct numbers *numbers, struct sock *sk)
{
	switch (numbers->family) {
	case AF_INET:
		put_ports(numbers, sk);
		to = put_bytes(to, &sk->sk_rcv_saddr, sizeof(struct in_addr));
		return put_bytes(to, &sk->sk_daddr, sizeof(struct in_addr));
#if IS_ENABLED(CONFIG_IPV6)
	case AF_INET6:
		put_ports(numbers, sk);
		to = put_bytes(to, &sk->sk_v6_rcv_saddr,
			       sizeof(struct in6_addr));
		return put_bytes(to, &sk->sk_v6_daddr, sizeof(struct in6_addr));
#endif
	case AF_UNIX:
		return put_unix(to, numbers, sk);
	default:
		return put_bytes(put_bytes(to, "", 0), "", 0);
	}
}

/* A socket's file is named after its protocol, for good. */
static void *put_protocol(char *to, const struct qstr *name)
{
	size_t length = min_t(size_t, name->len, MAX_PROTOCOL);

	/* No dentry has less room than this for its name. */
	BUILD_BUG_ON(DNAME_INLINE_LEN <= MAX_PROTOCOL);
	memcpy(to, name->name, MAX_PROTOCOL + 1);
	to[length] = '\0';
	return to + length + 1;
}

void *tm_socket_copy(void *to, const struct file *file)
{
	struct inode *inode = file_inode(file);
	struct sock *sk = SOCKET_I(inode)->sk;
	struct numbers *numbers = to;

	*numbers = (struct numbers){ .inode = inode->i_ino,
				     .family = sk ? sk->sk_family : AF_UNSPEC };
	to = put_ends(numbers + 1, numbers, sk);
	return put_protocol(to, &file->f_path.dentry->d_name);
}

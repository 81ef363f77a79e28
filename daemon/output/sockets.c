// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each network namespace lists its own sockets: those of the Internet in /proc,
 * and local ones through sock_diag, which alone tells their peers.
 */
#include <fcntl.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "output/files.h"
#include "output/sockets.h"

struct sockets {
	GHashTable *facts; /* by inode */
	GHashTable *lists; /* "NAMESPACE LIST" for those that have been read */
	unsigned int limit;
};

struct sockets *sockets_new(unsigned int limit)
{
	struct sockets *sockets = g_new(struct sockets, 1);

	sockets->limit = limit;
	sockets->facts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	sockets->lists =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return sockets;
}

void sockets_free(struct sockets *sockets)
{
	g_hash_table_destroy(sockets->facts);
	g_hash_table_destroy(sockets->lists);
	g_free(sockets);
}

static bool is_full(const struct sockets *sockets)
{
	return g_hash_table_size(sockets->facts) >= sockets->limit;
}

static struct socket_facts *add(struct sockets *sockets, uint32_t inode,
				uint16_t family)
{
	struct socket_facts *facts = g_new0(struct socket_facts, 1);

	facts->family = family;
	g_hash_table_insert(sockets->facts, GUINT_TO_POINTER(inode), facts);
	return facts;
}

/* "0100007F:1388", whose address is words in the machine's byte order */
static struct socket_end parse_end(const char *text)
{
	struct socket_end end = {};

	for (; strcspn(text, ":") >= 8 && end.size < 16; text += 8) {
		g_autofree char *digits = g_strndup(text, 8);
		uint32_t word = strtoul(digits, NULL, 16);

		memcpy(end.address + end.size, &word, sizeof(word));
		end.size += sizeof(word);
	}
	if (*text == ':')
		end.port = strtoul(text + 1, NULL, 16);
	return end;
}

static void read_inet(struct sockets *sockets, int pid, const char *list)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/net/%s", pid, list);
	char line[512], local[48], peer[48], inode[24];
	FILE *file = fopen(path, "re");

	if (!file)
		return;
	while (!is_full(sockets) && fgets(line, sizeof(line), file)) {
		struct socket_facts *facts;

		if (sscanf(line, "%*s %47s %47s %*s %*s %*s %*s %*s %*s %23s",
			   local, peer, inode) != 3)
			continue;
		facts = add(sockets, strtoul(inode, NULL, 10),
			    strchr(list, '6') ? AF_INET6 : AF_INET);
		facts->local = parse_end(local);
		facts->peer = parse_end(peer);
	}
	fclose(file);
}

static void add_unix(struct sockets *sockets, const struct nlmsghdr *header)
{
	const struct unix_diag_msg *message = NLMSG_DATA(header);
	struct socket_facts *facts = add(sockets, message->udiag_ino, AF_UNIX);
	int left = (int)(header->nlmsg_len - NLMSG_LENGTH(sizeof(*message)));

	for (const struct rtattr *at = (const void *)(message + 1);
	     RTA_OK(at, left); at = RTA_NEXT(at, left)) {
		size_t size = RTA_PAYLOAD(at);

		if (at->rta_type == UNIX_DIAG_PEER && size == sizeof(uint32_t))
			memcpy(&facts->peer_inode, RTA_DATA(at), size);
		if (at->rta_type != UNIX_DIAG_NAME)
			continue;
		facts->local.size = MIN(size, sizeof(facts->local.address));
		memcpy(facts->local.address, RTA_DATA(at), facts->local.size);
	}
}

/* A thread of its own enters the namespace, so that none has to find its way back. */
static void *open_diag(void *namespace)
{
	int fd = -1;

	if (!setns(GPOINTER_TO_INT(namespace), CLONE_NEWNET))
		fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC,
			    NETLINK_SOCK_DIAG);
	return GINT_TO_POINTER(fd);
}

static void read_unix(struct sockets *sockets, int namespace)
{
	const struct {
		struct nlmsghdr header;
		struct unix_diag_req body;
	} request = {
		{ .nlmsg_len = sizeof(request),
		  .nlmsg_type = SOCK_DIAG_BY_FAMILY,
		  .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP },
		{ .sdiag_family = AF_UNIX,
		  .udiag_states = ~0U,
		  .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER },
	};
	GThread *thread = g_thread_try_new("tracectld", open_diag,
					   GINT_TO_POINTER(namespace), NULL);
	auto_fd fd = thread ? GPOINTER_TO_INT(g_thread_join(thread)) : -1;
	const size_t room = 32 << 10;
	g_autofree void *buffer = g_malloc(room);
	int left;

	if (fd < 0 || send(fd, &request, sizeof(request), 0) < 0)
		return;
	while ((left = (int)recv(fd, buffer, room, 0)) > 0) {
		for (const struct nlmsghdr *at = buffer;
		     NLMSG_OK(at, (unsigned int)MAX(left, 0));
		     at = NLMSG_NEXT(at, left)) {
			if (at->nlmsg_type != SOCK_DIAG_BY_FAMILY ||
			    is_full(sockets))
				return;
			add_unix(sockets, at);
		}
	}
}

static const char *list_of(const char *protocol)
{
	static const char *const lists[][2] = {
		{ "TCP", "tcp" },    { "TCPv6", "tcp6" }, { "UDP", "udp" },
		{ "UDPv6", "udp6" }, { "RAW", "raw" },	  { "RAWv6", "raw6" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		if (!strcmp(protocol, lists[i][0]))
			return lists[i][1];
	return g_str_has_prefix(protocol, "UNIX") ? "unix" : NULL;
}

static void read_list(struct sockets *sockets, int pid, const char *list)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/ns/net", pid);
	auto_fd namespace = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status = {};

	fstat(namespace, &status);
	if (!g_hash_table_add(
		    sockets->lists,
		    g_strdup_printf("%ju %s", (uintmax_t)status.st_ino, list)))
		return;
	if (!strcmp(list, "unix"))
		read_unix(sockets, namespace);
	else
		read_inet(sockets, pid, list);
}

static const struct socket_facts *look_up(struct sockets *sockets,
					  uint32_t inode)
{
	return inode ? g_hash_table_lookup(sockets->facts,
					   GUINT_TO_POINTER(inode)) :
		       NULL;
}

bool sockets_find(struct sockets *sockets, int pid, const char *protocol,
		  uint32_t inode, struct socket_facts *facts)
{
	const char *list = list_of(protocol);
	const struct socket_facts *found, *peer;

	*facts = (struct socket_facts){};
	if (!list)
		return true;
	if (!look_up(sockets, inode))
		read_list(sockets, pid, list);
	found = look_up(sockets, inode);
	if (found)
		*facts = *found;
	else if (!strcmp(list, "unix"))
		facts->family = AF_UNIX;
	peer = look_up(sockets, facts->peer_inode);
	if (peer)
		facts->peer = peer->local;
	return !is_full(sockets) || (found && (peer || !facts->peer_inode));
}

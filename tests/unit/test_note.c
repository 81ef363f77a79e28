// SPDX-License-Identifier: GPL-2.0-only
/* A daemon reads the notes that earlier releases left in the kernel. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "daemon/output/folder.h"
#include "daemon/session/note.h"

static const char version_1[] =
	"{\"version\":1,\"location\":\"/tmp/t\","
	"\"description\":{\"name\":\"t\",\"output\":\"/tmp/t\",\"channels\":[]},"
	"\"owner\":{\"pid\":7,\"groups\":[900],\"uid\":1001,\"gid\":1002},"
	"\"tied\":1,\"client_birth\":8,\"made_folders\":1,\"memory\":16384,"
	"\"bytes\":9,\"chunks\":2,\"snapshots\":0,\"dumps\":0,\"skipped_dumps\":0,"
	"\"chunked\":1,\"finished\":\"20260101-000000-chunk-000002\","
	"\"anchor_time\":10,\"anchor_wall\":1767225600000000001,\"settled\":11,"
	"\"bases\":{\"0.1\":5000000000}}";

static void version_1_is_read(void **state)
{
	g_autoptr(json_object) note = note_parse(version_1, strlen(version_1));
	static struct session session;

	(void)state;
	assert_non_null(note);
	identity_load(&session.owner, tm_object_get(note, "owner"));
	note_restore(&session, note);
	assert_int_equal(session.owner.uid, 1001);
	assert_int_equal(session.owner.gid, 1002);
	assert_int_equal(session.owner.groups[0], 900);
	assert_true(session.tied && session.drain.chunked);
	assert_ptr_equal(writer_choose_output(tm_object_text(note, "location")),
			 &folder_ops);
	assert_int_equal(session.memory, 16384);
	assert_int_equal(session.chunks, 2);
	assert_string_equal(session.drain.finished,
			    "20260101-000000-chunk-000002");
	assert_int_equal(session.drain.anchor.wall, 1767225600000000001);
	assert_int_equal(note_base(&session, &(struct ring){ .cpu = 1 }),
			 5000000000);
	assert_int_equal(note_base(&session, &(struct ring){ .cpu = 0 }), 0);
}

static void other_notes_are_not_ours(void **state)
{
	static const char *const texts[] = { "{\"version\":2}", "[1]", "text" };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		assert_null(note_parse(texts[i], strlen(texts[i])));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(version_1_is_read),
		cmocka_unit_test(other_notes_are_not_ours),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

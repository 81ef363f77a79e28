// SPDX-License-Identifier: GPL-2.0-only
/* What the arguments of some well-known probes mean, which no note says. */
#include <fnmatch.h>
#include <string.h>

#include "search.h"

#define BLOCK "fork+block+tablespace+database+relation"
#define PYTHON_PLACE "filename:str+function:str+line"

/* The first that matches applies. */
static const struct {
	const char *provider, *name, *typings;
} known[] = {
	{ "python", "function__@(entry|return)", PYTHON_PLACE },
	{ "python", "line", PYTHON_PLACE },
	{ "python", "gc__start", "generation" },
	{ "python", "gc__done", "collected" },
	{ "python", "import__find__load__start", "module:str" },
	{ "python", "import__find__load__done", "module:str+found" },
	{ "python", "audit", "event:str+arguments:x64" },

	{ "postgresql", "transaction__*", "local_xid" },
	{ "postgresql", "query__*", "query:str" },
	{ "postgresql", "statement__status", "status:str" },
	{ "postgresql", "lwlock__release", "tranche:str" },
	{ "postgresql", "lwlock__*", "tranche:str+mode" },
	{ "postgresql", "lock__wait__*",
	  "field1+field2+field3+field4+tag_type+mode" },
	{ "postgresql", "checkpoint__start", "flags:x32" },
	{ "postgresql", "checkpoint__done",
	  "written+buffers+wal_added+wal_removed+wal_recycled" },
	{ "postgresql", "buffer__checkpoint__start", "flags:x32" },
	{ "postgresql", "@(clog|subtrans|multixact)__checkpoint__*", "normal" },
	{ "postgresql", "buffer__sync__start", "buffers+dirty" },
	{ "postgresql", "buffer__sync__written", "buffer" },
	{ "postgresql", "buffer__sync__done", "buffers+written+dirty" },
	{ "postgresql", "buffer__@(flush|write__dirty)__*", BLOCK },
	{ "postgresql", "smgr__md__*__start", BLOCK "+backend" },
	{ "postgresql", "smgr__md__*__done", BLOCK "+backend+bytes+requested" },
	{ "postgresql", "buffer__read__start", BLOCK "+backend+extend" },
	{ "postgresql", "buffer__read__done", BLOCK "+backend+extend+found" },
	{ "postgresql", "wal__insert", "resource_manager+flags:x8" },
	{ "postgresql", "sort__start",
	  "kind+unique+keys+work_mem_kb+random_access+parallel" },
	{ "postgresql", "sort__done", "external+used" },
};

const char *known_typings(const char *provider, const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
		if (!strcmp(provider, known[i].provider) &&
		    !fnmatch(known[i].name, name, FNM_EXTMATCH))
			return known[i].typings;
	return NULL;
}

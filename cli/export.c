// SPDX-License-Identifier: GPL-2.0-only
/*
 * tracectl export: converts a trace for another tool.
 */
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "export/copy.h"
#include "export/cut.h"
#include "export/perfetto.h"
#include "export/tracecompass.h"
#include "reading.h"
#include "sql/parquet.h"
#include "sql/store.h"

struct format {
	const char *name;
	const char *example; /* of an output's name */
	const char *advice;
	bool folder;
	int (*write)(struct tmr_reader *reader, struct selection *selection,
		     struct draft *draft, struct tm_error *error); /* or NULL */
};

static struct {
	char *format, *output;
	int compress;
} given;

static int ctf_write(struct tmr_reader *reader, struct selection *selection,
		     struct draft *draft, struct tm_error *error)
{
	if (selection_is_by_host())
		return copy_write(reader, draft, given.compress, error);
	return cut_write(reader, selection, draft, given.compress, error);
}

static const struct format formats[] = {
	{ "perfetto", "trace.pftrace", "open it at https://ui.perfetto.dev",
	  false, perfetto_write },
	{ "tracecompass", "trace.ctf", "import that folder in Trace Compass",
	  true, tracecompass_write },
	{ "ctf", "copy", "read it like any trace", true, ctf_write },
	{ "sqlite", "trace.db", "ask it with 'tracectl query' or sqlite3",
	  false, sqlite_write },
	/* It adds to its folder, and so takes no draft. */
	{ "parquet", "tables", NULL, true, NULL },
};

static const struct poptOption options[] = {
	{ "format", 0, POPT_ARG_STRING, &given.format, 0,
	  "perfetto (the default), tracecompass, ctf, sqlite or parquet",
	  "FORMAT" },
	{ "compress", 0, POPT_ARG_NONE, &given.compress, 0,
	  "write the format ctf, compressed with zstd", NULL },
	{ "output", 'o', POPT_ARG_STRING, &given.output, 0,
	  "the file or folder to write, or - for stdout", "PATH" },
	SELECTION_OPTIONS,
	POPT_TABLEEND
};

static const struct format *find_format(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!name || !strcasecmp(name, formats[i].name))
			return &formats[i];
	exit(cli_usage(
		"there is no format '%s'; use --format perfetto, tracecompass, ctf, sqlite or parquet",
		name));
}

static int export(const struct format *format, struct tmr_reader *reader,
		  struct selection *selection)
{
	int status = EXIT_SUCCESS;
	struct tm_error error;
	struct draft draft;

	if (!format->write)
		return parquet_add(reader, selection, given.output);
	if (format->folder ? draft_begin_folder(&draft, given.output) :
			     draft_begin_file(&draft, given.output))
		return EXIT_FAILURE;
	if (format->write(reader, selection, &draft, &error))
		status = cli_error("the export ends early, because %s",
				   error.message);
	if (draft_finish(&draft))
		return EXIT_FAILURE;
	/* A copy looks at no event. */
	if (!status && (format->write != ctf_write || !selection_is_by_host()))
		selection_explain(selection);
	if (strcmp(given.output, "-") != 0)
		cli_say("wrote %s; %s", given.output, format->advice);
	return status;
}

int cmd_export(int argc, const char **argv)
{
	const char *dir = cli_parse(argc, argv, options, 0, 1)[0];
	const struct format *format =
		find_format(given.format	   ?:
				    given.compress ? "ctf" :
						     NULL);
	bool tables = !format->write || format->write == sqlite_write;
	struct selection *selection;
	struct tmr_reader *reader;
	int status;

	if (given.compress && format->write != ctf_write)
		return cli_usage(
			"--compress goes with --format ctf; drop one of them");
	if (!given.output ||
	    (!strcmp(given.output, "-") &&
	     (format->folder || tables || isatty(STDOUT_FILENO))))
		return cli_usage("name the %s to write: -o %s",
				 format->folder ? "folder" : "file",
				 format->example);
	selection = selection_new(tables || format->write == ctf_write, false);
	reader = reading_open(dir, selection);
	status = reader ? export(format, reader, selection) : EXIT_FAILURE;
	tmr_reader_close(reader);
	selection_free(selection);
	return status;
}

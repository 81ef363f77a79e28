// SPDX-License-Identifier: GPL-2.0-only
/*
 * The members that every row with durations has.
 */
#include "report/rows.h"

void put_times(json_object *row, const struct histogram *times)
{
	json_object *bars;

	put_int(row, "count", times->count);
	put_int(row, "total_ns", times->total_ns);
	if (times->count) {
		put_int(row, "min_ns", times->min_ns);
		put_int(row, "p50_ns", histogram_percentile(times, 50));
		put_int(row, "p90_ns", histogram_percentile(times, 90));
		put_int(row, "p99_ns", histogram_percentile(times, 99));
		put_int(row, "max_ns", times->max_ns);
	}
	bars = put_array(row, "histogram");
	for (int octave = 0; times->count && octave < HISTOGRAM_OCTAVES;
	     octave++) {
		int64_t from_ns, to_ns;
		int64_t count =
			histogram_octave(times, octave, &from_ns, &to_ns);
		json_object *bar;

		if (to_ns <= times->min_ns || from_ns > times->max_ns)
			continue;
		bar = add_row(bars);
		put_int(bar, "from_ns", from_ns);
		put_int(bar, "to_ns", to_ns);
		put_int(bar, "count", count);
	}
}

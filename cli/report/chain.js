// SPDX-License-Identifier: GPL-2.0-only
// The chain of causes behind a slow call or wake-up: as rows of the timeline, and in words.

const MAX_CHAIN_ROWS = 10;

// A row for each step, whose slices are the stretches of time that it explains
function chainRows(slices, host, { steps }) {
	const rows = [];
	for (const step of steps.slice(0, MAX_CHAIN_ROWS)) {
		const label = slices.labelOf(formatName(step.name));
		const flat = [];
		for (let i = 0; i < step.stretches.length; i += 2)
			flat.push(step.stretches[i], step.stretches[i + 1], step.stretches[i + 1], 1, label, step.tid);
		rows.push({
			host, step, track: "chain", name: formatName(step.name), pinned: true, slices: flat,
			color: `chain-${step.state}`, above: rows[step.above], title: rows.length ? undefined : "why",
		});
	}
	return rows;
}

function chainList(steps, index) {
	const below = steps.flatMap((step, i) => (i && step.above === index ? [chainList(steps, i)] : []));
	const { text, place } = steps[index];
	return element("li", {}, formatName(text),
		...(place ? [" ", element("code", { className: "hint" }, formatName(place))] : []),
		...(below.length ? [element("ul", {}, ...below)] : []));
}

function chainText(incident) {
	if (!incident?.tid) return [];
	const { why, tid, offset_ns: fromNs, duration_ns: ns } = incident;
	if (!why)
		return [element("p", { className: "hint" }, "This wait is too long for the page to explain. Run ",
			element("code", {}, `tracectl why --tid ${tid} --at ${((fromNs + ns / 2) / 1e9).toFixed(9)}`), ".")];
	return [element("ul", {}, chainList(why.steps, 0)),
		...why.notes.map((note, i) => element("p", { className: i ? "hint" : "" }, formatName(note)))];
}

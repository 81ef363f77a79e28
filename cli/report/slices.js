// SPDX-License-Identifier: GPL-2.0-only
// Finds slices in the rows that timeline.c wrote, and says what each one is.

// A row's slices are one flat array in the order of their ends, of these numbers for
// each. COUNT is how many were merged into it; it is 0 for a part of a longer call.
const [BEGIN, LENGTH, BUSY, COUNT, LABEL, TID, STRIDE] = [0, 1, 2, 3, 4, 5, 6];
// Interrupts nest, so a slice may begin before this many that end before it.
const MAX_NESTED = 64;
const TRACKS = {
	tasks: { height: 26, name: "tasks", many: "turns on the CPU" },
	syscalls: { height: 13, name: "system calls", many: "calls or parts of calls" },
	interrupts: { height: 13, name: "interrupts", many: "interrupts" },
	markers: { height: 13, name: "markers", many: "markers", instant: true },
	spans: { height: 16, name: "spans", many: "spans" },
	losses: { height: 13, name: "lost events", many: "losses", instant: true },
	chain: { height: 15 },
};

class Slices {
	constructor({ rows, labels, calls }) {
		this.rows = rows.sort((a, b) => a.host - b.host || a.cpu - b.cpu);
		this.labels = labels.map(formatName);
		// Those that are not one slice, by host and tid
		this.calls = new Map();
		for (const [host, tid, label, begin, length, begun, end] of calls) {
			const key = `${host} ${tid}`;
			if (!this.calls.has(key)) this.calls.set(key, []);
			this.calls.get(key).push({ label, begin, length, begun, end });
		}
	}

	// The index of the first slice that ends at or after ns
	static firstAfter({ slices }, ns) {
		let [low, high] = [0, slices.length / STRIDE];
		while (low < high) {
			const middle = (low + high) >> 1;
			if (slices[middle * STRIDE + BEGIN] + slices[middle * STRIDE + LENGTH] < ns)
				low = middle + 1;
			else high = middle;
		}
		return low * STRIDE;
	}

	// The indexes of the slices that reach into a span of time
	static *within(row, fromNs, toNs) {
		let beyond = 0;
		for (let at = Slices.firstAfter(row, fromNs); at < row.slices.length; at += STRIDE) {
			if (row.slices[at + BEGIN] <= toNs) yield at;
			else if (++beyond > MAX_NESTED) return;
		}
	}

	// As much of a row's one name as the gutter has room for
	spanName({ slices }) {
		if (slices.some((label, i) => i % STRIDE === LABEL && label !== slices[LABEL])) return "others";
		return this.labels[slices[LABEL]].replace(/^.*:/, "").slice(0, 15);
	}

	// The index of a label, which is added if need be
	labelOf(text) {
		const known = this.labels.lastIndexOf(text);
		return known < 0 ? this.labels.push(text) - 1 : known;
	}

	callsOf(host, tid) {
		return this.calls.get(`${host} ${tid}`) ?? [];
	}

	// One task's turns on all CPUs, and its calls from entry to exit
	rowsOf(host, tid) {
		const own = (track) => this.rows.filter((row) => row.host === host && row.track === track)
			.flatMap(({ slices }) => {
				const found = [];
				for (let at = 0; at < slices.length; at += STRIDE)
					if (slices[at + TID] === tid && slices[at + COUNT])
						found.push(slices.slice(at, at + STRIDE));
				return found;
			});
		const row = (track, name, slices) => ({
			host, track, name, pinned: true,
			slices: slices.sort((a, b) => a[BEGIN] + a[LENGTH] - b[BEGIN] - b[LENGTH]).flat(),
		});
		const whole = this.callsOf(host, tid).map(({ begin, length, label }) => [begin, length, length, 0, label, tid]);
		return [
			row("spans", "spans", own("spans")),
			row("tasks", "on a CPU", own("tasks")),
			row("syscalls", "whole calls", [...own("syscalls"), ...whole]),
		].filter(({ slices }) => slices.length);
	}

	// The names of those who had a CPU in a span of time, the busiest first
	occupants(host, cpu, fromNs, toNs) {
		const row = this.rows.find((row) => row.host === host && row.cpu === cpu && row.track === "tasks");
		const times = new Map();
		for (const at of row ? Slices.within(row, fromNs, toNs) : []) {
			const [begin, length, , , label, tid] = row.slices.slice(at, at + STRIDE);
			const name = `${this.labels[label]} ${tid}`;
			const ns = Math.min(begin + length, toNs) - Math.max(begin, fromNs);
			if (ns > 0) times.set(name, (times.get(name) ?? 0) + ns);
		}
		return [...times.keys()].sort((a, b) => times.get(b) - times.get(a));
	}

	describePart(row, [begin, length, , , label, tid]) {
		const part = `${formatTime(length)} of it here, at ${formatOffset(begin)}`;
		const call = this.callsOf(row.host, tid).find((call) =>
			call.label === label && call.begin <= begin && call.begin + call.length >= begin + length);
		if (!call) return ["part of a longer call", part];
		const whole = call.begun && call.end === "returned";
		return [
			`${whole ? "" : "at least "}${formatTime(call.length)} at ${formatOffset(call.begin)}`,
			...(call.begun ? [] : ["its entry is not in the trace"]),
			...(call.end === "never" ? ["it never returned in the reported time"] : []),
			...(call.end === "unknown" ? ["its exit is not in the trace"] : []),
			...(length < call.length ? [part] : []),
		];
	}

	// The lines of a tooltip
	describe(row, slice) {
		const [begin, length, busy, count, label, tid] = slice;
		const name = this.labels[label] + (tid ? ` (tid ${tid})` : "");
		const { many, instant } = TRACKS[row.track];
		if (row.step) return [formatName(row.step.text), `${formatTime(length)} of it here, at ${formatOffset(begin)}`];
		if (count > 1)
			return [
				`${formatCount(count)} ${many}, merged`,
				`${instant ? "" : `${formatTime(busy)} in all, `}within ${formatTime(length)} from ${formatOffset(begin)}`,
				`among them ${name}`,
			];
		if (!count) return [name, ...this.describePart(row, slice)];
		if (row.track === "losses")
			return [`events lost from ${name}`, `within ${formatTime(length)} from ${formatOffset(begin)}`];
		return [name, `${length ? `${formatTime(length)} ` : ""}at ${formatOffset(begin)}`];
	}
}

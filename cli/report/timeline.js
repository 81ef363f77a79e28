// SPDX-License-Identifier: GPL-2.0-only
// The timeline's view, which the reader zooms, pans and scrolls, and the task that it follows.
//
// The canvas is only as tall as what is in view, and sticks to the top of a box whose
// filler gives it a scroll bar. The followed task's rows are pinned to its foot.

const NARROWEST_NS = 200;
const MAX_HEIGHT = 560;

// Gives each row its place from top on, and returns where they end.
function stack(rows, top) {
	for (const row of rows) {
		row.top = top + (row.title ? 9 : 2);
		row.height = TRACKS[row.track].height;
		top = row.top + row.height;
	}
	return top + 4;
}

class Timeline {
	// onFollow hears of each change to followed, whatever caused it.
	constructor(canvas, report, onFollow) {
		const { hosts } = report;
		Object.assign(this, { canvas, box: canvas.parentElement, hosts, onFollow, pinned: [] });
		this.slices = new Slices(report.timeline);
		this.rows = this.slices.rows;
		this.rows.forEach((row, i) => {
			const above = this.rows[i - 1];
			if (row.track === "spans") row.name = this.slices.spanName(row);
			if (above?.host !== row.host || above.cpu !== row.cpu)
				row.title = this.hostPrefix(row.host) + (row.track === "spans" ? "Spans" : `CPU ${row.cpu}`);
		});
		this.rowsHeight = stack(this.rows, AXIS);
		// After report --begin, times still count from the trace's first event.
		this.firstNs = hosts.length ? Math.max(0, Math.min(...hosts.map((host) => host.begin_ns)) - report.begin_ns) : 0;
		this.wholeNs = Math.max(report.duration_ns - this.firstNs, NARROWEST_NS);
		this.listen();
		this.resize();
		this.showAll();
	}

	hostPrefix(host) {
		return this.hosts.length > 1 ? `${formatName(this.hosts[host].name)} ` : "";
	}

	resize() {
		const pinnedHeight = this.pinned.length ? stack(this.pinned, 0) : 0;
		const whole = this.rowsHeight + pinnedHeight;
		const height = Math.min(whole, MAX_HEIGHT);
		this.pinnedTop = height - pinnedHeight;
		this.box.style.height = this.canvas.style.height = `${height}px`;
		this.canvas.nextElementSibling.style.height = `${whole - height}px`;
	}

	topOf(row) {
		return row.top + (row.pinned ? this.pinnedTop : -this.box.scrollTop);
	}

	get plotWidth() {
		return Math.max(1, this.canvas.clientWidth - GUTTER);
	}

	x(ns) {
		return GUTTER + ((ns - this.beginNs) / this.spanNs) * this.plotWidth;
	}

	ns(x) {
		return this.beginNs + ((x - GUTTER) / this.plotWidth) * this.spanNs;
	}

	show(beginNs, spanNs) {
		this.spanNs = Math.min(Math.max(spanNs, NARROWEST_NS), this.wholeNs);
		this.beginNs = Math.min(Math.max(beginNs, this.firstNs), this.firstNs + this.wholeNs - this.spanNs);
		document.getElementById("range").value =
			`${formatTime(this.spanNs)} from ${formatOffset(this.beginNs, this.spanNs / 100)}`;
		this.frame ??= requestAnimationFrame(() => {
			this.frame = undefined;
			new Painter(this).paint();
		});
	}

	showAll() {
		this.show(this.firstNs, this.wholeNs);
	}

	redraw() {
		this.show(this.beginNs, this.spanNs);
	}

	zoom(factor, aboutNs = this.beginNs + this.spanNs / 2) {
		factor = Math.max(factor, NARROWEST_NS / this.spanNs);
		this.show(aboutNs - (aboutNs - this.beginNs) * factor, this.spanNs * factor);
	}

	isFollowed(host, tid) {
		return this.followed?.host === host && this.followed.tid === tid;
	}

	// An incident is explained by the other tasks, so they stay as they are.
	isDimmed(host, tid) {
		return this.followed && !this.followed.incident && tid && !this.isFollowed(host, tid);
	}

	setFollowed(followed) {
		const { host, tid, incident } = followed ?? {};
		this.followed = followed;
		this.band = incident && [incident.offset_ns, incident.offset_ns + incident.duration_ns];
		this.pinned = tid ? this.slices.rowsOf(host, tid) : [];
		if (this.pinned.length) this.pinned[0].title = `${this.hostPrefix(host)}tid ${tid}`;
		if (incident?.why) this.pinned.push(...chainRows(this.slices, host, incident.why));
		this.resize();
		this.redraw();
		this.onFollow(followed);
	}

	// Dims all other tasks; the same task again, or none, undoes that.
	follow(host, tid) {
		const again = this.isFollowed(host, tid) && !this.followed.incident;
		this.setFollowed(tid && !again ? { host, tid } : undefined);
	}

	// Goes to a case of the report's: a wake-up, or a call.
	reveal(host, incident, caption) {
		const row = this.rows.find((row) => row.host === host && row.cpu === incident.cpu);
		this.setFollowed({ host, tid: incident.tid, incident, caption });
		this.show(incident.offset_ns - incident.duration_ns, 3 * incident.duration_ns);
		if (row) this.box.scrollTop = row.top - this.pinnedTop / 3;
		this.box.closest("section").scrollIntoView({ block: "nearest" });
	}

	// The slice under the pointer, or else one within a few pixels of it
	find({ offsetX: x, offsetY: y }) {
		const rows = y < AXIS || x < GUTTER ? [] : y < this.pinnedTop ? this.rows : this.pinned;
		const row = rows.find((row) => y >= this.topOf(row) && y < this.topOf(row) + row.height);
		for (const slack of row ? [0, 3] : [])
			for (const at of Slices.within(row, this.ns(x - slack), this.ns(x + slack)))
				return { row, slice: row.slices.slice(at, at + STRIDE) };
		return undefined;
	}

	describe(event) {
		const tooltip = document.getElementById("tooltip");
		const found = this.find(event);
		tooltip.hidden = !found;
		if (!found) return;
		tooltip.textContent = this.slices.describe(found.row, found.slice).join("\n");
		tooltip.style.left = `${Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 20)}px`;
		tooltip.style.top = `${Math.min(event.clientY + 16, innerHeight - tooltip.offsetHeight - 4)}px`;
	}

	drag(event) {
		const { press } = this;
		press.moved ||= Math.abs(event.offsetX - press.x) > 3;
		if (press.selects) this.band = [press.ns, this.ns(event.offsetX)].sort((a, b) => a - b);
		const shiftNs = press.selects ? 0 : press.ns - this.ns(event.offsetX);
		this.show(this.beginNs + shiftNs, this.spanNs);
	}

	release(event) {
		const { press, band } = this;
		const found = this.find(event);
		this.press = undefined;
		if (!press || (press.moved && !press.selects)) return;
		this.band = undefined;
		if (press.moved) this.show(band[0], band[1] - band[0]);
		else this.follow(found?.row.host, found?.slice[TID]);
	}

	listen() {
		const { canvas, box } = this;
		const pan = (share) => this.show(this.beginNs + share * this.spanNs, this.spanNs);
		const keys = {
			"+": () => this.zoom(0.5),
			"=": () => this.zoom(0.5),
			"-": () => this.zoom(2),
			0: () => this.showAll(),
			ArrowLeft: () => pan(-0.2),
			ArrowRight: () => pan(0.2),
			ArrowUp: () => (box.scrollTop -= 80),
			ArrowDown: () => (box.scrollTop += 80),
			Escape: () => this.follow(),
		};
		for (const [id, key] of [["zoom-in", "+"], ["zoom-out", "-"], ["zoom-all", "0"], ["unfollow", "Escape"]])
			document.getElementById(id).onclick = keys[key];
		canvas.onkeydown = (event) => {
			if (event.ctrlKey || event.altKey || event.metaKey || !keys[event.key]) return;
			event.preventDefault();
			keys[event.key]();
		};
		canvas.onpointerdown = (event) => {
			canvas.setPointerCapture(event.pointerId);
			this.press = { x: event.offsetX, ns: this.ns(event.offsetX), selects: event.shiftKey };
		};
		canvas.onpointermove = (event) => (this.press ? this.drag(event) : this.describe(event));
		canvas.onpointerup = (event) => this.release(event);
		canvas.onpointercancel = () => (this.press = undefined);
		canvas.onpointerleave = () => (document.getElementById("tooltip").hidden = true);
		canvas.ondblclick = (event) => this.zoom(0.25, this.ns(event.offsetX));
		canvas.addEventListener("wheel", (event) => {
			// A plain wheel scrolls through the CPUs, and then the page.
			if (event.ctrlKey || event.metaKey)
				this.zoom(Math.exp(Math.max(-50, Math.min(50, event.deltaY)) / 100), this.ns(event.offsetX));
			else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX / this.plotWidth);
			else return;
			event.preventDefault();
		}, { passive: false });
		box.onscroll = () => this.redraw();
		new ResizeObserver(() => this.redraw()).observe(canvas);
		matchMedia("(prefers-color-scheme: dark)").onchange = () => this.redraw();
	}
}

// SPDX-License-Identifier: GPL-2.0-only
// Paints one frame of the timeline: only the rows and the time that are in view.

const [GUTTER, AXIS] = [150, 22];

class Painter {
	constructor(timeline) {
		const { canvas } = timeline;
		this.timeline = timeline;
		this.style = getComputedStyle(canvas);
		[this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
		canvas.width = this.width * devicePixelRatio;
		canvas.height = this.height * devicePixelRatio;
		this.pen = canvas.getContext("2d");
		this.pen.scale(devicePixelRatio, devicePixelRatio);
		this.pen.font = `11px ${this.style.fontFamily}`;
		this.pen.textBaseline = "middle";
	}

	use(color) {
		this.pen.fillStyle = this.style.getPropertyValue(`--${color}`);
	}

	rectangle(color, ...sides) {
		this.use(color);
		this.pen.fillRect(...sides);
	}

	// The times of the axis's lines, and how far they are apart
	ticks() {
		const { beginNs, spanNs, plotWidth } = this.timeline;
		const rough = (spanNs * 120) / plotWidth;
		const power = 10 ** Math.floor(Math.log10(rough));
		const step = power * [1, 2, 5, 10].find((digit) => digit * power >= rough);
		const times = [];
		for (let i = Math.ceil(beginNs / step); i * step < beginNs + spanNs; i++) times.push(i * step);
		return { times, step };
	}

	lines(top, height) {
		for (const ns of this.ticks().times) this.rectangle("line", Math.round(this.timeline.x(ns)), top, 1, height);
	}

	axis() {
		const { times, step } = this.ticks();
		this.rectangle("card", 0, 0, this.width, AXIS);
		this.lines(4, AXIS - 4);
		this.use("faint");
		for (const ns of times) {
			const [x, label] = [Math.round(this.timeline.x(ns)) + 5, formatOffset(ns, step)];
			if (x + this.pen.measureText(label).width <= this.width) this.pen.fillText(label, x, 11);
		}
	}

	gutter(row, top) {
		const { pen } = this;
		const middle = top + row.height / 2 + 1;
		const name = row.title && row.track === "tasks" ? "" : row.name ?? TRACKS[row.track].name;
		this.use("ink");
		if (row.title) pen.fillText(row.title, 0, middle, GUTTER - 14 - pen.measureText(name).width);
		this.use("faint");
		pen.textAlign = "right";
		pen.fillText(name, GUTTER - 8, middle, GUTTER - 40);
		pen.textAlign = "left";
		this.rectangle("lane", GUTTER, top, this.timeline.plotWidth, row.height);
	}

	label(row, top, at, left, width) {
		const { pen } = this;
		const tid = row.track === "tasks" ? ` ${row.slices[at + TID]}` : "";
		const name = this.timeline.slices.labels[row.slices[at + LABEL]];
		const text = [name + tid, name].find((text) => pen.measureText(text).width < width - 8);
		pen.fillStyle = "#10141c";
		if (text) pen.fillText(text, left + 4, top + row.height / 2 + 1);
	}

	// Slices under a pixel wide share it: it is as high as they keep it busy.
	slices(row, top) {
		const { pen, timeline } = this;
		const { beginNs, spanNs, plotWidth } = timeline;
		const { slices, height } = row;
		const { instant } = TRACKS[row.track];
		const fill = this.style.getPropertyValue(`--${row.color ?? (row.track === "losses" ? "alarm" : row.track)}`);
		const pixel = { x: -1, busy: 0, longest: -1, at: 0 };
		const paint = (at, x, width, share) => {
			const tall = instant ? height : Math.max(3, Math.min(1, share) * height);
			pen.globalAlpha = timeline.isDimmed(row.host, slices[at + TID]) ? 0.2 : 1;
			pen.fillStyle = row.track === "tasks" ? taskColor(slices[at + TID]) : fill;
			pen.fillRect(x, top + height - tall, width, tall);
		};
		const flush = () => pixel.x >= 0 && paint(pixel.at, pixel.x, instant ? 2 : 1, pixel.busy);

		for (const at of Slices.within(row, beginNs, beginNs + spanNs)) {
			const left = Math.max(GUTTER, timeline.x(slices[at + BEGIN]));
			const width = Math.min(this.width, timeline.x(slices[at + BEGIN] + slices[at + LENGTH])) - left;
			if (width >= 1) {
				paint(at, left, width > 4 ? width - 0.5 : width, slices[at + BUSY] / slices[at + LENGTH]);
				// A name would pass a merged slice off as one.
				if (width > 24 && slices[at + COUNT] <= 1) this.label(row, top, at, left, width);
				continue;
			}
			if (Math.floor(left) !== pixel.x) {
				flush();
				Object.assign(pixel, { x: Math.floor(left), busy: 0, longest: -1 });
			}
			pixel.busy += (slices[at + BUSY] * plotWidth) / spanNs;
			if (slices[at + BUSY] > pixel.longest) Object.assign(pixel, { longest: slices[at + BUSY], at });
		}
		flush();
		pen.globalAlpha = 1;
	}

	// From the end of each stretch of a chain's step, up to the step that it lets go on
	arrows(row) {
		const { pen, timeline } = this;
		const [from, to] = [timeline.topOf(row) + row.height, timeline.topOf(row.above) + row.above.height / 2];
		let last = -Infinity;
		this.use("ink");
		for (let at = 0; at < row.slices.length; at += STRIDE) {
			const x = Math.round(timeline.x(row.slices[at + BEGIN] + row.slices[at + LENGTH]));
			if (x < GUTTER || x < last + 12) continue;
			last = x;
			pen.fillRect(x - 0.5, to, 1, from - to);
			pen.fill(new Path2D(`M${x} ${to - 3}l4 7h-8z`));
		}
	}

	rows(rows, from) {
		const shown = rows.map((row) => [row, this.timeline.topOf(row)])
			.filter(([row, top]) => top + row.height > 0 && top < this.height);
		this.rectangle("card", 0, from, this.width, this.height - from);
		for (const [row, top] of shown) this.gutter(row, top);
		this.lines(from, this.height - from);
		for (const [row, top] of shown) this.slices(row, top);
		for (const [row] of shown) if (row.above) this.arrows(row);
	}

	paint() {
		const { timeline } = this;
		const { band, pinned, pinnedTop } = timeline;
		this.rows(timeline.rows, AXIS);
		if (pinned.length) {
			this.rows(pinned, pinnedTop);
			this.rectangle("accent", 0, pinnedTop + 3, this.width, 1);
		}
		this.axis();
		if (!band) return;
		const [left, right] = band.map((ns) => Math.max(GUTTER, timeline.x(ns)));
		this.pen.globalAlpha = 0.15;
		this.rectangle("accent", left, AXIS, right - left, this.height);
	}
}

// SPDX-License-Identifier: GPL-2.0-only
// A flame graph, with callers above. A frame's width is its share of the whole.

const FLAME_KINDS = ["task", "user", "kernel", "missing"];
// A narrower frame is drawn only once the reader has zoomed in.
const FLAME_LEAST_SHARE = 1 / 1500;
const FLAME_ROW_HEIGHT = 18;

class Flame {
	// graph is as flame.c writes it, and format shows one of its weights.
	constructor(name, graph, format) {
		this.format = format;
		this.root = { name: "all", kind: "task", depth: 0, start: 0, total: graph.total, filled: 0, children: [] };
		const path = [this.root];
		for (let i = 0; i < graph.nodes.length; i += 4) {
			const [depth, name, kind, total] = graph.nodes.slice(i, i + 4);
			const parent = path[depth - 1];
			path[depth] = {
				name: formatName(graph.names[name]), kind: FLAME_KINDS[kind],
				depth, total, parent, start: parent.start + parent.filled, filled: 0, children: [],
			};
			parent.filled += total;
			parent.children.push(path[depth]);
		}
		this.frames = element("div");
		this.found = element("output", { className: "hint" });
		this.search = element("input", {
			type: "search", placeholder: "Search", ariaLabel: `Search ${name}`, oninput: () => this.zoom(this.chosen),
		});
		this.element = element("div", {}, element("div", { className: "flame", role: "group", ariaLabel: name }, this.frames),
			this.found);
		this.zoom(this.root);
	}

	share(weight) {
		return `${((100 * weight) / (this.root.total || 1)).toFixed(1)}%`;
	}

	matches(node) {
		const word = this.search.value.trim().toLowerCase();
		return Boolean(word) && node !== this.root && node.name.toLowerCase().includes(word);
	}

	// A match within a match counts once.
	matched(node) {
		return this.matches(node) ? node.total : node.children.reduce((sum, child) => sum + this.matched(child), 0);
	}

	frame(node, start, share) {
		const made = element("button", {
			className: `${node.kind}${this.matches(node) ? " found" : ""}`,
			title: `${node.name}\n${this.format(node.total)}, ${this.share(node.total)}`,
			onclick: () => this.zoom(node).focus({ preventScroll: true }),
		}, node.name);
		// One function has one shade throughout.
		const shade = [...node.name.split(" (")[0]].reduce((hash, c) => (hash * 31 + c.charCodeAt(0)) % 97, 0);
		made.style.setProperty("--shade", shade % 28);
		Object.assign(made.style,
			{ left: `${100 * start}%`, width: `${100 * share}%`, top: `${node.depth * FLAME_ROW_HEIGHT}px` });
		return made;
	}

	// Gives the node the whole width, and returns its frame.
	zoom(chosen) {
		const frames = document.createDocumentFragment();
		const whole = chosen.total || 1;
		let depth = 0;
		const draw = (node) => {
			if (node !== chosen && node.total < whole * FLAME_LEAST_SHARE) return;
			frames.append(this.frame(node, (node.start - chosen.start) / whole, node.total / whole));
			depth = Math.max(depth, node.depth);
			node.children.forEach(draw);
		};
		draw(chosen);
		const first = frames.firstChild;
		for (let node = chosen.parent; node; node = node.parent) frames.prepend(this.frame(node, 0, 1));
		this.chosen = chosen;
		this.frames.replaceChildren(frames);
		this.frames.style.height = `${(depth + 1) * FLAME_ROW_HEIGHT}px`;
		this.found.textContent = this.search.value.trim() ? `${this.share(this.matched(this.root))} is in what matches.` : "";
		return first;
	}
}

function flameCard(id, title, hint, graph, format) {
	const made = card(id, title, `${hint} Click a frame to zoom.`, new Flame(title, graph, format));
	made.className = "wide";
	return made;
}

function stackCards(host) {
	const share = (samples) => `${((100 * samples) / host.samples).toFixed(1)}%`;
	const split = `${formatTime(host.user_ns)} in user space and ${formatTime(host.kernel_ns)} in the kernel`;
	return [
		host.cpu_flame && flameCard("cpu-flame", "On the CPU", `${formatCount(host.samples)} samples: ${split}.`,
			host.cpu_flame, (samples) => `${formatCount(samples)} samples`),
		host.off_cpu_flame && flameCard("off-cpu-flame", "Off the CPU", "Where tasks block, by the time until they run again.",
			host.off_cpu_flame, formatTime),
		host.functions.length && card("functions", "Hottest functions", "", new Table("functions",
			[nameColumn("Function"), nameColumn("In", "object"),
				{ title: "Self", key: "self_samples", format: share, meter: true },
				{ title: "With callees", key: "total_samples", format: share }], host.functions)),
		host.blocking.length && card("blocking", "Where tasks block", "", new Table("places",
			[nameColumn("Function"), nameColumn("Line", "source"), nameColumn("In", "object"),
				countColumn("Sleeps", "count"), timeColumn("Off CPU", "total_ns", true)], host.blocking)),
	];
}

// SPDX-License-Identifier: GPL-2.0-only
// Numbers, names, colours and elements as the page shows them.

function formatTime(ns) {
	if (ns === undefined) return "–";
	const units = [[3600e9, "h"], [60e9, "min"], [1e9, "s"], [1e6, "ms"], [1e3, "µs"]];
	const [size, unit] = units.find(([size]) => ns >= size) ?? [1, "ns"];
	return ns ? `${Number((ns / size).toPrecision(3))} ${unit}` : "0";
}

function formatCount(count) {
	return count.toLocaleString("en-US");
}

function formatSize(bytes) {
	const units = [[2 ** 40, "TiB"], [2 ** 30, "GiB"], [2 ** 20, "MiB"], [2 ** 10, "KiB"]];
	const [size, unit] = units.find(([size]) => bytes >= size) ?? [1, "B"];
	return bytes ? `${Number((bytes / size).toFixed(1))} ${unit}` : "0";
}

// Seconds since the trace began, as precisely as steps of stepNs need.
function formatOffset(ns, stepNs = 1000) {
	const digits = Math.min(9, Math.max(0, 9 - Math.floor(Math.log10(stepNs))));
	return `${(ns / 1e9).toFixed(digits)} s`;
}

// Shows the characters that would hide or reorder a name.
function formatName(name) {
	const escape = (character) =>
		`\\${character <= "\xff" ? "x" : "u"}` +
		character.charCodeAt(0).toString(16).padStart(2, "0");
	return (name || "?").replace(/[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, escape);
}

// The golden angle keeps neighbouring tids apart.
function taskColor(tid) {
	return `hsl(${(tid * 137.508) % 360} 58% 66%)`;
}

// Text goes into the page only through here, so it is never markup.
function element(tag, properties = {}, ...children) {
	const made = Object.assign(document.createElement(tag), properties);
	made.append(...children);
	return made;
}

// A click, Enter or the space bar
function onChoice(target, act) {
	target.onclick = act;
	target.onkeydown = (event) => {
		if (event.key !== "Enter" && event.key !== " ") return;
		event.preventDefault();
		act();
	};
}

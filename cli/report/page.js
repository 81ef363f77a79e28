// SPDX-License-Identifier: GPL-2.0-only
// Fills the page with the report's totals, tables and histograms.

const report = JSON.parse(document.getElementById("data").textContent);
const timeline = new Timeline(document.getElementById("timeline"), report, showFollowed);
// The host whose figures are shown, and its tables that tell what is followed
let shown = {};

const nameColumn = (title, key = "name") => ({ title, key, format: formatName, text: true, searched: true });
const taskColumn = { ...nameColumn("Task", "comm"), swatch: true };
const numberColumn = (title, key) => ({ title, key, format: String, searched: true });
const countColumn = (title, key, meter) => ({ title, key, format: formatCount, meter });
const timeColumn = (title, key, meter) => ({ title, key, format: formatTime, meter });
const sizeColumn = (title, key) => ({ title, key, format: formatSize, meter: true });
const latencyColumns = [
	timeColumn("Total", "total_ns", true),
	timeColumn("Median", "p50_ns"),
	timeColumn("99%", "p99_ns"),
	timeColumn("Max", "max_ns"),
];

const sum = (rows, key) => rows.reduce((total, row) => total + (row[key] ?? 0), 0);
// For a column that is left out where it would be all zeros
const ifAny = (rows, column) => (sum(rows, column.key) ? [column] : []);
const taskName = ({ comm, tid }) => (tid === undefined ? "an unknown task" : `${formatName(comm)} ${tid}`);

function histogram({ histogram: bars }) {
	const tallest = Math.max(...bars.map((bar) => bar.count));
	const labelEvery = Math.ceil(bars.length / 9);
	const compact = new Intl.NumberFormat("en-US", { notation: "compact" });
	return element("div", { className: "histogram" }, ...bars.map((bar, i) => {
		const column = element("i");
		column.style.height = `${bar.count && Math.max(2, (80 * bar.count) / tallest)}px`;
		return element("div",
			{ title: `${formatCount(bar.count)} from ${formatTime(bar.from_ns)} to ${formatTime(bar.to_ns)}` },
			element("b", {}, bar.count ? compact.format(bar.count) : ""), column,
			element("span", {}, i % labelEvery ? "" : formatTime(bar.from_ns)));
	}));
}

function card(id, title, hint, table, ...above) {
	return element("section", { id },
		element("div", { className: "bar" },
			element("h2", {}, title), element("span", { className: "hint" }, hint), table.search),
		...above, table.element);
}

// The daemon cannot run without system calls, so if it has none they were left out.
function untracedDaemon({ tasks, syscalls }) {
	const threads = tasks.filter((task) => task.comm === "tracectld");
	return syscalls.length && !sum(threads, "syscalls") ? threads : [];
}

function tasksCard(host, index) {
	const daemon = untracedDaemon(host);
	const tasks = host.tasks.map((task) => (daemon.includes(task) ? { ...task, syscalls: undefined } : task));
	shown.tasks = new Table("tasks",
		[taskColumn, numberColumn("TID", "tid"), timeColumn("On CPU", "cpu_ns", true),
			...ifAny(tasks, timeColumn("User", "user_ns")), ...ifAny(tasks, timeColumn("Kernel", "kernel_ns")),
			timeColumn("Waiting", "wait_ns"), timeColumn("Asleep", "sleep_ns"),
			...ifAny(tasks, timeColumn("Off CPU", "off_cpu_ns")), ...ifAny(tasks, timeColumn("Unknown", "unknown_ns")),
			countColumn("Switches", "switches"), countColumn("Syscalls", "syscalls")],
		tasks, (task) => timeline.follow(index, task.tid));
	shown.tasks.element.classList.add("tall");
	return card("tasks", "CPU time by task", "Choose a task to follow it", shown.tasks);
}

// A table whose chosen row has its histogram above it, and what more returns for the row
function latencyCard(id, title, columns, rows, more = () => []) {
	const hint = element("span");
	const chart = element("div");
	const choose = (row) => {
		hint.replaceChildren(`Durations of ${formatName(row.name)} `, ...more(row));
		chart.replaceChildren(row.count ? histogram(row)
			: element("p", { className: "histogram hint" }, "None has both its ends in the trace."));
		table.mark((other) => other === row);
	};
	const table = new Table(title.toLowerCase(), [...columns, ...latencyColumns], rows, choose);
	choose(rows[0]);
	return card(id, title, hint, table, chart);
}

function syscallsCard(host, index) {
	const { syscalls } = host;
	const unfinished = sum(syscalls, "unfinished");
	const omissions = [
		unfinished && `The times leave out ${formatCount(unfinished)} call${unfinished === 1 ? "" : "s"} that never returned in the reported time.`,
		untracedDaemon(host).length && "The calls of tracectld were not recorded; --all-calls records them.",
	];
	const toSlowest = ({ name, slowest }) => (slowest ? [element("button", {
		id: "slowest",
		onclick: () => timeline.reveal(index, slowest,
			`The slowest ${formatName(name)} took ${formatTime(slowest.duration_ns)}, in ${taskName(slowest)}.`),
	}, "Go to the slowest")] : []);
	const made = latencyCard("syscalls", "System calls",
		[nameColumn("Name"), countColumn("Calls", "calls"), countColumn("Errors", "errors"),
			...ifAny(syscalls, countColumn("No return", "unfinished"))], syscalls, toSlowest);
	made.append(element("p", { className: "hint omissions" }, omissions.filter(Boolean).join(" ")));
	return made;
}

function spansCard({ spans }, index) {
	const toSlowest = ({ name, slowest, slowest_key: key }) => (slowest ? [element("button", {
		id: "slowest-span",
		onclick: () => timeline.reveal(index, { ...slowest, cpu: -1 },
			`The slowest ${formatName(name)}${key ? ` (${formatName(key)})` : ""} ` +
			`took ${formatTime(slowest.duration_ns)}, and began in ${taskName(slowest)}.`),
	}, "Go to the slowest")] : []);
	return latencyCard("spans", "Spans",
		[nameColumn("Name"), countColumn("Count", "count"), ...ifAny(spans, countColumn("Unpaired", "unpaired"))],
		spans, toSlowest);
}

// What each process did with each file or peer
function usesCard(id, title, rows, index, subject, amounts) {
	const table = new Table(title.toLowerCase(),
		[...subject, nameColumn("Process", "comm"), numberColumn("PID", "pid"), ...amounts,
			countColumn("Calls", "calls"), ...ifAny(rows, countColumn("Errors", "errors")), timeColumn("Time", "total_ns")],
		rows, ({ pid }) => pid && timeline.follow(index, pid));
	return card(id, title, "Choose a row to follow its process", table);
}

function commandsCard({ commands }, index) {
	const table = new Table("commands",
		[nameColumn("Command", "command"), numberColumn("PID", "pid"),
			{ title: "Run at", key: "offset_ns", format: formatOffset }],
		commands, ({ pid }) => pid && timeline.follow(index, pid));
	return card("commands", "Commands", "Choose a row to follow its process", table);
}

function disksCard({ disks }) {
	return latencyCard("disks", "Block I/O latency",
		[nameColumn("Requests to"), countColumn("Count", "requests"), sizeColumn("Bytes", "bytes"),
			...ifAny(disks, countColumn("Errors", "errors"))],
		disks.map((disk) => ({ ...disk, name: `${disk.name} ${disk.operation}` })));
}

function explainWakeup(index, wakeup) {
	const { cpu, offset_ns: fromNs, duration_ns: ns } = wakeup;
	const names = timeline.slices.occupants(index, cpu, fromNs, fromNs + ns);
	const others = names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${names.length - 3} more` : "");
	return `${taskName(wakeup)} waited ${formatTime(ns)} for CPU ${cpu}${others ? `, which ran ${others}` : ""}.`;
}

function wakeupsCard({ wakeups }, index) {
	shown.wakeups = new Table("wake-ups",
		[taskColumn, numberColumn("TID", "tid"), timeColumn("Latency", "duration_ns", true),
			numberColumn("CPU", "cpu"), { title: "Woken at", key: "offset_ns", format: formatOffset }],
		wakeups.worst, (wakeup) => timeline.reveal(index, wakeup, explainWakeup(index, wakeup)));
	return card("wakeups", "Wake-up latency",
		`${formatCount(wakeups.count)} wake-ups, median ${formatTime(wakeups.p50_ns)}; choose one to see why`,
		shown.wakeups, histogram(wakeups));
}

function cpusCard(host) {
	const share = (ns) => `${((100 * ns) / (host.duration_ns || 1)).toFixed(1)}%`;
	const shareColumn = (title, key, meter) => ({ title, key, format: share, meter });
	return card("cpus", "CPUs", "", new Table("CPUs",
		[numberColumn("CPU", "cpu"), shareColumn("Busy", "busy_ns", true), shareColumn("Idle", "idle_ns"),
			shareColumn("Unknown", "unknown_ns"), timeColumn("IRQ", "irq_ns"),
			timeColumn("Softirq", "softirq_ns"), countColumn("Switches", "switches")], host.cpus));
}

function hostCards(host, index) {
	return [
		...stackCards(host),
		host.spans.length && spansCard(host, index),
		host.tasks.length && tasksCard(host, index),
		host.syscalls.length && syscallsCard(host, index),
		host.files.length && usesCard("files", "Files", host.files, index, [nameColumn("File")],
			[sizeColumn("Read", "read_bytes"), sizeColumn("Written", "written_bytes")]),
		host.peers.length && usesCard("peers", "Network peers", host.peers, index,
			[nameColumn("Peer"), nameColumn("Protocol", "protocol")],
			[sizeColumn("Received", "received_bytes"), sizeColumn("Sent", "sent_bytes")]),
		host.commands.length && commandsCard(host, index),
		host.disks.length && disksCard(host),
		host.wakeups.count && wakeupsCard(host, index),
		host.interrupts.length && latencyCard("interrupts", "Interrupts",
			[nameColumn("Name"), nameColumn("Kind", "kind"), numberColumn("Number", "number"),
				countColumn("Count", "count")], host.interrupts),
		host.cpus.length && cpusCard(host),
		card("events", "Events", "", new Table("events",
			[nameColumn("Name"), countColumn("Count", "count", true)], host.event_counts)),
		host.losses.length && card("losses", "Losses", "", new Table("losses",
			[nameColumn("Stream"), countColumn("Events", "lost_events", true),
				countColumn("Whole packets", "lost_packets")], host.losses)),
	].filter(Boolean);
}

// The timeline alone knows what is followed, so the tables cannot differ from it.
function markFollowed() {
	shown.tasks?.mark((task) => timeline.isFollowed(shown.index, task.tid));
	shown.wakeups?.mark((wakeup) => wakeup === timeline.followed?.incident);
}

function showHost(index) {
	shown = { index };
	document.getElementById("figures").replaceChildren(...hostCards(report.hosts[index], index));
	document.querySelectorAll("#hosts button").forEach((button, i) => {
		button.ariaPressed = i === index;
	});
	markFollowed();
}

function showFollowed(followed) {
	document.getElementById("following").hidden = !followed;
	document.getElementById("chain").replaceChildren(...chainText(followed?.incident));
	if (followed) {
		const { host, tid, caption } = followed;
		const task = report.hosts[host].tasks.find((task) => task.tid === tid) ?? { tid };
		document.getElementById("caption").textContent = caption ?? `Following ${taskName(task)}.`;
		if (host !== shown.index) showHost(host);
	}
	markFollowed();
}

function showTotals() {
	const cpus = report.hosts.flatMap((host) => host.cpus);
	const whole = report.hosts.every((host) => host.all_tasks);
	const knownNs = sum(cpus, "busy_ns") + sum(cpus, "idle_ns");
	const busyNs = sum(cpus, "busy_ns");
	const lost = formatCount(report.lost_events) +
		(report.lost_packets ? ` + ${formatCount(report.lost_packets)} packets` : "");
	const slowest = Math.max(0, ...report.hosts.map((host) => host.wakeups.max_ns ?? 0));
	const totals = [
		["Duration", formatTime(report.duration_ns)],
		["Events", formatCount(report.events)],
		["Lost", lost, report.lost_events || report.lost_packets ? "alarm" : ""],
		whole && knownNs ? ["CPUs busy", `${Math.round((100 * busyNs) / knownNs)}%`]
			: ["CPU time", busyNs ? formatTime(busyNs) : "–"],
		["Context switches", formatCount(sum(cpus, "switches"))],
		["System calls", formatCount(sum(report.hosts.flatMap((host) => host.syscalls), "calls"))],
		["Slowest wake-up", slowest ? formatTime(slowest) : "–"],
	];
	document.getElementById("totals").append(...totals.map(([title, value, className = ""]) =>
		element("dl", { className }, element("dt", {}, title), element("dd", {}, value))));
}

function showSubject() {
	const { hosts } = report;
	const several = hosts.length > 1;
	const names = hosts.map((host) => formatName(host.name));
	const notes = hosts.flatMap((host, i) => host.notes.map((note) => (several ? `${names[i]}: ` : "") + note));
	const began = new Date(report.begin_ns / 1e6).toISOString().replace(/T(.*)\..*/, " $1 UTC");
	const subject = several ? `${hosts.length} hosts` : `${names[0]} · Linux ${formatName(hosts[0]?.kernel_release)}`;
	document.getElementById("subject").textContent = hosts.length ? `${subject} · ${began}` : "The trace has no events.";
	document.getElementById("notes").append(
		...[...report.notes, ...notes].map((note) => element("p", {}, formatName(note))));
	if (several)
		document.getElementById("hosts").append(
			...names.map((name, i) => element("button", { onclick: () => showHost(i) }, name)));
	if (report.timeline.resolution_ns)
		document.getElementById("resolution").textContent =
			`To keep this page small, slices within ${formatTime(report.timeline.resolution_ns)} are merged. ` +
			"The tables count every event, and tracectl export keeps every slice.";
}

showSubject();
showTotals();
document.getElementById("timeline-card").hidden = !timeline.rows.length;
if (report.hosts.length) showHost(0);
document.onkeydown = (event) => {
	if (event.key !== "/" || event.target.matches("input")) return;
	event.preventDefault();
	document.querySelector("main input")?.focus();
};

// SPDX-License-Identifier: GPL-2.0-only
// A table that is searched, sorted and chosen from, by mouse or by keyboard.

const FIRST_ROWS = 300;

class Table {
	// A row that the reader chooses goes to act. Only mark() highlights one.
	constructor(name, columns, rows, act) {
		const largest = (key) => rows.reduce((most, row) => Math.max(most, row[key] ?? 0), 1);
		Object.assign(this, { rows, act, sorted: rows, limit: FIRST_ROWS, isMarked: () => false });
		this.columns = columns.map((column) => ({ ...column, largest: largest(column.key) }));
		this.titles = this.columns.map((column) => this.title(column));
		this.body = element("tbody", { onkeydown: (event) => this.move(event) });
		this.foot = element("p", { className: "hint" });
		this.search = element("input", {
			type: "search",
			placeholder: "Search",
			ariaLabel: `Search ${name}`,
			oninput: () => this.restart(),
			onkeydown: (event) => this.leaveSearch(event),
		});
		this.element = element("div", { className: "rows" },
			element("table", { ariaLabel: name },
				element("thead", {}, element("tr", {}, ...this.titles)), this.body),
			this.foot);
		this.fill();
	}

	title(column) {
		const made = element("th", { className: column.text ? "text" : "", tabIndex: 0 }, column.title);
		onChoice(made, () => this.sort(column, made));
		return made;
	}

	// Names begin with A and figures with the largest; a second time reverses that.
	sort({ key, text }, title) {
		const ascending = title.ariaSort ? title.ariaSort === "descending" : Boolean(text);
		const names = new Intl.Collator("en", { numeric: true });
		const compare = text ? names.compare : (a, b) => a - b;
		const known = this.rows.filter((row) => row[key] !== undefined);
		known.sort((a, b) => (ascending ? 1 : -1) * compare(a[key], b[key]));
		this.sorted = [...known, ...this.rows.filter((row) => row[key] === undefined)];
		for (const other of this.titles) other.ariaSort = null;
		title.ariaSort = ascending ? "ascending" : "descending";
		this.restart();
	}

	restart() {
		this.limit = FIRST_ROWS;
		this.fill();
		this.element.scrollTop = 0;
	}

	// Each word must be in a name or an id.
	matches(row, words) {
		const text = this.columns.filter((column) => column.searched)
			.map(({ key, format }) => format(row[key] ?? "")).join("\n").toLowerCase();
		return words.every((word) => text.includes(word));
	}

	fill() {
		const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
		this.found = words.length ? this.sorted.filter((row) => this.matches(row, words)) : this.sorted;
		this.body.replaceChildren(...this.found.slice(0, this.limit).map((row) => this.line(row)));
		this.paint();
		if (this.found.length > this.limit)
			this.foot.replaceChildren(`The first ${formatCount(this.limit)} of ${formatCount(this.found.length)} `,
				element("button", { onclick: () => this.focus(this.limit, Infinity) }, "Show all"));
		else this.foot.textContent = this.found.length ? "" : "Nothing matches.";
	}

	cell(column, row) {
		const value = row[column.key];
		const made = element("td", { className: column.text ? "text" : column.meter ? "meter" : "" });
		if (column.meter) made.style.setProperty("--share", `${(100 * (value ?? 0)) / column.largest}%`);
		if (column.swatch) {
			made.append(element("span", { className: "swatch" }));
			made.firstChild.style.background = taskColor(row.tid);
		}
		made.append(value === undefined ? "–" : column.format(value));
		return made;
	}

	line(row) {
		const made = element("tr", {}, ...this.columns.map((column) => this.cell(column, row)));
		if (!this.act) return made;
		made.className = "action";
		onChoice(made, () => this.act(row));
		return made;
	}

	// Tab stops at one row: the marked one, or else the first.
	paint() {
		const lines = [...this.body.rows];
		const stop = Math.max(0, lines.findIndex((line, i) => this.isMarked(this.found[i])));
		lines.forEach((line, i) => {
			const marked = this.isMarked(this.found[i]);
			line.classList.toggle("chosen", marked);
			line.ariaCurrent = marked ? "true" : null;
			line.tabIndex = i === stop ? 0 : -1;
		});
	}

	// Highlights the rows that isMarked accepts, and brings the first into view.
	mark(isMarked) {
		this.isMarked = isMarked;
		if (this.rows.some(isMarked) && !this.found.some(isMarked)) {
			this.search.value = "";
			this.fill();
		}
		const index = this.found.findIndex(isMarked);
		this.extend(index + 1);
		this.paint();
		if (index >= 0) this.scrollTo(this.body.rows[index]);
	}

	extend(count) {
		if (count <= this.limit) return;
		this.limit = Math.ceil(count / FIRST_ROWS) * FIRST_ROWS;
		this.fill();
	}

	// Within the table alone, and clear of its titles
	scrollTo(line) {
		const { element: box } = this;
		const lowest = line.offsetTop + line.offsetHeight - box.clientHeight;
		box.scrollTop = Math.min(Math.max(box.scrollTop, lowest), line.offsetTop - this.body.offsetTop);
	}

	focus(index, count = index + 1) {
		this.extend(count);
		const line = this.body.rows[Math.max(0, Math.min(index, this.found.length - 1))];
		line?.focus();
		if (line) this.scrollTo(line);
	}

	move(event) {
		const at = event.target.sectionRowIndex;
		const targets = {
			ArrowDown: at + 1, ArrowUp: at - 1, PageDown: at + 10, PageUp: at - 10,
			Home: 0, End: this.found.length - 1,
		};
		if (!(event.key in targets)) return;
		event.preventDefault();
		this.focus(targets[event.key]);
	}

	leaveSearch(event) {
		if (event.key === "Enter" && this.found.length) this.act?.(this.found[0]);
		if (event.key !== "ArrowDown") return;
		event.preventDefault();
		this.focus(0);
	}
}

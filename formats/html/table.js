// The sortable table of allocation sites, or of functions.
"use strict";

const TABLE_PAGE_ROWS = 50;

// A column has a `title`, a `value` of a row to sort by, and the `content` of its cell. The last
// two of every table are the function and its place in the source.
class Table {
  constructor({ rows, columns, noun, rest, onChoose }) {
    Object.assign(this, { rows, noun, rest, onChoose });
    this.columns = [...columns, ...this.sourceColumns()];
    this.sortedBy = this.columns[0];
    this.descending = true;
    this.limit = TABLE_PAGE_ROWS;
    this.test = null;
    this.chosen = null;
    this.headers = this.columns.map((column) => element(
      "th", { scope: "col", className: column.className ?? "" },
      element("button", { type: "button", onclick: () => this.sortBy(column) }, column.title)));
    byId("table").tHead.rows[0].append(...this.headers);
    byId("more").addEventListener("click", () => {
      this.limit *= 4;
      this.draw();
    });
  }

  sourceColumns() {
    const button = (row) => element(
      "button", { type: "button", title: row.function, onclick: () => this.onChoose(row) }, row.brief);
    const place = (row) => element("span", { title: row.file ?? "" }, placeText(row));
    return [
      { title: "Function", className: "wide", isText: true, value: (row) => row.brief, content: button },
      {
        title: "Source", className: "left place", isText: true, content: place,
        value: (row) => `${baseName(row.file ?? "")}:${String(row.line).padStart(10, "0")}`,
      },
    ];
  }

  sortBy(column) {
    this.descending = column === this.sortedBy ? !this.descending : !column.isText;
    this.sortedBy = column;
    this.draw();
  }

  // `test` takes a name; null ends the search.
  search(test) {
    this.test = test;
    this.draw();
  }

  // Leaves the elements in place, and with them the keyboard's focus.
  choose(chosen) {
    this.chosen = chosen;
    this.shownRows.forEach((row, i) =>
      byId("table").tBodies[0].rows[i].classList.toggle("chosen", row === chosen));
  }

  sortedRows() {
    const sign = this.descending ? -1 : 1;
    return this.rows
      .filter((row) => !this.test || [row.function, row.brief, row.file ?? ""].some(this.test))
      .map((row) => [this.sortedBy.value(row), row])
      .sort(([a], [b]) => sign * ((a > b) - (a < b)))
      .map(([, row]) => row);
  }

  draw() {
    const rows = this.sortedRows();
    this.shownRows = rows.slice(0, this.limit);
    const cell = (column, row) =>
      element("td", { className: column.className ?? "" }, ...[column.content(row)].flat());
    byId("table").tBodies[0].replaceChildren(...this.shownRows.map((row) =>
      element("tr", {}, ...this.columns.map((column) => cell(column, row)))));
    this.choose(this.chosen);
    this.headers.forEach((header, i) => {
      const order = this.descending ? "descending" : "ascending";
      header.setAttribute("aria-sort", this.columns[i] === this.sortedBy ? order : "none");
    });
    const rest = element("td", { colSpan: this.columns.length, className: "left" }, this.rest);
    byId("table").tFoot.replaceChildren(this.rest && element("tr", {}, rest));
    byId("more").hidden = rows.length <= this.limit;
    byId("table-count").textContent =
      `${exactText(this.shownRows.length)} of ${countedText(rows.length, this.noun)}` +
      `${this.test ? " that match" : ""}. Choose one to see only its stacks.`;
  }
}

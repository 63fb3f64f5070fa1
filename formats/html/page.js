// The summary, and what ties the parts of the page together.
"use strict";

const SHARES_SHOWN = 6;

function summaryRow(label, colour, cells, className = "") {
  const swatch = colour ? element("span", { className: "swatch", style: `background: ${colour}` }) : "";
  return element("tr", { className },
    element("th", { scope: "row", className: "wide", title: label }, swatch, label),
    ...cells.map((text) => element("td", {}, text)));
}

function cloningNotes({ cloning_site_count: count, cloning_sites: [first] }) {
  if (!count) return [];
  return [`Contexts disagree at ${countedText(count, "site")}, where a cold hint needs cloning. ` +
    `The most cold bytes, ${bytesText(first.bytes_by_class.cold)}, are at ${first.brief} ${placeText(first)}.`];
}

function showHeapSummary(model, thresholdsMoved) {
  const { total, dropped, notes, thresholds } = model.data.report;
  const cells = (bytes) => [bytesText(bytes), shareText(bytes, total.bytes)];
  const label = (kind) =>
    kind === HOT && !thresholds.use_hot_hints ? "hot (hints are off)" : CLASSES[kind].text;
  const parts = [...model.classBytes].map((bytes, kind) => [classColour(kind), bytes]);
  byId("shares").replaceChildren(...splitParts(parts));
  byId("summary").tBodies[0].replaceChildren(
    ...parts.map(([colour, bytes], kind) => summaryRow(label(kind), colour, cells(bytes))),
    ...dropped.map(({ text, module, bytes }) =>
      summaryRow(module ? `in ${baseName(module)}, ${text}` : text, null, cells(bytes), "reason")));
  // The notes are about the thresholds that the page was written with.
  const all = [...cloningNotes(model.data.report), ...notes];
  byId("notes").replaceChildren(...all.map((note) => element("li", {}, note)));
  byId("notes").hidden = thresholdsMoved;
}

function showShares(barId, tableId, shares, { report, weight }) {
  const shown = shares.slice(0, SHARES_SHOWN).map(({ name, total }, i) =>
    ({ name, total, colour: `hsl(${(36 + 67 * i) % 360} var(--frame-tone))` }));
  const rest = shares.slice(SHARES_SHOWN);
  if (rest.length) {
    const total = rest.reduce((sum, share) => sum + share.total, 0);
    shown.push({ name: `${rest.length} more`, total, colour: "var(--dropped)" });
  }
  byId(barId).replaceChildren(...splitParts(shown.map(({ colour, total }) => [colour, total])));
  byId(tableId).tBodies[0].replaceChildren(...shown.map(({ name, colour, total }) =>
    summaryRow(name, colour, [weightText(total, weight), shareText(total, report.total)])));
}

const numberColumn = (title, value, text) => ({ title, value, content: (row) => text(value(row)) });

function siteClassText(split) {
  const kinds = [COLD, NOT_COLD, HOT].filter((kind) => split[kind] > 0);
  return kinds.length > 1 ? "mixed" : CLASSES[kinds[0] ?? DROPPED].text;
}

function heapTable(model, thresholdsMoved) {
  const { total, sites, site_count: siteCount } = model.data.report;
  const split = (site) => model.siteSplit(site.number);
  const restBytes = model.siteSplit(sites.length).reduce((a, b) => a + b);
  return {
    noun: "site",
    rows: sites.map((site, number) => ({ ...site, number })),
    rest: siteCount === sites.length ? "" :
      `${countedText(siteCount - sites.length, "smaller site")}, with ${bytesText(restBytes)} in all`,
    columns: [
      numberColumn("Bytes", (site) => site.bytes, bytesText),
      numberColumn("Share", (site) => site.bytes, (bytes) => shareText(bytes, total.bytes)),
      numberColumn("Cold", (site) => split(site)[COLD], (bytes) => (bytes ? bytesText(bytes) : "")),
      numberColumn("Count", (site) => site.allocations, exactText),
      numberColumn("Lifetime", (site) => site.lifetime_ms, durationText),
      numberColumn("Density", (site) => site.access_density, densityText),
      numberColumn("Contexts", (site) => site.contexts, exactText),
      {
        title: "Class", className: "left", isText: true,
        value: (site) => siteClassText(split(site)),
        content: (site) => [
          element("span", { className: "split" },
            ...splitParts(split(site).map((bytes, kind) => [classColour(kind), bytes]))),
          siteClassText(split(site)),
          element("span", { className: "hint" },
            site.needs_cloning && !thresholdsMoved() ? " needs cloning" : ""),
        ],
      },
    ],
  };
}

function cpuTable({ data: { report, weight } }) {
  const amount = (value) => weightText(value, weight);
  const share = (value) => shareText(value, report.total);
  const restCount = report.function_count - report.functions.length;
  const rest = report.functions.reduce((left, row) => left - row.self, report.total);
  return {
    noun: "function",
    rows: report.functions,
    rest: restCount ? `${countedText(restCount, "smaller function")}, with ${amount(rest)} in all` : "",
    columns: [
      numberColumn("Self", (row) => row.self, amount),
      numberColumn("Self %", (row) => row.self, share),
      numberColumn("Total", (row) => row.total, amount),
      numberColumn("Total %", (row) => row.total, share),
    ],
  };
}

// Finds the text itself, in any letter case, and what it matches if it is a regular expression.
function searchTest(text) {
  if (!text) return null;
  const lower = text.toLowerCase();
  let pattern = null;
  try {
    pattern = new RegExp(text, "i");
  } catch {
    // Names such as "operator[" are worth finding too.
  }
  return (name) => name.toLowerCase().includes(lower) || Boolean(pattern?.test(name));
}

class Page {
  constructor(data) {
    const model = (this.model = new Model(data));
    for (const part of document.querySelectorAll("[data-for]"))
      part.hidden = part.dataset.for !== data.report.kind;
    this.showTitles(data);
    this.flame = new Flame(model);
    this.plot = model.isHeap ? new Plot(model, () => this.draw()) : null;
    const table = model.isHeap ? heapTable(model, () => this.plot.moved) : cpuTable(model);
    this.table = new Table({ ...table, onChoose: (row) => this.choose(row) });
    this.listen();
    this.draw();
  }

  showTitles({ report, weight }) {
    const { isHeap } = this.model;
    const { total, program } = report;
    document.title = byId("title").textContent =
      `${isHeap ? "Heap" : "CPU"} profile${program ? ` of ${program}` : ""}`;
    byId("table-title").textContent = isHeap ? "Allocation sites" : "Functions";
    if (isHeap) {
      byId("totals").textContent =
        `${bytesText(total.bytes)} in ${countedText(total.allocations, "allocation")}, from ` +
        `${countedText(total.contexts, "context")} at ${countedText(report.site_count, "site")}`;
      return;
    }
    byId("summary-title").textContent = "Threads";
    byId("totals").textContent =
      `${weightText(total, weight)} in ${countedText(report.function_count, "function")}` +
      (report.lost_samples ? `; ${countedText(report.lost_samples, "sample")} lost` : "");
    showShares("shares", "summary", report.threads, this.model.data);
    showShares("module-shares", "modules", report.modules, this.model.data);
  }

  listen() {
    const search = byId("search");
    search.addEventListener("input", () => {
      const test = searchTest(search.value.trim());
      this.flame.search(test);
      this.table.search(test);
    });
    document.addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target.matches("input")) return;
      event.preventDefault();
      search.focus();
    });
    byId("show-all").addEventListener("click", () => this.choose(this.table.chosen));
    window.addEventListener("resize", () => this.drawGraphs());

    const theme = document.documentElement.classList;
    const wantsDark = matchMedia("(prefers-color-scheme: dark)");
    const setDark = (dark) => {
      theme.toggle("dark", dark);
      this.plot?.draw();
    };
    theme.toggle("dark", wantsDark.matches);
    wantsDark.addEventListener("change", () => setDark(wantsDark.matches));
    byId("theme").addEventListener("click", () => setDark(!theme.contains("dark")));
  }

  // Narrows the graphs to one row of the table. Choosing it again widens them.
  choose(row) {
    const { model } = this;
    const chosen = row === this.table.chosen ? null : row;
    const ofSite = (point) => model.points.site[point] === row.number;
    model.narrow(chosen && (model.isHeap ? ofSite : model.pointsThrough(row.function)));
    this.table.choose(chosen);
    byId("show-all").hidden = !chosen;
    byId("show-all").textContent = `Show all, not only ${row.brief}`;
    this.flame.zoom(0);
    this.plot?.draw();
    byId("flame").scrollIntoView({ block: "nearest" });
  }

  drawGraphs() {
    this.plot?.draw();
    this.flame.draw();
  }

  draw() {
    if (this.plot) showHeapSummary(this.model, this.plot.moved);
    this.drawGraphs();
    this.table.draw();
  }
}

new Page(JSON.parse(byId("data").textContent));

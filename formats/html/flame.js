// The flame graph, root at the top. Only frames that are wide enough to see become elements.
"use strict";

const ROW_HEIGHT = 19;
const LEAST_FRAME_PIXELS = 2;
const LEAST_LABEL_PIXELS = 28;
const CHARACTER_PIXELS = 6.2;

// A colour of its own for each name, among the warm ones.
function nameColour(name) {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 997;
  return `hsl(${8 + (hash % 44)} var(--frame-tone))`;
}

// A narrow frame does without the outer scopes of its name, which tell the least.
function frameLabel(brief, pixels) {
  const scopes = brief.split(/::(?![^<]*>)/);
  while (scopes.length > 1 && scopes.join("::").length * CHARACTER_PIXELS > pixels) scopes.shift();
  return scopes.join("::");
}

class Flame {
  constructor(model) {
    this.model = model;
    this.zoomed = 0;
    this.current = 0;
    this.matching = null; // By name number.
    this.shown = new Map(); // Elements by node.

    const frames = byId("frames");
    frames.addEventListener("click", ({ target }) => {
      if (target.dataset.node) this.zoom(Number(target.dataset.node));
    });
    frames.addEventListener("mouseover", ({ target }) => {
      if (target.dataset.node) this.describe(Number(target.dataset.node));
    });
    frames.addEventListener("mouseleave", () => this.describe(this.current));
    byId("flame").addEventListener("keydown", (event) => this.onKey(event));
    byId("reset-zoom").addEventListener("click", () => this.zoom(0));
    this.explainFolding();
  }

  explainFolding() {
    const { model } = this;
    const { leastWeight, maxDepth, weight } = model.data;
    let folded = 0;
    for (let node = 1; node < model.parent.length; node++)
      if (model.isFolded(node)) folded += model.weight[node];
    if (!folded) return;
    const which = leastWeight ? `of under ${weightText(leastWeight, weight)}` : `below depth ${maxDepth}`;
    byId("folded").textContent = `Callees ${which} are folded into the hatched frames, which hold ` +
      `${shareText(folded, model.weight[0])} of the total. They count, but search cannot see into them.`;
  }

  zoom(node) {
    this.zoomed = this.current = node;
    this.draw();
    byId("flame").scrollTop = (this.model.depth[node] - 3) * ROW_HEIGHT;
  }

  // `test` takes a name; null ends the search.
  search(test) {
    this.matching = test && [false, ...this.model.data.names.map((names) => names.some(test))];
    this.draw();
  }

  matches(node) {
    return Boolean(this.matching && this.matching[this.model.nameNumber[node]]);
  }

  // A stack counts once, however many of its frames match.
  matchedWeight() {
    const { parent, weight } = this.model;
    const inside = new Uint8Array(parent.length);
    let sum = 0;
    for (let node = 1; node < parent.length; node++) {
      inside[node] = inside[parent[node]] || this.matches(node);
      if (inside[node] && !inside[parent[node]]) sum += weight[node];
    }
    return sum;
  }

  // A heap frame is divided among the classes of what was allocated under it.
  background(node) {
    const { model } = this;
    if (!model.isHeap) return model.nameNumber[node] ? nameColour(model.name(node)[1]) : "var(--dropped)";
    const stops = [];
    let end = 0;
    model.nodeSplit(node).forEach((amount, kind) => {
      if (!amount) return;
      const start = end;
      end += (100 * amount) / model.weight[node];
      stops.push({ colour: classColour(kind), range: `${start}% ${end}%` });
    });
    if (stops.length < 2) return stops.length ? stops[0].colour : "var(--dropped)";
    return `linear-gradient(to right, ${stops.map((stop) => `${stop.colour} ${stop.range}`)})`;
  }

  // `left` and `width` are fractions of the graph's width.
  box(depth, left, width, background) {
    const box = element("div", { className: "frame" });
    box.style.cssText =
      `top: ${depth * ROW_HEIGHT}px; left: ${100 * left}%; width: ${100 * width}%; background: ${background}`;
    return this.boxes.appendChild(box);
  }

  // One box for callees that are each too thin, so that the gap does not pass for the caller's own.
  addThinFrames(nodes, left, width) {
    const box = this.box(this.model.depth[nodes[0]], left, width, "var(--rule)");
    box.classList.toggle("match", nodes.some((node) => this.matches(node)));
    box.title = `${countedText(nodes.length, "callee")} too thin to show`;
    box.dataset.node = nodes[0];
  }

  addFrame(node, left, width, pixels) {
    const { model } = this;
    const frame = this.box(model.depth[node], left, width, this.background(node));
    frame.dataset.node = node;
    frame.title = model.name(node)[1];
    if (width * pixels >= LEAST_LABEL_PIXELS) frame.textContent = frameLabel(model.name(node)[1], width * pixels);
    if (model.isFolded(node)) frame.classList.add("folded");
    if (this.matches(node)) frame.classList.add("match");
    this.shown.set(node, frame);
    return frame;
  }

  draw() {
    const { model } = this;
    if (!model.weight[this.zoomed]) this.zoomed = 0;
    const pixels = byId("flame").clientWidth;
    const whole = model.weight[this.zoomed] || 1;
    this.shown.clear();
    this.boxes = document.createDocumentFragment();
    for (let node = this.zoomed; node > 0; ) {
      node = model.parent[node];
      this.addFrame(node, 0, 1, pixels).classList.add("above");
    }
    let deepest = 0;
    for (const pending = [[this.zoomed, 0, 1]]; pending.length; ) {
      let [node, left, width] = pending.pop();
      this.addFrame(node, left, width, pixels);
      deepest = Math.max(deepest, model.depth[node]);
      const thin = [];
      let thinWidth = 0;
      for (const child of model.heavyChildren(node)) {
        width = model.weight[child] / whole;
        if (width * pixels < LEAST_FRAME_PIXELS) {
          thin.push(child);
          thinWidth += width;
        } else {
          pending.push([child, left, width]);
          left += width;
        }
      }
      if (thinWidth * pixels >= LEAST_FRAME_PIXELS) {
        this.addThinFrames(thin, left, thinWidth);
        deepest = Math.max(deepest, model.depth[node] + 1);
      }
    }
    byId("frames").replaceChildren(this.boxes);
    byId("frames").style.height = `${(deepest + 1) * ROW_HEIGHT}px`;
    byId("reset-zoom").disabled = this.zoomed === 0;
    this.showMatches();
    this.makeCurrent(this.shown.has(this.current) ? this.current : this.zoomed);
  }

  showMatches() {
    const matched = this.matching ? this.matchedWeight() : 0;
    byId("matches").textContent = !this.matching ? "" :
      `${shareText(matched, this.model.weight[0])} matches (${weightText(matched, this.model.data.weight)})`;
  }

  makeCurrent(node) {
    this.shown.get(this.current)?.classList.remove("current");
    this.current = node;
    this.shown.get(node).classList.add("current");
    this.describe(node);
  }

  describe(node) {
    const { model } = this;
    const weight = model.weight[node];
    const parts = !model.isHeap ? [] : model.nodeSplit(node).flatMap((amount, kind) =>
      amount ? [`${shareText(amount, weight)} ${CLASSES[kind].text}`] : []);
    const amount = `${weightText(weight, model.data.weight)} (${shareText(weight, model.weight[0])})`;
    byId("detail").replaceChildren(
      element("div", {}, element("strong", {}, amount), " ",
        element("span", { className: "place" }, parts.join(", "))),
      element("div", { title: model.name(node)[0] }, model.name(node)[0]));
  }

  // The node that an arrow key leads to, or undefined. Siblings that are too thin to be shown can
  // be reached too: the graph then zooms to them.
  neighbour(key) {
    const { model, current } = this;
    if (key === "ArrowDown") return model.heavyChildren(current)[0];
    if (current === 0) return undefined;
    if (key === "ArrowUp") return model.parent[current];
    const siblings = model.heavyChildren(model.parent[current]);
    return siblings[siblings.indexOf(current) + (key === "ArrowLeft" ? -1 : 1)];
  }

  onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter" || event.key === " ") {
      this.zoom(this.current);
    } else if (event.key === "Escape") {
      this.zoom(0);
    } else if (event.key.startsWith("Arrow")) {
      const node = this.neighbour(event.key) ?? this.current;
      if (!this.shown.has(node)) this.zoom(node);
      this.makeCurrent(node);
      this.shown.get(node).scrollIntoView({ block: "nearest" });
    } else {
      return;
    }
    event.preventDefault();
  }
}

// Bytes by lifetime and access density, and the controls for the two thresholds of coldness.
"use strict";

const PLOT_MARGIN = { left: 58, right: 14, top: 6, bottom: 32 };
const PLOT_CELL_PIXELS = 5;
const MAX_LIFETIME_SECONDS = 4294967; // clang multiplies it by 1000 in 32 bits.

// Logarithmic, from `least` up. Anything smaller goes to a place for zero, one decade before.
class Axis {
  constructor(least, values, atLeast) {
    const most = values.reduce((a, b) => (Number.isFinite(b) && b > a ? b : a), atLeast);
    this.first = Math.log10(least);
    this.decades = Math.floor(Math.log10(most)) - this.first + 1;
  }

  fraction(value) {
    const decade = Math.max(Math.log10(value) - this.first, -0.7);
    return Math.min((decade + 1) / (this.decades + 1), 1);
  }

  value(fraction) {
    return 10 ** (fraction * (this.decades + 1) - 1 + this.first);
  }

  ticks(count) {
    const step = Math.ceil(this.decades / count);
    const ticks = [0];
    for (let i = step - 1; i <= this.decades; i += step) ticks.push(10 ** (this.first + i));
    return ticks;
  }
}

// 1, 2 and 5 times each power of ten, for a slider to stop at.
function roundValues(least, most) {
  const values = [0];
  for (let power = Math.log10(least); 10 ** power <= most; power++)
    values.push(...[1, 2, 5].map((digit) => Number(`${digit}e${power}`)));
  return values;
}

// The number with the fewest digits that is this 32-bit float.
function shortestFloat(value) {
  for (let digits = 1; ; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === Math.fround(value)) return short;
  }
}

class Plot {
  constructor(model, onChange) {
    this.model = model;
    this.onChange = onChange;
    const { cold_lifetime_s: lifetime, cold_density: density } = model.data.report.thresholds;
    this.given = { lifetime, density: shortestFloat(density) };
    this.givenColdBytes = model.classBytes[COLD];
    this.thresholds = { ...this.given };
    this.x = new Axis(1, model.points.lifetime, Math.max(lifetime * 1000, 2e5));
    this.y = new Axis(0.01, model.points.density, Math.max(density, 1));
    this.stops = {
      lifetime: roundValues(1, Math.min(this.x.value(1) / 1000, 1e5)),
      density: roundValues(0.01, this.y.value(1)),
    };
    for (const name of Object.keys(this.stops)) this.connect(name);
    byId("reset-thresholds").addEventListener("click", () => this.move(this.given));
    byId("plot").addEventListener("pointerdown", (event) => {
      event.target.setPointerCapture(event.pointerId);
      this.drag(event);
    });
    byId("plot").addEventListener("pointermove", (event) => {
      if (event.target.hasPointerCapture(event.pointerId)) this.drag(event);
    });
    this.showControls();
  }

  connect(name) {
    const slider = byId(`${name}-slider`);
    slider.max = this.stops[name].length - 1;
    slider.addEventListener("input", () => this.move({ [name]: this.stops[name][slider.value] }));
    const field = byId(name);
    field.addEventListener("input", () => {
      if (field.value !== "" && field.validity.valid) this.move({ [name]: field.valueAsNumber }, field);
    });
  }

  get moved() {
    return Object.keys(this.given).some((name) => this.thresholds[name] !== this.given[name]);
  }

  // `typedIn` is a field to leave as it is.
  move(change, typedIn) {
    Object.assign(this.thresholds, change);
    this.model.classify(this.moved ? this.thresholds : null);
    this.showControls(typedIn);
    this.onChange();
  }

  drag({ offsetX, offsetY }) {
    const { left, top, width, height } = this.area();
    const twoDigits = (value) => Number(value.toPrecision(2));
    const seconds = Math.round(twoDigits(this.x.value((offsetX - left) / width) / 1000));
    this.move({
      lifetime: Math.min(seconds, MAX_LIFETIME_SECONDS),
      density: twoDigits(this.y.value(1 - (offsetY - top) / height)),
    });
  }

  showControls(typedIn) {
    const { model } = this;
    for (const [name, value] of Object.entries(this.thresholds)) {
      const slider = byId(`${name}-slider`);
      slider.value = this.stops[name].findLastIndex((stop) => stop <= value);
      slider.setAttribute("aria-valuetext", value);
      if (byId(name) !== typedIn) byId(name).value = value;
    }
    const cold = model.classBytes[COLD];
    const change = cold - this.givenColdBytes;
    const rounded = this.moved && model.data.fractionBits < 23;
    byId("cold").textContent =
      `${rounded ? "About " : ""}${bytesText(cold)} cold (${shareText(cold, model.data.report.total.bytes)})` +
      (change ? `, ${bytesText(Math.abs(change))} ${change > 0 ? "more" : "less"} than before` : "") +
      (rounded ? `; lifetimes and densities are rounded to 1 part in ${2 ** model.data.fractionBits}` : "");
    const flag = (name, value) => element("span", {}, `-mllvm -memprof-${name}-cold-threshold=${value}`);
    byId("flags").replaceChildren(flag("ave-lifetime", this.thresholds.lifetime), " ",
                                  flag("lifetime-access-density", this.thresholds.density));
    byId("reset-thresholds").disabled = !this.moved;
  }

  area() {
    const { clientWidth, clientHeight } = byId("plot");
    const { left, right, top, bottom } = PLOT_MARGIN;
    const [width, height] = [clientWidth - left - right, clientHeight - top - bottom];
    return {
      left, top, width, height,
      right: left + width,
      bottom: top + height,
      xOf: (lifetime) => left + width * this.x.fraction(lifetime),
      yOf: (density) => top + height * (1 - this.y.fraction(density)),
    };
  }

  draw() {
    const canvas = byId("plot");
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(canvas);
    const colour = (name) => style.getPropertyValue(`--${name}`);
    pen.font = `11px ${style.fontFamily}`;
    const area = this.area();
    this.drawAxes(pen, area, colour);
    this.drawColdCorner(pen, area, colour);
    this.drawBubbles(pen, area, colour);
  }

  drawAxes(pen, area, colour) {
    const label = (text, x, y, textAlign) => {
      Object.assign(pen, { textAlign, textBaseline: "middle", fillStyle: colour("faint") });
      pen.fillText(text, x, y);
      pen.fillStyle = colour("rule");
    };
    const plain = (text) => text.replace(/\.0+(?!\d)|(?<=\.\d*[1-9])0+/, "");
    for (const lifetime of this.x.ticks(area.width / 64)) {
      const text = lifetime < 1000 ? `${lifetime} ms` : `${exactText(lifetime / 1000)} s`;
      label(lifetime ? text : "0", area.xOf(lifetime), area.bottom + 10,
            this.x.fraction(lifetime) > 0.99 ? "right" : "center");
      pen.fillRect(Math.round(area.xOf(lifetime)), area.top, 1, area.height);
    }
    for (const density of this.y.ticks(area.height / 22)) {
      label(plain(densityText(density)), area.left - 6, area.yOf(density), "right");
      pen.fillRect(area.left, Math.round(area.yOf(density)), area.width, 1);
    }
    label("average lifetime", area.left + area.width / 2, area.bottom + 25, "center");
    pen.save();
    pen.rotate(-Math.PI / 2);
    label("accesses/byte/s", -area.top - area.height / 2, 7, "center");
    pen.restore();
  }

  drawColdCorner(pen, area, colour) {
    const { lifetime, density } = this.thresholds;
    const x = lifetime ? area.xOf(lifetime * 1000) : area.left;
    const y = density ? area.yOf(density) : area.bottom;
    pen.fillStyle = pen.strokeStyle = colour("cold-ink");
    pen.globalAlpha = 0.14;
    pen.fillRect(x, y, area.right - x, area.bottom - y);
    pen.globalAlpha = 1;
    pen.lineWidth = 1.5;
    pen.stroke(new Path2D(`M ${x} ${area.bottom} V ${y} H ${area.right}`));
    pen.fillRect(x - 3.5, y - 3.5, 7, 7);
    Object.assign(pen, { textAlign: "right", textBaseline: "top" });
    pen.fillText("cold", area.right - 4, y + 4);
  }

  // Points of one class that fall close together share a bubble, whose area shows their bytes.
  drawBubbles(pen, area, colour) {
    const { points, pointClass, keepsPoint } = this.model;
    const bubbles = new Map();
    for (let i = 0; i < pointClass.length; i++) {
      if (keepsPoint && !keepsPoint(i)) continue;
      const [x, y] = [area.xOf(points.lifetime[i]), area.yOf(points.density[i])];
      if (Number.isNaN(x + y)) continue;
      const cell = Math.floor(x / PLOT_CELL_PIXELS) * 1000 + Math.floor(y / PLOT_CELL_PIXELS);
      const key = cell * CLASSES.length + pointClass[i];
      if (!bubbles.has(key)) bubbles.set(key, { x, y, kind: pointClass[i], bytes: 0 });
      bubbles.get(key).bytes += points.bytes[i];
    }
    const largestFirst = [...bubbles.values()].sort((a, b) => b.bytes - a.bytes);
    pen.globalAlpha = 0.6;
    for (const { x, y, kind, bytes } of largestFirst) {
      pen.fillStyle = colour(`${CLASSES[kind].key}-ink`);
      pen.beginPath();
      pen.arc(x, y, 1.5 + 13 * Math.sqrt(bytes / (largestFirst[0].bytes || 1)), 0, 2 * Math.PI);
      pen.fill();
    }
  }
}

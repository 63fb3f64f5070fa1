// Numbers as people read them, and making elements. Names only ever become text nodes.
"use strict";

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const threeDigits = (value) => value.toFixed((value < 99.95) + (value < 9.995));

function scaled(value, step, units) {
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= step;
  return threeDigits(value) + units[unit];
}

const exactText = (value) => String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ",");

const countedText = (count, noun) => `${exactText(count)} ${noun}${count === 1 ? "" : "s"}`;

function bytesText(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  return scaled(bytes, 1024, [" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"]);
}

function durationText(milliseconds) {
  if (milliseconds < 999.5) return `${Math.round(milliseconds)} ms`;
  const seconds = milliseconds / 1000;
  return seconds < 9999.5 ? `${threeDigits(seconds)} s` : `${threeDigits(seconds / 3600)} h`;
}

function densityText(density) {
  if (density < 0.1) return density ? density.toFixed(3) : "0";
  return scaled(density, 1000, ["", "k", "M", "G", "T", "P"]);
}

function shareText(part, whole) {
  if (!part || !whole) return "0%";
  if (part >= whole) return "100%";
  const percent = (100 * part) / whole;
  return percent < 0.05 ? "<0.1%" : `${Math.min(percent, 99.9).toFixed(1)}%`;
}

function weightText(value, { name, unit }) {
  if (unit === "bytes") return bytesText(value);
  if (unit === "milliseconds") return durationText(value);
  if (unit === "nanoseconds") return durationText(value / 1e6);
  return `${exactText(value)} ${name === "alloc_objects" ? "allocations" : name}`;
}

const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

function placeText({ file, line, column, line_offset: offset }) {
  if (!file) return offset || column ? `+${offset}:${column}` : "";
  return [baseName(file), line, line && column].filter(Boolean).join(":");
}

// The parts of a bar with the class "split", from pairs of a colour and an amount.
function splitParts(parts) {
  const whole = parts.reduce((sum, [, amount]) => sum + amount, 0);
  return parts.filter(([, amount]) => amount > 0).map(([colour, amount]) =>
    element("span", { style: `width: ${(100 * amount) / whole}%; background: ${colour}` }));
}

// The summary, and how its values are worded. Users' text enters the page only as text nodes.
"use strict";

const summary = JSON.parse(document.getElementById("summary").textContent);
const ACTIVITIES = ["compute", "transfer", "wait"];
const duration = summary.simulated_seconds ?? 0;
const rows = summary.rows ?? [];

const select = selector => document.querySelector(selector);
const sum = numbers => numbers.reduce((a, b) => a + b, 0);
const greatest = numbers => numbers.reduce((a, b) => Math.max(a, b), 0);
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const partsOf = (row, prefix = "") => ACTIVITIES.map(activity => row[`${prefix}${activity}_seconds`] ?? 0);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function reveal(selector, ...children) {
  const section = select(selector);
  section.hidden = false;
  section.append(...children);
  return section;
}

const countFormat = new Intl.NumberFormat("en");
const countText = count => countFormat.format(count);
const plural = (count, noun) => `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
const percentText = share => `${(100 * share).toFixed(1)}%`;

function timeText(seconds, digits = 3) {
  if (!seconds) return "0 s";
  const units = [["s", 1], ["ms", 1e-3], ["µs", 1e-6], ["ns", 1e-9]];
  const [unit, size] = units.find(([, size]) => seconds >= size) ?? units.at(-1);
  return `${Number((seconds / size).toPrecision(digits))} ${unit}`;
}

function sizeText(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  const power = clamp(Math.floor(Math.log2(bytes) / 10), 0, units.length - 1);
  return `${Number((bytes / 1024 ** power).toPrecision(power ? 3 : 4))} ${units[power]}`;
}

const placeText = row => (row.file ?? "") + (row.line ? `:${row.line}` : "");
const siteText = site => site.call + (site.file ? ` at ${placeText(site)}` : "");
const ranksText = row =>
  row.ranks > 1 ? `ranks ${countText(row.rank)} to ${countText(row.rank + row.ranks - 1)}` : `rank ${row.rank}`;

// `describe` gets a point within the target, and returns lines or nothing.
function offerTips(target, describe) {
  const tip = select("#tip");
  target.addEventListener("pointerleave", () => (tip.hidden = true));
  target.addEventListener("pointermove", event => {
    const box = target.getBoundingClientRect();
    const lines = describe(event.clientX - box.left, event.clientY - box.top);
    tip.hidden = !lines;
    if (!lines) return;
    tip.textContent = lines.join("\n");
    const beside = (at, size, room) => `${Math.max(0, at + size + 30 > room ? at - size - 14 : at + 14)}px`;
    tip.style.left = "0";
    tip.style.top = beside(event.clientY, tip.offsetHeight, innerHeight);
    tip.style.left = beside(event.clientX, tip.offsetWidth, innerWidth);
  });
}

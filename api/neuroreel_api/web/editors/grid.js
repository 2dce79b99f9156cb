// A pattern of units that are on or off: as a small picture, and as a grid to draw on.

import { svg } from "../dom.js";
import { pad } from "./pad.js";

const MOST_LINES = 40;

/** Return an SVG path of the units that are on, one horizontal run at a time. */
function outline(units, width) {
  let path = "";
  for (let at = 0; at < units.length; at++) {
    if (units[at] <= 0) continue;
    const start = at;
    while ((at + 1) % width && units[at + 1] > 0) at++;
    path += `M${start % width} ${Math.floor(start / width)}h${at - start + 1}v1H${start % width}z`;
  }
  return path;
}

export const unitsPath = (units, width) =>
  svg("path", { class: "units", d: outline(units, width) });

export const thumbnail = (units, [height, width]) =>
  svg("svg", { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" }, unitsPath(units, width));

/** Return the units for a grid of another shape. Each takes the value of the nearest old one. */
export function resized(units, [height, width], [rows, columns]) {
  const nearest = (place, from, to) => Math.floor(((place + 0.5) * from) / to);
  const unit = (_, at) =>
    units[
      nearest(Math.floor(at / columns), height, rows) * width +
        nearest(at % columns, width, columns)
    ];
  return Array.from({ length: rows * columns }, unit);
}

/**
 * Edit `units` in place. A stroke that starts on an off unit turns units on; any other erases.
 * `under` is an SVG element to draw over.
 */
export function gridPad(label, units, [rows, columns], finish, { under, strokesAcross = 16 } = {}) {
  const path = unitsPath(units, columns);
  const brush = Math.max(1, Math.round(Math.max(rows, columns) / strokesAcross));
  const unitAt = (x, y) => Math.floor(y) * columns + Math.floor(x);
  let [ink, isDrawn] = [1, true];

  function show() {
    path.setAttribute("d", outline(units, columns));
    isDrawn = true;
  }

  function draw(x, y, isFirst) {
    if (isFirst) ink = 1 - units[unitAt(x, y)];
    const [left, top] = [x, y].map((place) => Math.floor(place) - Math.floor((brush - 1) / 2));
    for (let row = Math.max(top, 0); row < Math.min(top + brush, rows); row++) {
      units.fill(ink, unitAt(Math.max(left, 0), row), unitAt(Math.min(left + brush, columns), row));
    }
    // One event of the pointer gives many points, and a photograph has many units.
    if (isDrawn) queueMicrotask(show);
    isDrawn = false;
  }

  const between = (length, line) =>
    Array.from({ length: length - 1 }, (_, index) => line(index + 1)).join("");
  const lines =
    Math.max(rows, columns) <= MOST_LINES &&
    svg("path", {
      class: "lines",
      d: between(columns, (x) => `M${x} 0v${rows}`) + between(rows, (y) => `M0 ${y}h${columns}`),
    });
  const tell = (x, y) =>
    `Row ${Math.ceil(y)}, column ${Math.ceil(x)}, ${units[unitAt(x, y)] ? "on" : "off"}`;
  return pad({
    label,
    columns,
    rows,
    marks: [under, path, lines],
    draw,
    finish,
    tell,
    stride: brush,
  });
}

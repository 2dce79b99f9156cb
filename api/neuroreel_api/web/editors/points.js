// Points of several classes, clicked onto the square from −1 to 1.

import { button, h, put, svg } from "../dom.js";
import { picker } from "../form/controls.js";
import { count } from "../words.js";
import { insteadOfPad, pad } from "./pad.js";

const CELLS = 21;
const CLASSES = [0, 1, 2, 3];
const SPACING = 0.07; // between the points of one stroke

const toPlane = (x, y) =>
  [(2 * x) / CELLS - 1, 1 - (2 * y) / CELLS].map((value) => +value.toFixed(3));

// One scale for both axes keeps the drawing's proportions.
export const FIRST_POINTS = { points: [], labels: [], scaling: "together" };

const fitsThePad = ({ points, labels }) =>
  labels?.every((label) => CLASSES.includes(label)) &&
  points.every((point) => point.length === 2 && point.every((value) => Math.abs(value) <= 1));

/** The service colors the classes that exist, in order. If one is skipped, name the pad's colors. */
export function colorsOfDrawing(draft) {
  const data = draft.spec.dataset;
  const used = data && fitsThePad(data) ? CLASSES.filter((each) => data.labels.includes(each)) : [];
  if (used.every((label, index) => label === index)) return [];
  return used.map((label) => {
    const sample = h("i", { class: `class-${label}`, "data-theme": draft.spec.view?.theme });
    document.body.append(sample);
    const { color } = getComputedStyle(sample);
    sample.remove();
    return color;
  });
}

export function points(form) {
  const data = form.draft.get("/dataset");
  const clear = () => form.edit("/dataset", structuredClone(FIRST_POINTS), { redraw: true });
  if (!fitsThePad(data))
    return insteadOfPad(form, "/dataset/points", count(data.points.length, "point"), clear);

  const dots = svg("g");
  const tally = h("span", { class: "hint" });
  let label = data.labels.at(-1) ?? 0;

  const dot = ([x, y], index) =>
    svg("circle", {
      class: `class-${data.labels[index]}`,
      cx: ((x + 1) * CELLS) / 2,
      cy: ((1 - y) * CELLS) / 2,
      r: 0.3,
    });

  function draw(x, y, isFirst) {
    const [point, last] = [toPlane(x, y), data.points.at(-1)];
    if (!isFirst && last && Math.hypot(point[0] - last[0], point[1] - last[1]) < SPACING) return;
    data.labels.push(label);
    dots.append(dot(point, data.points.push(point) - 1));
  }

  const finish = () => form.edit("/dataset", data);
  form.watch(() => {
    put(dots, data.points.map(dot));
    tally.textContent = count(data.points.length, "point");
  });
  const lacksClasses = () => new Set(data.labels).size < 2;
  form.require("/dataset/points", () => lacksClasses() && "Draw points of two classes or more.", {
    afterRun: true,
  });

  const classes = CLASSES.map((value) => ({
    value,
    checked: value === label,
    label: `Class ${value}`,
    content: [h("i", { class: `swatch class-${value}` }), value],
  }));
  const tell = (x, y) => `${toPlane(x, y).join(", ")}. ${tally.textContent}`;
  const lines = svg("path", {
    class: "lines",
    d: `M${CELLS / 2} 0v${CELLS}M0 ${CELLS / 2}h${CELLS}`,
  });
  return form.labeled(
    "/dataset/points",
    [
      picker("chips", "radio", classes, (value) => (label = value)),
      pad({
        label: "Points",
        columns: CELLS,
        rows: CELLS,
        marks: [lines, dots],
        draw,
        finish,
        tell,
      }),
      h("div", { class: "actions" }, button("Clear", clear), tally),
    ],
    {
      label: "Pick a class, then click or drag",
      group: true,
      help: "Draw two classes or more, and see whether the network can part them.",
    },
  );
}

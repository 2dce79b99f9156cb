// Points of several classes, clicked onto the square from −1 to 1.

import { button, h, put, svg } from "../dom.js";
import { picker } from "../form/fields.js";
import { count } from "../words.js";
import { pad } from "./pad.js";

const CELLS = 21;
const CLASSES = [0, 1, 2, 3];
const SPACING = 0.07; // between the points of one stroke

const toPlane = (x, y) =>
  [(2 * x) / CELLS - 1, 1 - (2 * y) / CELLS].map((value) => +value.toFixed(3));

const fitsThePad = ({ points, labels }) =>
  points.every((point) => point.length === 2 && point.every((value) => Math.abs(value) <= 1)) &&
  labels.every((label) => CLASSES.includes(label));

export function points(form) {
  const data = form.draft.get("/dataset");
  if (!fitsThePad(data)) {
    const clear = () => form.edit("/dataset", { points: [], labels: [] }, { redraw: true });
    const description = h(
      "p",
      { class: "hint" },
      `${count(data.points.length, "point")} came with the request.`,
    );
    const controls = [description, button("Draw others", clear)];
    return form.frame("/dataset/points", controls, { group: true });
  }

  const dots = svg("g");
  const tally = h("span", { class: "hint" });
  const strokes = [];
  let label = 0;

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
    if (isFirst) strokes.push(data.points.length);
    data.labels.push(label);
    dots.append(dot(point, data.points.push(point) - 1));
  }

  const finish = () => form.edit("/dataset", data);
  const keep = (length) => {
    data.points.length = data.labels.length = Math.max(0, Math.min(length, data.points.length));
    finish();
  };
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
    class: "rules",
    d: `M${CELLS / 2} 0v${CELLS}M0 ${CELLS / 2}h${CELLS}`,
  });
  return form.frame(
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
      h(
        "div",
        { class: "actions" },
        button("Undo", () => keep(strokes.pop() ?? data.points.length - 1)),
        button("Clear", () => keep(0)),
        tally,
      ),
    ],
    {
      label: "Pick a class, then click or drag",
      group: true,
      help: "Draw two classes or more, and see whether the network can part them.",
    },
  );
}

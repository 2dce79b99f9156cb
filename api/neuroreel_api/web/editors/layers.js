// The hidden layers: a sketch of the network, and the width of each.

import { h, iconButton, put, svg } from "../dom.js";
import { numberInput } from "../form/controls.js";
import { outOfBounds } from "../service/schema.js";
import { count } from "../words.js";

const POINTER = "/network/hidden";
const [WIDTH, HEIGHT, MOST_DOTS] = [300, 64, 7];

function sketch(widths) {
  const columns = [2, ...widths, 2].map((units, layer) => {
    const dots = Math.min(units, MOST_DOTS);
    const x = 6 + (layer * (WIDTH - 12)) / (widths.length + 1);
    return Array.from({ length: dots }, (_, dot) => [x, HEIGHT / 2 + 9 * (dot - (dots - 1) / 2)]);
  });
  const links = columns
    .slice(1)
    .flatMap((column, layer) =>
      column.flatMap((to) => columns[layer].map((from) => `M${from}L${to}`)),
    );
  const look = (layer, dot) => (layer > widths.length ? `class-${dot}` : layer ? "unit" : "input");
  return [
    svg("path", { class: "links", d: links.join("") }),
    columns.map((column, layer) =>
      column.map(([cx, cy], dot) => svg("circle", { cx, cy, r: 3.4, class: look(layer, dot) })),
    ),
  ];
}

export function layers(form) {
  const { value: widths, fallback, schema } = form.draft.field(POINTER);
  const inputs = widths.map((value, layer) =>
    numberInput(schema.items, { value, "aria-label": `Units in layer ${layer + 1}` }),
  );
  const typed = () => inputs.map((input) => input.valueAsNumber);
  const error = () =>
    typed()
      .map((width) => outOfBounds(width, schema.items))
      .find(Boolean);
  const current = () => form.draft.get(POINTER);
  const resize = (next) => form.edit(POINTER, next, { redraw: true });
  const picture = svg("svg", {
    class: "network",
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    "aria-hidden": "true",
  });
  form.watch(() => put(picture, sketch(current())));
  form.require(POINTER, error);

  const oninput = () => form.edit(POINTER, error() ? current() : typed());
  return form.labeled(
    POINTER,
    [
      h(
        "div",
        { class: "stepper" },
        h("span", { class: "hint" }, count(widths.length, "hidden layer")),
        iconButton("minus", "Remove a layer", () => resize(current().slice(0, -1))),
        iconButton("plus", "Add a layer", () =>
          resize([...current(), current().at(-1) ?? fallback[0]]),
        ),
      ),
      picture,
      h("div", { class: "widths", oninput }, inputs),
    ],
    { group: true, bare: true },
  );
}

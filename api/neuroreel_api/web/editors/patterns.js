// Patterns to store, drawn on a grid.

import { button, h, iconButton, put } from "../dom.js";
import { picker } from "../form/fields.js";
import { count } from "../words.js";
import { gridPad, thumbnail } from "./grid.js";

const SIDES = [5, 8, 10, 12, 16, 24];
const bits = (picture) => Array.from(picture.replaceAll(/\s/g, ""), (unit) => Number(unit === "#"));

export const FIRST_DRAWINGS = {
  values: [
    `.......... .###..###. ########## ########## ##########
     .########. ..######.. ...####... ....##.... ..........`,
    `..######.. .#......#. #..#..#..# #..#..#..# #........#
     #.#....#.# #..####..# #........# .#......#. ..######..`,
    `....##.... ...####... ..######.. .########. ##########
     .#......#. .#..##..#. .#..##..#. .#..##..#. .########.`,
  ].map(bits),
  shape: [10, 10],
};

function resized(units, [height, width], side) {
  const nearest = (place, size) => Math.floor(((place + 0.5) * size) / side);
  const unit = (_, at) =>
    units[nearest(Math.floor(at / side), height) * width + nearest(at % side, width)];
  return Array.from({ length: side * side }, unit);
}

export function drawnPatterns(form) {
  const { values, shape } = form.draft.get("/patterns");
  if (!shape) {
    const restart = () => form.edit("/patterns", structuredClone(FIRST_DRAWINGS), { redraw: true });
    const description = h(
      "p",
      { class: "hint" },
      `${count(values.length, "pattern")} came with the request.`,
    );
    const controls = [description, button("Draw others", restart)];
    return form.frame("/patterns/values", controls, { group: true });
  }

  const rows = values.map((row) => row.map((unit) => Number(unit > 0)));
  const [thumbnailHolder, padHolder] = [h("div"), h("div")];
  const remove = button("Remove", () => change(() => rows.splice(chosen, 1)));
  let chosen = 0;

  function save() {
    form.edit("/patterns/values", rows);
    showThumbnails();
  }

  function showThumbnails() {
    const items = rows.map((row, index) => ({
      value: index,
      label: `Pattern ${index + 1}`,
      content: thumbnail(row, shape),
      checked: index === chosen,
    }));
    put(thumbnailHolder, picker("thumbnails", "radio", items, showPad));
    remove.disabled = rows.length < 2;
  }

  function showPad(index) {
    chosen = Math.min(index, rows.length - 1);
    put(padHolder, gridPad(`Pattern ${chosen + 1}`, rows[chosen], shape, save));
  }

  function change(action, next = chosen) {
    action();
    showPad(next);
    save();
  }

  const add = () => change(() => rows.push(rows[0].map(() => 0)), rows.length);
  const resize = ({ target }) => {
    const side = Number(target.value);
    const next = { values: rows.map((row) => resized(row, shape, side)), shape: [side, side] };
    form.edit("/patterns", next, { redraw: true });
  };
  const sizes = h(
    "select",
    { "aria-label": "Size of the grid", onchange: resize },
    h("option", { hidden: true }, shape.join(" × ")),
    SIDES.map((side) => h("option", { value: side }, `${side} × ${side}`)),
  );

  showPad(0);
  showThumbnails();
  const clear = button("Clear", () => change(() => rows[chosen].fill(0)));
  return form.frame(
    "/patterns/values",
    [
      h("div", { class: "shelf" }, thumbnailHolder, iconButton("plus", "Add a pattern", add)),
      padHolder,
      h("div", { class: "actions" }, clear, remove, sizes),
    ],
    { label: "Drawings", group: true, bare: true, help: "Click or drag to turn units on and off." },
  );
}

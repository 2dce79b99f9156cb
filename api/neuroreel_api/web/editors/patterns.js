// Patterns to store, drawn on a grid.

import { button, h, iconButton, put } from "../dom.js";
import { picker } from "../form/controls.js";
import { areDrawn, asBits } from "../service/stored-patterns.js";
import { count } from "../words.js";
import { gridPad, resized, thumbnail } from "./grid.js";
import { insteadOfPad } from "./pad.js";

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

let lastChosen = 0;

export function drawnPatterns(form) {
  const patterns = form.draft.get("/patterns");
  const { values, shape } = patterns;
  if (!areDrawn(patterns)) {
    const restart = () => form.edit("/patterns", structuredClone(FIRST_DRAWINGS), { redraw: true });
    return insteadOfPad(form, "/patterns/values", count(values.length, "pattern"), restart);
  }

  const rows = values.map(asBits);
  const [thumbnailHolder, padHolder] = [h("div"), h("div")];
  // The choice outlasts a redraw, so that an undone stroke is seen to go.
  let chosen = Math.min(lastChosen, rows.length - 1);
  const remove = button("Remove", () => replace(rows.toSpliced(chosen, 1), shape));

  function replace(values, shape) {
    form.edit("/patterns", { values, shape }, { redraw: true });
  }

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
    chosen = lastChosen = index;
    put(padHolder, gridPad(`Pattern ${chosen + 1}`, rows[chosen], shape, save));
  }

  function change(action, next = chosen) {
    action();
    showPad(next);
    save();
  }

  const add = () => change(() => rows.push(rows[0].map(() => 0)), rows.length);
  const resize = ({ target }) => {
    const next = Array(2).fill(Number(target.value));
    replace(
      rows.map((row) => resized(row, shape, next)),
      next,
    );
  };
  const sizes = h(
    "select",
    { "aria-label": "Size of the grid", onchange: resize },
    h("option", { hidden: true }, shape.join(" × ")),
    SIDES.map((side) => h("option", { value: side }, `${side} × ${side}`)),
  );

  showPad(chosen);
  showThumbnails();
  const clear = button("Clear", () => change(() => rows[chosen].fill(0)));
  return form.labeled(
    "/patterns/values",
    [
      h("div", { class: "shelf" }, thumbnailHolder, iconButton("plus", "Add a pattern", add)),
      padHolder,
      h("div", { class: "actions" }, clear, remove, sizes),
    ],
    { label: "Drawings", group: true, bare: true, help: "Click or drag to turn units on and off." },
  );
}

// A mask painted over the stored patterns. What it covers is hidden in every cue.

import { button, h, put, svg } from "../dom.js";
import { picker } from "../form/controls.js";
import { gridPad, resized, thumbnail, unitsPath } from "./grid.js";
import { onStoredPatterns } from "./stored.js";

const POINTER = "/cues/hide/mask";
const STROKES_ACROSS = 7;

export const FIRST_MASK = { hide: { mask: [] } };

export function paintedMask(form) {
  const isBlank = () => !form.draft.get(POINTER).some((row) => row.includes(1));
  form.require(POINTER, () => isBlank() && "Paint over the part to hide.", { afterRun: true });
  const editor = onStoredPatterns(form, (stored) => pad(form, stored));
  const help = "Drag to hide a part of every pattern. A stroke that starts on the mask erases it.";
  return form.labeled(POINTER, editor, { label: "Paint over the part to hide", group: true, help });
}

function pad(form, { shape, patterns }) {
  const [height, width] = shape;
  const given = form.draft.get(POINTER);
  // A mask may also be flat rows, each as long as a pattern. The pad shows the first.
  const isFlat = given[0]?.length === height * width;
  const fits = isFlat || !given.length || (given.length === height && given[0].length === width);
  const mask = isFlat
    ? [...given[0]]
    : given.length
      ? resized(given.flat(), [given.length, given[0].length], shape)
      : Array(height * width).fill(0);
  const padHolder = h("div", { class: "masked" });
  let chosen = 0;

  const rows = () =>
    Array.from({ length: height }, (_, y) => mask.slice(y * width, (y + 1) * width));
  const save = (options) => form.edit(POINTER, rows(), options);
  const show = (index) => {
    const { units, picture } = patterns[(chosen = index)];
    const under = units ? unitsPath(units, width) : svg("image", { href: picture, width, height });
    const options = { under, strokesAcross: STROKES_ACROSS };
    put(padHolder, gridPad("Mask", mask, shape, save, options));
  };
  const clear = () => {
    mask.fill(0);
    show(chosen);
    save();
  };
  const items = patterns.map(({ units, picture, label }, index) => ({
    value: index,
    label: `Show ${label ?? `pattern ${index + 1}`}`,
    content: units ? thumbnail(units, shape) : h("img", { src: picture, alt: "" }),
    checked: index === chosen,
  }));

  show(chosen);
  if (!fits) save({ isAutomatic: true });
  return [
    picker("thumbnails", "radio", items, show),
    padHolder,
    h("div", { class: "actions" }, button("Clear the mask", clear)),
  ];
}

// A cue made by hand: a stored pattern, which the user can draw on and erase.

import { button, h, hint, put } from "../dom.js";
import { asBits } from "../service/stored-patterns.js";
import { gridPad, thumbnail } from "./grid.js";
import { FIRST_MASK } from "./mask.js";
import { onStoredPatterns } from "./stored.js";

const POINTER = "/cues/values";
const NOISE_SHARE = 0.1;

export function cueByHand(form) {
  const isEmpty = () => !form.draft.get(POINTER).length;
  const controls = (stored) => (stored.patterns[0].units ? pad(form, stored) : noPad(form));
  form.require(POINTER, () => isEmpty() && "There is no cue yet.", { afterRun: true });
  return form.labeled(POINTER, onStoredPatterns(form, controls, isEmpty), {
    label: "Pick a pattern, then damage it",
    group: true,
    help: "Click or drag to turn units on and off.",
  });
}

function noPad(form) {
  const paint = () => form.edit("/cues", structuredClone(FIRST_MASK), { redraw: true });
  const text = "These pictures keep their tones, so their units are not just on or off.";
  return [hint(text), button("Paint a mask over them", paint)];
}

function pad(form, { shape, patterns }) {
  const given = form.draft.get("/cues");
  const [first, ...rest] = given.values.map((each) => each.flat());
  const fits = first?.length === patterns[0].units.length;
  const others = fits ? rest : [];
  const padHolder = h("div");
  let cue;
  // The service needs the pattern that was picked, to tell a recall of it from that of another.
  let sources = fits ? given.sources : [0];

  const save = (options) =>
    form.edit("/cues", { values: [cue, ...others], ...(sources && { sources }) }, options);
  const use = (units) => put(padHolder, gridPad("Cue", (cue = units), shape, save));
  const action = (label, make, attributes) => {
    const change = () => {
      use(make());
      save();
    };
    return button(label, change, attributes);
  };
  const start = ({ units, label }, index) => {
    const pick = () => {
      if (sources || !others.length) sources = [index, ...(sources?.slice(1) ?? [])];
      for (const [at, each] of starts.entries()) each.ariaPressed = at === index;
      return [...units];
    };
    return action(thumbnail(units, shape), pick, {
      "aria-label": `Start from pattern ${index + 1}`,
      "aria-pressed": String(index === sources?.[0]),
      title: label,
    });
  };
  const starts = patterns.map(start);

  use(asBits(fits ? first : patterns[0].units));
  if (!fits) save({ isAutomatic: true });
  return [
    h("div", { class: "thumbnails" }, starts),
    padHolder,
    h(
      "div",
      { class: "actions" },
      action("Add noise", () => cue.map((unit) => (Math.random() < NOISE_SHARE ? 1 - unit : unit))),
      action("Invert", () => cue.map((unit) => 1 - unit)),
      action("Clear", () => cue.map(() => 0)),
    ),
  ];
}

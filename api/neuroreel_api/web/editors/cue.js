// A cue made by hand: a stored pattern, which the user can draw on and erase.

import { button, h, put } from "../dom.js";
import { storedPatterns } from "../service/stored-patterns.js";
import { gridPad, thumbnail } from "./grid.js";

const POINTER = "/cues/values";
const TYPING_MS = 250;
const NOISE_SHARE = 0.1;

export function cueByHand(form) {
  const editor = h(
    "div",
    { class: "stack" },
    h("p", { class: "hint" }, "Give some patterns to store first."),
  );
  let asked, timer;

  async function load(patterns, seed) {
    if (!editor.isConnected || form.faults().some(({ pointer }) => pointer.startsWith("/patterns")))
      return;
    const thisRequest = asked;
    try {
      const stored = await storedPatterns(patterns, seed);
      if (thisRequest === asked && editor.isConnected) show(stored);
    } catch (problem) {
      if (thisRequest === asked) put(editor, h("p", { class: "hint" }, problem.message));
    }
  }

  function show({ shape, rows }) {
    const padHolder = h("div");
    const [given, ...others] = form.draft.get(POINTER);
    const fits = given?.length === rows[0].length;
    let cue;
    const save = () => form.edit(POINTER, fits ? [cue, ...others] : [cue]);
    const use = (units) => put(padHolder, gridPad("Cue", (cue = units), shape, save));
    const change = (make) => () => {
      use(make());
      save();
    };
    const start = (row, index) =>
      button(
        thumbnail(row, shape),
        change(() => [...row]),
        { "aria-label": `Start from pattern ${index + 1}` },
      );
    const withNoise = () => cue.map((unit) => (Math.random() < NOISE_SHARE ? 1 - unit : unit));
    put(
      editor,
      h("div", { class: "thumbnails" }, rows.map(start)),
      padHolder,
      h(
        "div",
        { class: "actions" },
        button("Add noise", change(withNoise)),
        button(
          "Invert",
          change(() => cue.map((unit) => 1 - unit)),
        ),
        button(
          "Clear",
          change(() => cue.map(() => 0)),
        ),
      ),
    );
    use((fits ? given : rows[0]).map((unit) => Number(unit > 0)));
    if (!fits) save();
  }

  form.watch(() => {
    const [patterns, seed] = [form.draft.get("/patterns"), form.draft.get("/seed")];
    const key = JSON.stringify([patterns, seed]);
    if (key === asked && form.draft.get(POINTER).length) return;
    clearTimeout(timer);
    timer = setTimeout(load, asked ? TYPING_MS : 0, patterns, seed);
    asked = key;
  });
  form.require(POINTER, () => !form.draft.get(POINTER).length && "There is no cue yet.", {
    afterRun: true,
  });
  const help = "Click or drag to turn units on and off.";
  return form.frame(POINTER, editor, {
    label: "Pick a pattern, then damage it",
    group: true,
    help,
  });
}

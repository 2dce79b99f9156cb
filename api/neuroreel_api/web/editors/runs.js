// The runs of a comparison: the setting that varies, and each run's value and name.

import { button, h, removeButton } from "../dom.js";
import { field } from "../form/fields.js";
import { runNames, valueIn, variedIn } from "../form/run-changes.js";
import { steps } from "../service/schema.js";
import { labelOf } from "../words.js";

// What can be varied, and the values that a comparison of it starts with.
const VARIABLES = {
  "/network/hidden": [[], [2], [16, 16]],
  "/network/activation": ["linear", "relu", "tanh"],
  "/network/extra_inputs": [[], ["squares"], ["sines"]],
  "/training/learning_rate": [0.0005, 0.005, 0.5],
  "/training/optimizer": ["sgd", "momentum", "adam"],
  "/training/batch_size": [4, 32, 256],
  "/training/l2": [0, 0.001, 0.01],
  "/training/l1": [0, 0.001, 0.01],
  "/seed": [0, 1, 2],
};

const nested = (pointer, value) =>
  steps(pointer).reduceRight((inner, name) => ({ [name]: inner }), structuredClone(value));

export const firstRuns = (pointer = "/network/hidden") =>
  VARIABLES[pointer].map((value) => nested(pointer, value));

export function runs(form) {
  const { draft } = form;
  const { value: all, schema } = draft.field("/runs");
  const varied = variedIn(draft);
  const replace = (next) => form.edit("/runs", next, { redraw: true });
  const isListed = varied.length === 1 && varied[0] in VARIABLES;
  const vary = h(
    "select",
    { onchange: ({ target }) => replace(firstRuns(target.value)) },
    !isListed && h("option", { hidden: true }, varied.map(labelOf).join(", ")),
    Object.keys(VARIABLES).map((value) =>
      h("option", { value, selected: isListed && value === varied[0] }, labelOf(value)),
    ),
  );

  const row = (run, index) => {
    const control = (pointer) => {
      const [at, value] = [`/runs/${index}${pointer}`, valueIn(run, pointer, draft)];
      const isPlain = draft.has(at) && !Array.isArray(value?.[0]);
      return isPlain && field(form, at, { value, required: true, unset: "None" });
    };
    const name = field(form, `/runs/${index}/name`, { required: false });
    form.watch(() => (name.querySelector("input").placeholder = runNames(draft)[index]));
    const remove = () => replace(all.toSpliced(index, 1));
    return h(
      "div",
      { class: "run wide", role: "group", "aria-label": `Run ${index + 1}` },
      h("div", { class: "rows" }, varied.map(control), name),
      removeButton(`Remove run ${index + 1}`, remove, { disabled: all.length <= schema.minItems }),
    );
  };
  const add = () => {
    const { name, ...last } = structuredClone(all.at(-1));
    replace([...all, last]);
  };
  const help = "The setting that differs from run to run. The runs share all the others.";
  return [
    form.labeled("/runs", vary, { label: "Vary", help }),
    button("Add a run", add, { class: "beside", disabled: all.length >= schema.maxItems }),
    all.map(row),
  ];
}

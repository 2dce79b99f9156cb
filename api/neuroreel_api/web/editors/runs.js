// The runs of a comparison: the setting that varies, and each run's value and name.

import { button, h, iconButton } from "../dom.js";
import { field } from "../form/fields.js";
import { isObject } from "../service/sent.js";
import { words } from "../words.js";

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
const LONGEST_NAME = 90;

const nested = (pointer, value) =>
  pointer
    .split("/")
    .slice(1)
    .reduceRight((inner, name) => ({ [name]: inner }), structuredClone(value));

export const firstRuns = (pointer = "/network/hidden") =>
  VARIABLES[pointer].map((value) => nested(pointer, value));

/** List `[pointer, value]` for each field that a run changes. */
const changesOf = ({ name, ...parts }) =>
  Object.entries(parts).flatMap(([part, value]) =>
    isObject(value)
      ? Object.entries(value).map(([name, item]) => [`/${part}/${name}`, item])
      : [[`/${part}`, value]],
  );

const variedIn = ({ spec }) => [
  ...new Set(spec.runs.flatMap((run) => changesOf(run).map(([pointer]) => pointer))),
];

const valueIn = (run, pointer, draft) =>
  new Map(changesOf(run)).get(pointer) ?? sharedValue(draft, pointer);

// The shared data may be of another form, which has no such field.
const sharedValue = (draft, pointer) => (draft.has(pointer) ? draft.get(pointer) : undefined);

const labelOf = (pointer) => words(pointer.split("/").pop());

function phrase(pointer, value) {
  if (pointer === "/network/hidden")
    return value.length ? `${value.join("–")} units` : "No hidden layer";
  if (typeof value === "string") return words(value);
  return `${labelOf(pointer)}: ${[value ?? []].flat().join(", ") || "none"}`;
}

/** Name each run after what it changes. */
export function runNames(draft) {
  const varied = variedIn(draft);
  const names = draft.spec.runs.map((run) =>
    varied
      .map((pointer) => phrase(pointer, valueIn(run, pointer, draft)))
      .join(", ")
      .slice(0, LONGEST_NAME),
  );
  const isUnique = (name) => name && names.indexOf(name) === names.lastIndexOf(name);
  return names.map((name, index) => (isUnique(name) ? name : `${name} (${index + 1})`.trim()));
}

/** The service fills in each part that a run changes. Keep only the fields that vary. */
export function shortenRuns(draft) {
  const varies = (pointer) =>
    draft.spec.runs.some(
      (run) =>
        JSON.stringify(valueIn(run, pointer, draft)) !==
        JSON.stringify(sharedValue(draft, pointer)),
    );
  for (const pointer of variedIn(draft).filter((each) => !varies(each))) {
    for (const index of draft.spec.runs.keys()) draft.set(`/runs/${index}${pointer}`, undefined);
  }
}

export function runs(form) {
  const { draft } = form;
  const { value: all, form: schema } = draft.field("/runs");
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
      iconButton("cross", `Remove run ${index + 1}`, remove, {
        class: "square quiet",
        disabled: all.length <= schema.minItems,
      }),
    );
  };
  const add = () => {
    const { name, ...last } = structuredClone(all.at(-1));
    replace([...all, last]);
  };
  const help = "The setting that differs from run to run. The runs share all the others.";
  return [
    form.frame("/runs", vary, { label: "Vary", help }),
    button("Add a run", add, { class: "beside", disabled: all.length >= schema.maxItems }),
    all.map(row),
  ];
}

/** Say whether every run has a value of its own here, so that the shared one means nothing. */
export const isOverridden = ({ spec }, pointer) =>
  Boolean(spec.runs?.every((run) => new Map(changesOf(run)).has(pointer)));

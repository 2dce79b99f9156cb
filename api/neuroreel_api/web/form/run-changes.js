// What each run of a comparison changes in the shared settings, and the name that follows from it.

import { isObject, isSame } from "../values.js";
import { hiddenLayers, labelOf, words } from "../words.js";

const LONGEST_NAME = 90;

/** List `[pointer, value]` for each field that a run changes. */
const changesOf = ({ name, ...parts }) =>
  Object.entries(parts).flatMap(([part, value]) =>
    isObject(value)
      ? Object.entries(value).map(([name, item]) => [`/${part}/${name}`, item])
      : [[`/${part}`, value]],
  );

export const variedIn = ({ spec }) => [
  ...new Set(spec.runs.flatMap((run) => changesOf(run).map(([pointer]) => pointer))),
];

export const valueIn = (run, pointer, draft) =>
  new Map(changesOf(run)).get(pointer) ?? sharedValue(draft, pointer);

// The shared data may have another schema, which has no such field.
const sharedValue = (draft, pointer) => (draft.has(pointer) ? draft.get(pointer) : undefined);

function phrase(pointer, value) {
  if (pointer === "/network/hidden") return hiddenLayers(value);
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
      (run) => !isSame(valueIn(run, pointer, draft), sharedValue(draft, pointer)),
    );
  for (const pointer of variedIn(draft).filter((each) => !varies(each))) {
    for (const index of draft.spec.runs.keys()) draft.set(`/runs/${index}${pointer}`, undefined);
  }
}

/** Say whether every run has a value of its own here, so that the shared one means nothing. */
export const isOverridden = ({ spec }, pointer) =>
  Boolean(spec.runs?.every((run) => new Map(changesOf(run)).has(pointer)));

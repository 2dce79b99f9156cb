// The settings that a sweep varies, and the patterns and cues that it needs for them.

import { button, h } from "../dom.js";
import { field } from "./fields.js";

const OVERS = ["/over", "/and_over"];

// The service has no usual thresholds, so a sweep over them starts from a range.
const FIRST_RANGES = { threshold: { start: -1, stop: 1.05, step: 0.1 } };

const PHASE_DIAGRAM = {
  patterns: { name: "random", units: 1000 },
  cues: { noise: 0, first_patterns: 3 },
  rule: ["hebb"],
  dynamics: { update: "async", max_steps: 30 },
  over: { parameter: "load", start: 0.005, stop: 0.2, step: 0.01 },
  and_over: { parameter: "temperature", start: 0.0375, stop: 1.5, step: 0.075 },
  outputs: ["sweep.png", "overlap.png"],
};

const overs = ({ spec }) =>
  spec.kind === "hopfield.sweep" ? OVERS.slice(0, spec.and_over ? 2 : 1) : [];

/** List the parameters that are varied: none, unless the job is a sweep. */
export const swept = (draft) => overs(draft).map((over) => draft.get(`${over}/parameter`));

/** A sweep over noise adds noise to copies of the patterns. One over load makes new patterns. */
export function suitsSweep(draft, { values, uploads, random } = {}) {
  const varied = swept(draft);
  if (varied.includes("noise")) return !(values ?? uploads ?? random);
  return !(varied.includes("load") && (values ?? uploads));
}

function valuesOf(form, over) {
  if (form.draft.get(`${over}/step`) === undefined)
    return field(form, `${over}/values`, { wide: true, unset: "The usual values" });
  const bound = (name) => field(form, `${over}/${name}`, { required: true });
  return h("div", { class: "rows three wide" }, ["start", "stop", "step"].map(bound));
}

export function sweepSection(form) {
  const { draft } = form;
  const [first, second] = swept(draft);
  const others = draft.field("/over/parameter").schema.enum.filter((name) => name !== first);
  const setUp = () => {
    draft.set("/over", PHASE_DIAGRAM.over);
    tidySweep(form, "/kind"); // which sets the user's patterns and cues aside
    Object.assign(draft.spec, structuredClone(PHASE_DIAGRAM));
    form.edit("/trials", undefined, { redraw: true });
  };
  return form.section(
    "Sweep",
    "/over",
    field(form, "/over/parameter", { label: "Vary", redraw: true }),
    field(form, "/trials"),
    valuesOf(form, "/over"),
    field(form, "/and_over/parameter", {
      label: "And vary",
      help: draft.field("/and_over").help,
      schema: { enum: others },
      value: second,
      fallback: undefined,
      unset: "Nothing else",
      wide: true,
      redraw: true,
    }),
    second && valuesOf(form, "/and_over"),
    !second && button("Set up the phase diagram", setUp, { class: "link wide" }),
  );
}

export function tidySweep({ draft, setAside }, pointer) {
  const over = OVERS.find((each) => pointer === `${each}/parameter`);
  if (over) {
    const parameter = over === "/over" ? draft.get(pointer) : draft.field(pointer).given;
    draft.set(over, parameter && { parameter, ...FIRST_RANGES[parameter] });
    if (new Set(swept(draft)).size < overs(draft).length) draft.set("/and_over", undefined);
  } else if (pointer !== "/kind") return;

  // A sweep may take over a field. What was drawn or dropped there comes back afterwards.
  const needs = {
    "/patterns": (given) => !swept(draft).includes("load") || given?.name === "random",
    "/cues": (given) => suitsSweep(draft, given),
  };
  for (const [field, suits] of Object.entries(needs)) {
    if (!draft.has(field)) continue;
    if (setAside.has(field) && suits(setAside.get(field))) {
      draft.set(field, setAside.get(field));
      setAside.delete(field);
    } else if (!suits(draft.field(field).given)) {
      setAside.set(field, draft.field(field).given);
      draft.set(field, field === "/patterns" ? { name: "random" } : undefined);
    }
  }
  if (swept(draft).includes("noise")) draft.set("/cues/flips", undefined);
}

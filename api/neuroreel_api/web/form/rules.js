// The learning rule, and the fields that only some rules take.

import { field, several } from "./fields.js";
import { swept } from "./sweep.js";

const OF_ONE_RULE = { power: "dense", beta: "continuous", similarity: "continuous" };
const NEED_WEIGHTS = ["threshold", "temperature", "damage"];

const hasPictures = ({ spec: { patterns } }) =>
  Boolean(patterns?.uploads) || patterns?.name === "photos";

const mayHaveTones = (draft) => hasPictures(draft) || swept(draft).includes("beta");

/** A sweep compares two usual rules, except where the service chooses by the patterns' tones. */
const isLeftOpen = (draft) => swept(draft).length > 0 && mayHaveTones(draft);

const rulesOf = (draft) =>
  [isLeftOpen(draft) ? (draft.spec.rule ?? "auto") : draft.get("/rule")].flat();

function mayUse(draft, rule) {
  const rules = rulesOf(draft);
  return (
    rules.includes(rule) || (rule === "continuous" && rules.includes("auto") && mayHaveTones(draft))
  );
}

/** Return a quick rule under which `hopfield.train` gives pictures the tones that this job does. */
export function ruleOfSameTones(draft) {
  if (rulesOf(draft).includes("continuous") || draft.spec.beta || draft.spec.similarity)
    return "continuous";
  const needsTwoTones =
    draft.get("/dynamics/update") === "async" ||
    draft.get("/outputs").some((name) => name.startsWith("landscape.")) ||
    NEED_WEIGHTS.some((name) => draft.get(`/dynamics/${name}`) || swept(draft).includes(name));
  return mayUse(draft, "continuous") && !needsTwoTones ? "auto" : "exponential";
}

function severalRules(form) {
  const options = { label: "Rules to compare", redraw: true };
  if (!isLeftOpen(form.draft)) return several(form, "/rule", options);
  const open = { label: "Rules to compare, or none to suit the patterns", isOptional: true };
  return several(form, "/rule", { ...options, ...open });
}

export function rules(form) {
  const { draft } = form;
  const isShown = ([name, rule]) => mayUse(draft, rule) && !swept(draft).includes(name);
  return [
    swept(draft).length ? severalRules(form) : field(form, "/rule", { redraw: true }),
    field(form, "/seed"),
    Object.entries(OF_ONE_RULE)
      .filter(isShown)
      .map(([name]) => field(form, `/${name}`)),
  ];
}

export function tidyRules(draft, pointer) {
  // The first settings update one unit at a time, which would cut photographs to two tones.
  const wantsTones =
    (pointer === "/patterns" && hasPictures(draft)) ||
    (["/rule", "/over/parameter"].includes(pointer) && mayUse(draft, "continuous"));
  if (wantsTones && draft.has("/dynamics")) draft.set("/dynamics/update", undefined);
  for (const [name, rule] of Object.entries(OF_ONE_RULE)) {
    if (!mayUse(draft, rule)) draft.set(`/${name}`, undefined);
  }
}

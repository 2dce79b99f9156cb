// The memory studio's settings: for a recall, a sweep, or storing alone.

import { h } from "../dom.js";
import { cueByHand } from "../editors/cue.js";
import { FIRST_MASK, paintedMask } from "../editors/mask.js";
import { drawnPatterns, FIRST_DRAWINGS } from "../editors/patterns.js";
import { pictureUploads } from "../editors/uploads.js";
import { alternatives, tags } from "../service/schema.js";
import { words } from "../words.js";
import { dropClaims } from "./claims.js";
import { field, otherFields, several, source } from "./fields.js";
import { kindPicker } from "./kinds.js";
import { pictureSections } from "./pictures.js";
import { rules, tidyRules } from "./rules.js";
import { suitsSweep, sweepSection, swept, tidySweep } from "./sweep.js";

const KINDS = {
  "hopfield.recall": { label: "Recall" },
  "hopfield.sweep": { label: "Sweep" },
  "hopfield.train": { label: "Weights" },
};
const LANDSCAPE = "landscape.gif";

const plain = (pointer) => (form) => otherFields(form, pointer);
const pictures = (pointer) => (form) => [
  pictureUploads(form, `${pointer}/uploads`),
  otherFields(form, pointer, ["uploads"]),
];

const OWN_PATTERNS = {
  PatternValues: { label: "Draw", start: FIRST_DRAWINGS, controls: drawnPatterns },
  PatternText: { label: "Text", start: { text: "HELLO" }, controls: typed },
  PatternPictures: { label: "Pictures", start: { uploads: [] }, controls: pictures("/patterns") },
};

const CUES = {
  NoisyCues: { label: "Noise", start: undefined, controls: copies },
  CueValues: { label: "By hand", start: { values: [] }, controls: cueByHand },
  HiddenCues: {
    label: "Half hidden",
    start: { hide: "bottom" },
    controls: (form) => [field(form, "/cues/hide"), copies(form)],
  },
  Mask: {
    label: "Mask",
    start: FIRST_MASK,
    controls: (form) => [paintedMask(form), copies(form)],
  },
  RandomCues: { label: "Random start", start: { random: 3 }, controls: plain("/cues") },
  CuePictures: { label: "Pictures", start: { uploads: [] }, controls: pictures("/cues") },
};

/** The built-in patterns are those that the schema tells apart by a `name`. */
function patternSources({ draft }) {
  const builtIn = alternatives(draft.field("/patterns").node).flatMap((schema) => {
    const start = tags(schema);
    const controls = start.name === "mnist" ? digits : plain("/patterns");
    return start.name ? [[schema.name, { label: words(start.name), start, controls }]] : [];
  });
  return { ...Object.fromEntries(builtIn), ...OWN_PATTERNS };
}

function digits(form) {
  const { minimum, maximum } = form.draft.field("/patterns/digits").schema.items;
  const values = Array.from({ length: maximum - minimum + 1 }, (_, index) => minimum + index);
  return [
    several(form, "/patterns/digits", { values }),
    otherFields(form, "/patterns", ["digits"]),
  ];
}

function typed(form) {
  const isBlank = () => !form.draft.get("/patterns/text").trim();
  form.require("/patterns/text", () => isBlank() && "Type some characters.", { afterRun: true });
  return [field(form, "/patterns/text", { wide: true }), otherFields(form, "/patterns", ["text"])];
}

/** The settings of cues that are copies of the patterns. A count of flips replaces the share. */
function copies(form) {
  const others = otherFields(form, "/cues", ["hide", "noise", "flips"]);
  if (swept(form.draft).includes("noise")) return others;
  const noise = field(form, "/cues/noise", { label: "Share flipped" });
  form.watch(() => (noise.inert = form.draft.get("/cues/flips") !== undefined));
  return [noise, field(form, "/cues/flips", { label: "Or units flipped", unset: "" }), others];
}

function cues(form) {
  const suited = Object.entries(CUES).filter(([, { start }]) => suitsSweep(form.draft, start));
  const current = form.draft.spec.cues?.hide?.mask && "Mask";
  const controls = source(form, "/cues", "Source of the cues", Object.fromEntries(suited), current);
  return form.section("Cues to start from", "/cues", controls);
}

function landscape(form) {
  const outputs = () => form.draft.get("/outputs");
  const onchange = ({ target }) => {
    const others = outputs().filter((name) => name !== LANDSCAPE);
    form.edit("/outputs", target.checked ? [LANDSCAPE, ...others] : others);
  };
  const box = h("input", { type: "checkbox", onchange });
  form.watch(() => (box.checked = outputs().includes(LANDSCAPE)));
  const help = "Draw the energy as a map, and each cue rolling down into a valley.";
  return form.labeled("/landscape", box, { label: "Show the landscape", help, wide: true });
}

export const memoryLayout = {
  sections(form) {
    const { kind } = form.draft.spec;
    const varied = swept(form.draft);
    const hasCues = kind !== "hopfield.train";
    const patterns = varied.includes("load")
      ? field(form, "/patterns/units")
      : source(form, "/patterns", "Source of the patterns", patternSources(form));
    return [
      kindPicker(form, KINDS),
      varied.length > 0 && sweepSection(form),
      form.section("Patterns to store", "/patterns", patterns),
      hasCues && cues(form),
      form.section("Learning", null, rules(form), kind === "hopfield.recall" && landscape(form)),
      hasCues && form.drawer("Dynamics", "/dynamics", otherFields(form, "/dynamics", varied)),
      pictureSections(form),
    ];
  },

  tidy(form, pointer) {
    const { draft, setAside } = form;
    dropClaims(draft, pointer);
    tidySweep(form, pointer);
    if (pointer === "/cues/flips" && draft.get(pointer) !== undefined)
      draft.set("/cues/noise", undefined);
    tidyRules(draft, pointer);
    // A cue made by hand belongs to the patterns that it was made from.
    if (pointer.startsWith("/patterns") && pointer !== "/patterns/values") {
      setAside.delete("CueValues");
      if (setAside.get("/cues")?.values) setAside.set("/cues", { values: [] });
      if (draft.spec.cues?.values) draft.set("/cues", { values: [] });
    }
  },
};

// The memory studio's settings: for a recall, a sweep, or storing alone.

import { cueByHand } from "../editors/cue.js";
import { drawnPatterns, FIRST_DRAWINGS } from "../editors/patterns.js";
import { pictureUploads } from "../editors/uploads.js";
import { describe } from "../service/schema.js";
import { field, otherFields, picker, several, source } from "./fields.js";
import { pictureSections } from "./pictures.js";

const KINDS = {
  "hopfield.recall": "Recall",
  "hopfield.sweep": "Sweep",
  "hopfield.train": "Weights",
};

const plain = (pointer) => (form) => otherFields(form, pointer);
const pictures = (pointer) => (form) => [
  pictureUploads(form, `${pointer}/uploads`),
  otherFields(form, pointer, ["uploads"]),
];

const PATTERNS = {
  Letters: { label: "Letters", start: { name: "letters" }, controls: plain("/patterns") },
  Mnist: { label: "Digits", start: { name: "mnist" }, controls: digits },
  RandomPatterns: { label: "Random", start: { name: "random" }, controls: plain("/patterns") },
  PatternValues: { label: "Draw", start: FIRST_DRAWINGS, controls: drawnPatterns },
  PatternText: { label: "Text", start: { text: "HELLO" }, controls: typed },
  PatternPictures: { label: "Pictures", start: { uploads: [] }, controls: pictures("/patterns") },
};

const CUES = {
  NoisyCues: { label: "Noise", start: undefined, controls: noisy },
  CueValues: { label: "By hand", start: { values: [] }, controls: cueByHand },
  HiddenCues: { label: "Half hidden", start: { hide: "bottom" }, controls: plain("/cues") },
  RandomCues: { label: "Random start", start: { random: 3 }, controls: plain("/cues") },
  CuePictures: { label: "Pictures", start: { uploads: [] }, controls: pictures("/cues") },
};

// The service has no default values for these, so a sweep over them starts from a range.
const FIRST_RANGES = {
  threshold: { start: -1, stop: 1.05, step: 0.1 },
  temperature: { start: 0, stop: 1.25, step: 0.05 },
};

function digits(form) {
  const { minimum, maximum } = form.draft.field("/patterns/digits").form.items;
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

function noisy(form) {
  return [
    field(form, "/cues/noise", { label: "Share flipped" }),
    otherFields(form, "/cues", ["noise"]),
  ];
}

function kinds(form) {
  const { spec } = form.draft;
  const items = Object.entries(KINDS).map(([kind, content]) => ({
    value: kind,
    content,
    checked: kind === spec.kind,
    help: describe({ kind }, "").form.description,
  }));
  const pick = (kind) => {
    const { properties } = describe({ kind }, "").form;
    const keep = ([name]) => name in properties && !["outputs", "rule", "power"].includes(name);
    form.draft.spec = { ...Object.fromEntries(Object.entries(spec).filter(keep)), kind };
    form.edit("/kind", kind, { redraw: true });
  };
  const frame = { label: "Job", group: true, bare: true };
  return form.frame("/kind", picker("segments strong", "radio", items, pick), frame);
}

function sweep(form) {
  const range = () =>
    ["start", "stop", "step"].map((name) => field(form, `/over/${name}`, { required: true }));
  return form.section(
    "Sweep",
    "/over",
    field(form, "/over/parameter", { label: "Vary", redraw: true }),
    field(form, "/trials"),
    form.draft.get("/over/step") !== undefined
      ? range()
      : field(form, "/over/values", { wide: true, unset: "The usual values" }),
  );
}

function rules(form) {
  const isSweep = form.draft.spec.kind === "hopfield.sweep";
  return [
    isSweep
      ? several(form, "/rule", { label: "Rules to compare", redraw: true })
      : field(form, "/rule", { redraw: true }),
    field(form, "/seed"),
    [form.draft.get("/rule")].flat().includes("dense") && field(form, "/power"),
  ];
}

const swept = (draft) => draft.spec.kind === "hopfield.sweep" && draft.get("/over/parameter");

export const memoryLayout = {
  sections(form) {
    const varied = swept(form.draft);
    const hasCues = form.draft.spec.kind !== "hopfield.train";
    const patterns =
      varied === "load"
        ? field(form, "/patterns/units")
        : source(form, "/patterns", "Source of the patterns", PATTERNS);
    return [
      kinds(form),
      varied && sweep(form),
      form.section("Patterns to store", "/patterns", patterns),
      hasCues &&
        varied !== "noise" &&
        form.section(
          "Cues to start from",
          "/cues",
          source(form, "/cues", "Source of the cues", CUES),
        ),
      form.section("Learning", null, rules(form)),
      hasCues && form.drawer("Dynamics", "/dynamics", otherFields(form, "/dynamics", [varied])),
      pictureSections(form),
    ];
  },

  tidy({ draft, setAside }, pointer) {
    const varied = swept(draft);
    if (pointer === "/over/parameter")
      draft.set("/over", { parameter: varied, ...FIRST_RANGES[varied] });
    // A sweep may take over a field. What was drawn or dropped there comes back afterwards.
    const takeOver = (field, value) => {
      if (!setAside.has(field)) setAside.set(field, draft.field(field).given);
      draft.set(field, value);
    };
    if (pointer === "/over/parameter" || pointer === "/kind") {
      for (const field of ["/patterns", "/cues"].filter((each) => setAside.has(each))) {
        if (field === "/cues" && draft.spec.kind === "hopfield.train") continue;
        draft.set(field, setAside.get(field));
        setAside.delete(field);
      }
      if (varied === "load") takeOver("/patterns", { name: "random" });
    }
    if (varied === "noise" || (varied === "load" && draft.spec.cues?.values))
      takeOver("/cues", undefined);
    if (![draft.get("/rule")].flat().includes("dense")) draft.set("/power", undefined);
    // A cue made by hand belongs to the patterns that it was made from.
    if (pointer.startsWith("/patterns") && pointer !== "/patterns/values") {
      setAside.delete("CueValues");
      if (setAside.get("/cues")?.values) setAside.set("/cues", { values: [] });
      if (draft.spec.cues?.values) draft.set("/cues/values", []);
    }
  },
};

// The warp studio's settings.

import { h } from "../dom.js";
import { layers } from "../editors/layers.js";
import { points } from "../editors/points.js";
import { table } from "../editors/table.js";
import { alternatives, choices } from "../service/schema.js";
import { words } from "../words.js";
import { field, fields, otherFields, picker, source } from "./fields.js";
import { pictureSections } from "./pictures.js";

const DATA = {
  BuiltInData: { label: "Data set", start: undefined, controls: builtIn },
  InlineData: { label: "Draw", start: { points: [], labels: [] }, controls: points },
  UploadedData: { label: "Table", start: { upload: "" }, controls: table },
};
const VIEW = ["projection", "camera", "grid", "motion"];
const OF_SOME_SETS = ["turns", "classes"];

// A field that only some data sets accept names those data sets in its help.
const suits = (draft, name) =>
  draft.field(`/dataset/${name}`).help.includes(`\`${draft.get("/dataset/name")}\``);

function builtIn(form) {
  const about = form.draft.field("/dataset/name");
  const items = choices(about).map((name) => ({
    value: name,
    checked: name === about.value,
    content: [
      h("img", { src: `web/pictures/sets/${name}.svg`, alt: "" }),
      h("span", {}, words(name)),
    ],
  }));
  const pick = (name) => form.edit("/dataset/name", name, { redraw: true });
  const unsuited = OF_SOME_SETS.filter((name) => !suits(form.draft, name));
  return [
    form.frame("/dataset/name", picker("tiles", "radio", items, pick), {
      label: "Set",
      group: true,
      bare: true,
    }),
    otherFields(form, "/dataset", ["name", ...unsuited]),
  ];
}

function activations(form) {
  const { value, node } = form.draft.field("/network/activation");
  if (!Array.isArray(value)) return field(form, "/network/activation");
  const mixed = {
    form: alternatives(node)[0],
    fallback: undefined,
    unset: value.map(words).join(", "),
  };
  return field(form, "/network/activation", { ...mixed, redraw: true });
}

function learningRate(form) {
  // The schema's default is that of the default optimizer. The service chooses for the others.
  const pointer = "/training/learning_rate";
  const unknown = { value: form.draft.field(pointer).given, fallback: undefined };
  const { value, fallback } = form.draft.field("/training/optimizer");
  return field(form, pointer, value === fallback ? {} : unknown);
}

export const warpLayout = {
  sections: (form) => [
    form.section("Data", "/dataset", source(form, "/dataset", "Source of the data", DATA)),
    form.section("Network", "/network", layers(form), activations(form), field(form, "/seed")),
    form.section("View", null, fields(form, "/view", VIEW)),
    form.drawer(
      "Training",
      "/training",
      field(form, "/training/optimizer", { redraw: true }),
      learningRate(form),
      otherFields(form, "/network", ["hidden", "activation"]),
      otherFields(form, "/training", ["optimizer", "learning_rate", "test_share", "early_stop"]),
      field(form, "/training/early_stop"),
      field(form, "/training/test_share"),
    ),
    pictureSections(form, VIEW),
  ],

  tidy({ draft }, pointer) {
    if (pointer === "/dataset/name") {
      const unsuited = OF_SOME_SETS.filter((name) => !suits(draft, name));
      for (const name of unsuited) draft.set(`/dataset/${name}`, undefined);
    }
    const names = draft.get("/network/activation");
    if (pointer === "/network/hidden" && Array.isArray(names)) {
      const each = draft.get(pointer).map((_, layer) => names[layer] ?? names.at(-1));
      draft.set("/network/activation", each.length && names.length ? each : undefined);
    }
  },
};

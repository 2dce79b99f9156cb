// The warp studio's settings.

import { h } from "../dom.js";
import { layers } from "../editors/layers.js";
import { colorsOfDrawing, FIRST_POINTS, points } from "../editors/points.js";
import { firstRuns, runs } from "../editors/runs.js";
import { table } from "../editors/table.js";
import { oneUpload } from "../editors/uploads.js";
import { alternatives, choices } from "../service/schema.js";
import { words } from "../words.js";
import { dropClaims } from "./claims.js";
import { picker } from "./controls.js";
import { field, fields, otherFields, source } from "./fields.js";
import { kindPicker } from "./kinds.js";
import { withFigures } from "./outputs.js";
import { pictureSections } from "./pictures.js";
import { isOverridden, runNames, shortenRuns } from "./run-changes.js";

export const WARP_KINDS = {
  "mlp.train": {
    label: "Train",
    start: () => withFigures({ kind: "mlp.train" }, "boundary.png", "loss.png"),
  },
  "mlp.compare": { label: "Compare", start: () => ({ runs: firstRuns() }) },
  "layers.render": {
    label: "Your net",
    start: () => withFigures({ kind: "layers.render", layers: { upload: "" } }, "separation.png"),
  },
};

const DATA = {
  BuiltInData: { label: "Data set", start: undefined, controls: builtIn },
  InlineData: { label: "Draw", start: FIRST_POINTS, controls: points },
  UploadedData: { label: "Table", start: { upload: "" }, controls: table },
};
const VIEW = ["projection", "camera", "grid", "motion"];
const OF_SOME_SETS = ["turns", "classes"];

// A field that only some data sets accept names those data sets in its help.
const unsuited = (draft) =>
  OF_SOME_SETS.filter(
    (name) => !draft.field(`/dataset/${name}`).help.includes(`\`${draft.get("/dataset/name")}\``),
  );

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
  return [
    form.labeled("/dataset/name", picker("tiles", "radio", items, pick), {
      label: "Set",
      group: true,
      bare: true,
    }),
    otherFields(form, "/dataset", ["name", ...unsuited(form.draft)]),
  ];
}

function activations(form) {
  const { value, node } = form.draft.field("/network/activation");
  if (!Array.isArray(value)) return field(form, "/network/activation");
  const mixed = {
    schema: alternatives(node)[0],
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

function trainingSections(form) {
  const { draft } = form;
  const sections = [
    draft.spec.runs && form.section("Runs", "/runs", runs(form)),
    form.section("Data", "/dataset", source(form, "/dataset", "Source of the data", DATA)),
    form.section("Network", "/network", layers(form), activations(form), field(form, "/seed")),
    !draft.spec.runs && form.section("View", null, fields(form, "/view", VIEW)),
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
  ].filter(Boolean);
  const elements = sections.flatMap((section) => [...section.querySelectorAll(".field")]);
  form.watch(() => {
    for (const element of elements)
      element.classList.toggle("overridden", isOverridden(draft, element.dataset.pointer));
  });
  return [sections, pictureSections(form, draft.spec.runs ? [] : VIEW)];
}

function layersFileSections(form) {
  const file = oneUpload(form, "/layers/upload", {
    noun: "layers file",
    formats: "An .npz with an array for each layer",
    help: form.draft.field("/layers").help,
  });
  const howTo = [
    h("p", { class: "hint wide" }, "Record any PyTorch, scikit-learn or ONNX network:"),
    h("pre", { class: "wide" }, 'neuroreel.record(model, X, y).save(\n    "layers.npz")'),
  ];
  return [
    form.section("Layers", "/layers", file, howTo),
    form.section("View", null, fields(form, "/view", VIEW)),
    pictureSections(form, VIEW),
  ];
}

export const warpLayout = {
  sections: (form) => [
    kindPicker(form, WARP_KINDS),
    form.draft.has("/layers") ? layersFileSections(form) : trainingSections(form),
  ],

  automatic: (draft) => [
    ["/view/colors", colorsOfDrawing(draft)],
    ...(draft.spec.runs ? runNames(draft) : []).map((name, run) => [`/runs/${run}/name`, name]),
  ],

  shorten: (draft) => draft.spec.runs && shortenRuns(draft),

  tidy({ draft }, pointer) {
    dropClaims(draft, pointer);
    if (pointer === "/dataset/name") {
      for (const name of unsuited(draft)) draft.set(`/dataset/${name}`, undefined);
    }
    const names = draft.spec.network?.activation;
    if (pointer === "/network/hidden" && Array.isArray(names)) {
      const each = draft.get(pointer).map((_, layer) => names[layer] ?? names.at(-1));
      draft.set("/network/activation", each.length && names.length ? each : undefined);
    }
  },
};

// An uploaded table, and which of its columns to use.

import { button, h, put } from "../dom.js";
import { listColumns, readHead } from "../files/columns.js";
import { field, otherFields, picker } from "../form/fields.js";
import { dropZone, uploaded, uploadName } from "./uploads.js";

const [UPLOAD, LABEL, FEATURES] = ["/dataset/upload", "/dataset/label", "/dataset/features"];

/** The first bytes of each table whose columns can be chosen, by the upload's id. */
const heads = new Map();

export function table(form) {
  const id = form.draft.get(UPLOAD);
  form.require(UPLOAD, () => !id && "Drop a table first.", { afterRun: true });
  const zone = dropZone(form, UPLOAD, {
    prompt: id ? uploadName(id) : "Drop a table, or choose one",
    formats: id ? "Drop another to replace it" : "CSV, TSV or xlsx, with a column of classes",
    multiple: false,
    async onUploaded([upload]) {
      heads.set(upload, await readHead(uploaded.get(upload)));
      form.edit("/dataset", { upload }, { redraw: true });
    },
  });
  const help = form.draft.field("/dataset").form.description;
  return [
    form.frame(UPLOAD, zone, { label: "Table", group: true, bare: true, help }),
    id && columnFields(form, id),
    id && otherFields(form, "/dataset", ["upload", "label", "features"]),
  ];
}

/** Return how the service read this table, if its job is being shown. */
const reading = ({ job, draft }) =>
  job?.spec.dataset?.upload === draft.get(UPLOAD) ? job.result : null;

function columnFields(form, id) {
  const currentColumns = () =>
    heads.has(id) ? listColumns(heads.get(id), form.draft.get("/dataset/encoding")) : [];
  const columns = currentColumns();
  // Another encoding may give different column names.
  form.watch(() => JSON.stringify(currentColumns()) !== JSON.stringify(columns) && form.redraw());
  if (!columns.length) {
    return [LABEL, FEATURES].map((pointer) =>
      field(form, pointer, { wide: true, unset: "Automatic, or by name" }),
    );
  }
  const typeInstead = () => {
    heads.delete(id);
    form.notify();
  };
  const byName = button("Not these columns? Type their names", typeInstead, { class: "link" });
  return [labelColumn(form, columns), featureColumns(form, columns, byName)];
}

function labelColumn(form, columns) {
  const automatic = h("option", { value: "" });
  const option = ({ name }) =>
    h("option", { value: name, selected: name === form.draft.get(LABEL) }, name);
  const onchange = ({ target }) => {
    const others = form.draft.get(FEATURES)?.filter((name) => name !== target.value);
    form.draft.set(FEATURES, others?.length ? others : undefined);
    form.edit(LABEL, target.value || undefined);
  };
  form.watch(() => {
    const inferred = !form.draft.get(LABEL) && reading(form)?.label;
    automatic.textContent = inferred ? `Automatic (${inferred})` : "Automatic";
  });
  const select = h("select", { onchange }, automatic, columns.map(option));
  return form.frame(LABEL, select, { label: "Label: the column of classes", wide: true });
}

function featureColumns(form, columns, footer) {
  const holder = h("div");
  const pick = (names) => form.edit(FEATURES, names);
  let shown;
  form.watch(() => {
    const label = form.draft.get(LABEL) ?? reading(form)?.label;
    const offered = columns.filter(({ name }) => name !== label);
    const numbers = offered.filter(({ isFeature }) => isFeature).map(({ name }) => name);
    const chosen = form.draft.get(FEATURES) ?? reading(form)?.features ?? numbers;
    const items = offered.map(({ name }) => ({ value: name, content: name }));
    // Keep the checkboxes while the columns are the same, so that they keep the focus.
    if (shown !== JSON.stringify(offered)) put(holder, picker("chips", "checkbox", items, pick));
    shown = JSON.stringify(offered);
    for (const [index, box] of holder.querySelectorAll("input").entries()) {
      box.checked = chosen.includes(offered[index].name);
    }
  });
  form.require(FEATURES, () => form.draft.get(FEATURES)?.length === 0 && "Choose at least one.");
  const label = "Features: the columns to learn from";
  return form.frame(FEATURES, [holder, footer], { label, group: true });
}

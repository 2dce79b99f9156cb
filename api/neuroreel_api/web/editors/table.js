// An uploaded table, and which of its columns to use. The service says what the columns are.

import { h, put } from "../dom.js";
import { picker } from "../form/controls.js";
import { otherFields } from "../form/fields.js";
import { getColumns } from "../service/api.js";
import { oneUpload } from "./uploads.js";

const at = (name) => `/dataset/${name}`;
const OWN_CONTROLS = ["upload", "sheet", "label", "target", "features", "encoding"];
const UNREAD = { sheets: [], columns: [], labels: [] };
const CONTENTS = {
  numbers: "Numbers.",
  words: "Words. Each one becomes an input of 0 or 1.",
  ids: "Ids or row numbers, which can give the labels away.",
  split: "Marks the rows for training or testing.",
  codes: "Names, codes or dates.",
  gaps: "Mostly gaps. A row with a gap is dropped.",
};

/** The service's latest answer, `table`, and what it was asked. */
let asked = { table: UNREAD };

export function table(form) {
  const id = form.draft.get(at("upload"));
  const element = oneUpload(form, at("upload"), {
    noun: "table",
    formats: "CSV, a workbook, Parquet, ARFF or JSON",
    help: form.draft.field("/dataset").schema.description,
  });
  if (!id) return element;
  form.watch(() => askForColumns(form, id));
  return [
    element,
    sheet(form),
    answerColumn(form, "label", "Label: the column of classes"),
    answerColumn(form, "target", "Or a target: the column of numbers to fit"),
    featureColumns(form),
    encoding(form),
    otherFields(form, "/dataset", OWN_CONTROLS),
  ];
}

async function askForColumns(form, id) {
  const get = (name) => form.draft.get(at(name));
  const settings = ["sheet", "encoding", "decimal"].map((name) => [name, get(name)]);
  const given = [...settings, ["label", get("label") ?? get("target")]];
  const query = String(new URLSearchParams(given.filter(([, value]) => value != null)));
  if (asked.id === id && asked.query === query) return;
  asked.stopper?.abort(); // The service would read the file for the old question first.
  const stopper = new AbortController();
  // The same file's columns stay until the answer comes, so that the controls keep the focus.
  const mine = (asked = { id, query, stopper, table: asked.id === id ? asked.table : UNREAD });
  const table = await getColumns(id, query, stopper.signal).catch(({ message }) => ({
    ...UNREAD,
    problem: { pointer: "/upload", detail: message },
  }));
  if (asked !== mine) return;
  const [problem, hadProblem] = [table.problem, mine.table.problem];
  mine.table = table;
  if (!form.has(at("upload"))) return;
  form.notify();
  if (problem) form.showErrors([{ ...problem, pointer: `/dataset${problem.pointer}` }]);
  else if (hadProblem) form.showErrors([]);
}

/** Return the service's name for a column that a spec gives by position, or in another case. */
function nameOf(column) {
  const names = asked.table.columns.map(({ name }) => name);
  if (typeof column === "number") return names.at(column) ?? String(column);
  if (column == null || names.includes(column)) return column;
  return names.find((name) => name.toLowerCase() === column.trim().toLowerCase()) ?? column;
}

/** A select that follows `state()`: `{unset, names, chosen}`. `unset` is the text for no choice. */
function select(form, state, onPick) {
  const element = h("select", { onchange: () => onPick(element.value || undefined) });
  let shown;
  form.watch(() => {
    const { unset, names, chosen } = state();
    const values = [...new Set([...names, chosen ?? []].flat())];
    const options = values.map((value) => h("option", { value }, value));
    const next = JSON.stringify([unset, values]);
    if (shown !== next) put(element, unset && h("option", { value: "" }, unset), options);
    shown = next;
    element.value = chosen ?? "";
  });
  return element;
}

function sheet(form) {
  const chosen = () => form.draft.get(at("sheet"));
  const pick = (name) => {
    for (const column of ["label", "target", "features"]) form.draft.set(at(column), undefined);
    form.edit(at("sheet"), name);
  };
  const state = () => ({ unset: "Automatic", names: asked.table.sheets, chosen: chosen() });
  const element = form.labeled(at("sheet"), select(form, state, pick), { wide: true });
  form.watch(() => (element.hidden = asked.table.sheets.length < 2 && !chosen()));
  return element;
}

function encoding(form) {
  const { node, fallback } = form.draft.field(at("encoding"));
  const state = () => ({ names: node.examples, chosen: form.draft.get(at("encoding")) });
  const pick = (name) => form.edit(at("encoding"), name === fallback ? undefined : name);
  return form.labeled(at("encoding"), select(form, state, pick));
}

/** Choose the label or the target. A job has only one of the two. */
function answerColumn(form, role, label) {
  const other = at(role === "label" ? "target" : "label");
  const state = () => {
    const { columns, labels, label: inferred } = asked.table;
    const chosen = nameOf(form.draft.get(at(role)));
    const fits = ({ contents }) =>
      role === "label" ? contents !== "empty" : contents === "numbers";
    const names = columns.filter(fits).map(({ name }) => name);
    if (role === "target" || form.draft.get(other) != null) return { unset: "None", names, chosen };
    const unset = inferred && chosen == null ? `Automatic (${inferred})` : "Automatic";
    return { unset, names: [...labels, ...names], chosen };
  };
  const pick = (name) => {
    const features = form.draft.get(at("features"))?.filter((each) => nameOf(each) !== name);
    form.draft.set(at("features"), features?.length ? features : undefined);
    if (name) form.draft.set(other, undefined);
    form.edit(at(role), name);
  };
  return form.labeled(at(role), select(form, state, pick), { label, wide: true });
}

function featureColumns(form) {
  const holder = h("div");
  const answer = () => form.draft.get(at("label")) ?? form.draft.get(at("target"));
  const pick = (names) => {
    // Otherwise a column that is no longer a feature could put the label in doubt.
    if (answer() == null) form.draft.set(at("label"), asked.table.label ?? undefined);
    form.edit(at("features"), names);
  };
  let shown;
  form.watch(() => {
    const offered = asked.table.columns.filter(
      ({ name, role, contents }) =>
        role !== "label" && name !== nameOf(answer()) && contents !== "empty",
    );
    const chosen = form.draft.get(at("features"))?.map(nameOf);
    const items = offered.map(({ name, contents }) => ({
      value: name,
      content: name,
      help: CONTENTS[contents],
    }));
    // Keep the checkboxes while the columns are the same, so that they keep the focus.
    if (shown !== JSON.stringify(items)) put(holder, picker("chips", "checkbox", items, pick));
    shown = JSON.stringify(items);
    for (const [index, box] of holder.querySelectorAll("input").entries()) {
      box.checked = chosen?.includes(offered[index].name) ?? offered[index].role === "feature";
    }
  });
  const isEmpty = () => form.draft.get(at("features"))?.length === 0;
  form.require(at("features"), () => isEmpty() && "Choose at least one.");
  const label = "Features: the columns to learn from";
  return form.labeled(at("features"), holder, { label, group: true });
}

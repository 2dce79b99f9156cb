// The fields of a form: a control with its label, bound to a place in the draft.

import { choices, helpOf } from "../service/schema.js";
import { isSame } from "../values.js";
import { labelOf, words } from "../words.js";
import { controlFor, picker } from "./controls.js";

/** Make the control that suits the field at this pointer. */
export function field(form, pointer, options = {}) {
  const about = { ...form.draft.field(pointer), label: labelOf(pointer), ...options };
  const write = (value) => {
    const isDefault = !about.required && isSame(value, about.fallback);
    form.edit(pointer, isDefault ? undefined : value, options);
  };
  const check = (test) => form.require(pointer, test);
  const control = controlFor(about.schema)(about, write, check);
  // Another change may take a text away, as it does with an example's title.
  if (about.schema.type === "string" && !about.schema.enum && about.given)
    form.watch(() => form.draft.get(pointer) === undefined && (control.value = ""));
  return form.labeled(pointer, control, {
    group: control.matches("div"),
    wide: control.matches("textarea"),
    ...options,
  });
}

export const fields = (form, parent, names) =>
  names.map((name) => field(form, `${parent}/${name}`));

/** Make a control for every field of an object except these, so that new fields appear too. */
export function otherFields(form, parent, shown = []) {
  const { properties } = form.draft.field(parent).schema;
  const wanted = (name) => !shown.includes(name) && !("const" in properties[name]);
  return fields(form, parent, Object.keys(properties).filter(wanted));
}

/** Checkboxes for a field that takes a list of names. With `isOptional`, none need be ticked. */
export function several(form, pointer, options = {}) {
  const about = form.draft.field(pointer);
  const chosen = [options.isOptional ? about.given : about.value].flat();
  const items = (options.values ?? choices(about)).map((value) => ({
    value,
    content: words(value),
    checked: chosen.includes(value),
  }));
  const pick = (values) =>
    form.edit(pointer, options.isOptional && !values.length ? undefined : values, options);
  const boxes = picker("chips", "checkbox", items, pick);
  if (!options.isOptional)
    form.require(pointer, () => !boxes.querySelector(":checked") && "Choose at least one.");
  return form.labeled(pointer, boxes, { group: true, ...options });
}

/** Choose which schema an object has. `sources` maps schema names to `{label, start, controls}`. */
export function source(form, pointer, label, sources, current) {
  current ||= form.draft.field(pointer).schema.name;
  const items = Object.entries(sources).map(([name, { label: content }]) => ({
    value: name,
    content,
    checked: name === current,
    help: helpOf(name),
  }));
  const choose = (name) => {
    form.setAside.set(current, form.draft.field(pointer).given);
    const next = form.setAside.get(name) ?? sources[name].start;
    form.edit(pointer, structuredClone(next), { redraw: true });
  };
  const element = form.labeled(pointer, picker("segments", "radio", items, choose), {
    label,
    group: true,
    bare: true,
  });
  return [element, sources[current]?.controls(form)];
}

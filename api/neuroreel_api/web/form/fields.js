// Controls for plain values. Each takes its type, default, bounds and help from the schema.

import { h } from "../dom.js";
import { alternatives, choices, describeForm, outOfBounds, steps } from "../service/schema.js";
import { percent, words } from "../words.js";

let lastGroup = 0;

/** Make the control that suits the field at this pointer. */
export function field(form, pointer, options = {}) {
  const about = { ...form.draft.field(pointer), label: words(steps(pointer).at(-1)), ...options };
  const write = (value) => {
    const isDefault = !about.required && JSON.stringify(value) === JSON.stringify(about.fallback);
    form.edit(pointer, isDefault ? undefined : value, options);
  };
  const check = (test) => form.require(pointer, test);
  const control = controlFor(about.form)(about, write, check);
  const frame = form.frame(pointer, control, { group: control.matches("div"), ...options });
  frame.classList.toggle("switch", control.type === "checkbox");
  return frame;
}

export const fields = (form, parent, names) =>
  names.map((name) => field(form, `${parent}/${name}`));

/** Make a control for every field of an object except these, so that new fields appear too. */
export function otherFields(form, parent, shown = []) {
  const { properties } = form.draft.field(parent).form;
  const wanted = (name) => !shown.includes(name) && !("const" in properties[name]);
  return fields(form, parent, Object.keys(properties).filter(wanted));
}

function controlFor({ type, enum: names, minimum, maximum, prefixItems }) {
  if (names) return select;
  if (type === "boolean") return checkbox;
  if (type === "array") return prefixItems ? shape : list;
  if (type === "number" && maximum - minimum <= 1) return slider;
  return type === "string" ? text : number;
}

function select({ form, value, fallback, required, unset = "Automatic" }, write) {
  const option = (name) => h("option", { value: name, selected: name === value }, words(name));
  return h(
    "select",
    { onchange: ({ target }) => write(target.value || undefined) },
    fallback === undefined && !required && h("option", { value: "" }, unset),
    form.enum.map(option),
  );
}

const checkbox = ({ value }, write) =>
  h("input", { type: "checkbox", checked: value, onchange: ({ target }) => write(target.checked) });

function text({ form, value, fallback, required, unset }, write) {
  const oninput = ({ target }) => write(target.value || (required ? "" : undefined));
  const placeholder = fallback ?? unset;
  return h("input", { type: "text", value, placeholder, maxlength: form.maxLength, oninput });
}

export function numberInput({ type, minimum, maximum }, attributes) {
  const step = type === "integer" ? 1 : "any";
  return h("input", { type: "number", min: minimum, max: maximum, step, ...attributes });
}

function number({ form, value, fallback, required }, write, check) {
  const input = numberInput(form, {
    value,
    placeholder: fallback ?? (required ? "" : "Automatic"),
  });
  const isEmpty = () => !required && !input.value && !input.validity.badInput;
  const fault = () => (isEmpty() ? "" : outOfBounds(input.valueAsNumber, form));
  input.addEventListener("input", () =>
    write(fault() ? value : isEmpty() ? undefined : input.valueAsNumber),
  );
  check(fault);
  return input;
}

function slider({ form, value, label }, write) {
  const { minimum: min, maximum: max } = form;
  const input = h("input", { type: "range", min, max, step: 0.01, value, "aria-label": label });
  const shown = h("span", { "aria-hidden": "true" });
  const show = (share) => {
    shown.textContent = percent(share);
    input.style.setProperty("--share", (share - min) / (max - min));
  };
  input.addEventListener("input", () => {
    show(input.valueAsNumber);
    write(input.valueAsNumber);
  });
  show(value);
  return h("div", { class: "slider" }, input, shown);
}

function list({ form, value = [], unset = "Automatic" }, write, check) {
  const [item] = alternatives(form.items);
  const input = h("input", { type: "text", value: value.join(", "), placeholder: unset });
  // A comma inside brackets belongs to a color, as in rgb(0, 114, 178).
  const parts = () =>
    input.value
      .split(/,(?![^(]*\))/)
      .map((part) => part.trim())
      .filter(Boolean);
  const items = () => (item.type === "string" ? parts() : parts().map(Number));
  const fault = () =>
    item.type !== "string" &&
    items()
      .map((each) => outOfBounds(each, item))
      .find(Boolean);
  input.addEventListener("input", () => write(parts().length && !fault() ? items() : undefined));
  check(() => fault() && `${fault()} Put commas between values.`);
  return input;
}

function shape({ form, value = [], fallback = [] }, write, check) {
  const inputs = ["Height", "Width"].map((name, axis) =>
    numberInput(form.prefixItems[axis], {
      value: value[axis],
      placeholder: fallback[axis] ?? name,
      "aria-label": name,
    }),
  );
  const isEmpty = () => inputs.every((input) => !input.value);
  const faults = () =>
    inputs.map((input, axis) => outOfBounds(input.valueAsNumber, form.prefixItems[axis]));
  const oninput = () =>
    write(faults().some(Boolean) ? undefined : inputs.map((input) => input.valueAsNumber));
  check(() => !isEmpty() && faults().find(Boolean));
  return h("div", { class: "pair", oninput }, inputs[0], "×", inputs[1]);
}

/** A row of radio buttons or checkboxes. Each item is `{value, content, checked, help}`. */
export function picker(look, type, items, onPick) {
  const name = `group-${++lastGroup}`;
  const inputs = items.map(({ checked, label }) =>
    h("input", { type, name, checked, "aria-label": label }),
  );
  const picked = () => items.filter((_, index) => inputs[index].checked).map(({ value }) => value);
  return h(
    "div",
    { class: `picker ${look}`, onchange: () => onPick(type === "radio" ? picked()[0] : picked()) },
    items.map(({ content, help }, index) =>
      h("label", { "data-help": help }, inputs[index], content),
    ),
  );
}

/** Checkboxes for a field that takes a list of names. */
export function several(form, pointer, options = {}) {
  const about = form.draft.field(pointer);
  const chosen = [about.value].flat();
  const items = (options.values ?? choices(about)).map((value) => ({
    value,
    content: words(value),
    checked: chosen.includes(value),
  }));
  const chips = picker("chips", "checkbox", items, (values) => form.edit(pointer, values, options));
  form.require(pointer, () => !chips.querySelector(":checked") && "Choose at least one.");
  return form.frame(pointer, chips, { group: true, ...options });
}

/** Choose which form an object takes. `sources` maps schema names to `{label, start}`. */
export function source(form, pointer, label, sources) {
  const { form: current } = form.draft.field(pointer);
  const items = Object.entries(sources).map(([name, { label: content }]) => ({
    value: name,
    content,
    checked: name === current.name,
    help: describeForm(name),
  }));
  const choose = (name) => {
    form.setAside.set(current.name, form.draft.field(pointer).given);
    const next = form.setAside.get(name) ?? sources[name].start;
    form.edit(pointer, structuredClone(next), { redraw: true });
  };
  const frame = form.frame(pointer, picker("segments", "radio", items, choose), {
    label,
    group: true,
    bare: true,
  });
  return [frame, sources[current.name].controls(form)];
}

// Controls for plain values. Each takes its type, default and bounds from the schema.

import { h } from "../dom.js";
import { alternatives, outOfBounds } from "../service/schema.js";
import { percent, words } from "../words.js";

// Longer texts than this are sentences, which may hold commas.
const LONGEST_WORD = 40;
let lastGroup = 0;

/** Choose a control. It takes a field's description, `write(value)` and `check(test)`. */
export function controlFor({ type, enum: names, minimum, maximum, items, prefixItems }) {
  if (names) return select;
  if (type === "boolean") return checkbox;
  if (type === "object") return renames;
  if (prefixItems) return shape;
  if (type === "array") return items.enum ? chips : items.maxLength > LONGEST_WORD ? lines : list;
  if (type === "number" && maximum - minimum <= 1) return slider;
  return type === "string" ? text : number;
}

function select({ schema, value, fallback, required, unset = "Automatic" }, write) {
  const option = (name) => h("option", { value: name, selected: name === value }, words(name));
  return h(
    "select",
    { onchange: ({ target }) => write(target.value || undefined) },
    fallback === undefined && !required && h("option", { value: "" }, unset),
    schema.enum.map(option),
  );
}

const checkbox = ({ value }, write) =>
  h("input", { type: "checkbox", checked: value, onchange: ({ target }) => write(target.checked) });

function text({ schema, value, fallback, required, unset }, write) {
  const oninput = ({ target }) => write(target.value || (required ? "" : undefined));
  const placeholder = fallback ?? unset;
  return h("input", { type: "text", value, placeholder, maxlength: schema.maxLength, oninput });
}

export function numberInput({ type, minimum, maximum }, attributes) {
  const step = type === "integer" ? 1 : "any";
  return h("input", { type: "number", min: minimum, max: maximum, step, ...attributes });
}

function number({ schema, value, fallback, required, unset = "Automatic" }, write, check) {
  const input = numberInput(schema, {
    value,
    placeholder: fallback ?? (required ? "" : unset),
  });
  const isEmpty = () => !required && !input.value && !input.validity.badInput;
  const error = () => (isEmpty() ? "" : outOfBounds(input.valueAsNumber, schema));
  input.addEventListener("input", () =>
    write(error() ? value : isEmpty() ? undefined : input.valueAsNumber),
  );
  check(error);
  return input;
}

function slider({ schema, value, label }, write) {
  const { minimum: min, maximum: max } = schema;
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

function list({ schema, value = [], required, unset = "Automatic" }, write, check) {
  const [item] = alternatives(schema.items);
  const input = h("input", { type: "text", value: value.join(", "), placeholder: unset });
  // A comma inside brackets belongs to a color, as in rgb(0, 114, 178).
  const parts = () =>
    input.value
      .split(/,(?![^(]*\))/)
      .map((part) => part.trim())
      .filter(Boolean);
  const items = () => (item.type === "string" ? parts() : parts().map(Number));
  const error = () =>
    item.type !== "string" &&
    items()
      .map((each) => outOfBounds(each, item))
      .find(Boolean);
  const none = required ? [] : undefined;
  input.addEventListener("input", () => write(parts().length && !error() ? items() : none));
  check(() => error() && `${error()} Put commas between values.`);
  return input;
}

function lines({ value = [], unset = "One on each line" }, write) {
  const oninput = ({ target }) =>
    write(target.value.trim() ? target.value.trimEnd().split("\n") : undefined);
  return h("textarea", { rows: 2, placeholder: unset, oninput }, value.join("\n"));
}

function renames({ value }, write) {
  let names = { ...value };
  const input = (name) => {
    const oninput = ({ target }) => write((names = { ...names, [name]: target.value }));
    return h(
      "label",
      { class: "pair" },
      name,
      h("input", { type: "text", value: names[name], oninput }),
    );
  };
  return h("div", { class: "stack" }, Object.keys(names).map(input));
}

function chips({ schema, value = [] }, write) {
  const item = (name) => ({ value: name, content: words(name), checked: value.includes(name) });
  return picker("chips", "checkbox", schema.items.enum.map(item), write);
}

function shape({ schema, value = [], fallback = [] }, write, check) {
  const inputs = ["Height", "Width"].map((name, axis) =>
    numberInput(schema.prefixItems[axis], {
      value: value[axis],
      placeholder: fallback[axis] ?? name,
      "aria-label": name,
    }),
  );
  const isEmpty = () => inputs.every((input) => !input.value);
  const errors = () =>
    inputs.map((input, axis) => outOfBounds(input.valueAsNumber, schema.prefixItems[axis]));
  const oninput = () =>
    write(errors().some(Boolean) ? undefined : inputs.map((input) => input.valueAsNumber));
  check(() => !isEmpty() && errors().find(Boolean));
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

// Building elements. Text always goes in as text: nothing on this page parses HTML.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return put(element, children);
}

/** Replace an element's children. Lists are flattened, and `false` and `null` are skipped. */
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const h = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (content, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, content);

export const hint = (text) => h("p", { class: "hint" }, text);

export const notice = (text) => h("p", { class: "notice", role: "alert" }, text);

const ICONS = {
  play: "M8 5.5v13l10.5-6.5z",
  pause: "M7.5 5.5h2v13h-2zM14.5 5.5h2v13h-2z",
  plus: "M12 6v12M6 12h12",
  minus: "M6 12h12",
  cross: "M7 7l10 10M17 7L7 17",
  check: "M5.5 12.5l4.5 4.5 8.5-9.5",
  alert: "M12 6v8M12 18v.1",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 19.5h14",
  upload: "M12 16V5M7.5 9L12 4.5 16.5 9M5 19.5h14",
  undo: "M9 5L4.5 9.5 9 14M4.5 9.5H14a5 5 0 0 1 0 10h-3",
  up: "M12 19V5M6.5 10.5L12 5l5.5 5.5",
  info: "M12 18v-8M12 6v.1",
  moon: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
};

export const icon = (name) =>
  svg(
    "svg",
    { class: `icon ${name}`, viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: ICONS[name] }),
  );

export const iconButton = (name, label, onclick, attributes = {}) =>
  button(icon(name), onclick, {
    class: "square",
    "aria-label": label,
    title: label,
    ...attributes,
  });

export const removeButton = (label, onclick, attributes = {}) =>
  iconButton("cross", label, onclick, { class: "square quiet", ...attributes });

// What all the parts share. Users' words reach the page only as text nodes.

const find = (selector) => document.querySelector(selector);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const blend = (from, to, share) => from + (to - from) * share;
const cssColor = (color) => `rgb(${color})`;
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Return the small dot that stands for a class. It follows the theme. */
function swatch(label) {
  const dot = element("i", { className: "swatch" });
  dot.style.setProperty("--color", `var(--class-${label})`);
  return dot;
}

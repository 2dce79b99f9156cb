// The API's names and numbers, as people read them.

const SPELLINGS = {
  "mlp.train": "Warp",
  "mlp.compare": "Comparison",
  "layers.render": "Your network",
  "mlp.render": "Redrawn warp",
  "mlp.predict": "Prediction",
  "hopfield.train": "Stored memory",
  "hopfield.recall": "Recall",
  "hopfield.sweep": "Sweep",
  "3d": "3D",
  async: "One at a time",
  sync: "All at once",
  beta: "Beta (β)",
  centered_hebb: "Centered Hebb",
  checkerboard: "Checkers",
  frame_ms: "Frame time (ms)",
  gelu: "GELU",
  first_patterns: "From the first patterns",
  hidden: "Hidden layers",
  hold_ms: "Last frame (ms)",
  init: "Starting weights",
  leaky_relu: "Leaky ReLU",
  mnist: "Digits",
  relu: "ReLU",
  other_pattern: "Another pattern",
  sources: "Each should bring back",
  step_limit: "Unsettled",
  sgd: "SGD",
  xor: "XOR",
};

export function words(name) {
  if (Object.hasOwn(SPELLINGS, name)) return SPELLINGS[name];
  return String(name)
    .replaceAll(/[_-]/g, " ")
    .replace(/^./, (first) => first.toUpperCase());
}

/** Name the field at a JSON pointer. */
export const labelOf = (pointer) => words(pointer.split("/").pop());

export const hiddenLayers = (widths) =>
  widths.length ? `${widths.join("–")} units` : "No hidden layer";

export const whole = (number) => number.toLocaleString("en");

export const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

export const rounded = (number) =>
  number
    .toLocaleString(
      "en",
      Math.abs(number) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
    )
    .replace("-", "−");

// Rounded down, so that 100% means every one.
export const percent = (share) => `${Math.floor(share * 1000 + 1e-9) / 10}%`;

export const rSquared = (value) =>
  (Math.floor(value * 1000 + 1e-9) / 1000).toFixed(3).replace("-", "−");

export const fileSize = (bytes) =>
  bytes < 999_500 ? `${Math.max(1, Math.round(bytes / 1e3))} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

export function duration(job) {
  const seconds = (Date.parse(job.completed_at) - Date.parse(job.started_at)) / 1000;
  return Number.isNaN(seconds) ? "" : `${seconds.toFixed(seconds < 10 ? 2 : 0)} s`;
}

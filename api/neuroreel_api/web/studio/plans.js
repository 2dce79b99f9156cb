// What differs between the two studios.

import { h } from "../dom.js";
import { thumbnail } from "../editors/grid.js";
import { FIRST_DRAWINGS } from "../editors/patterns.js";
import { memoryLayout } from "../form/memory.js";
import { withFigures } from "../form/outputs.js";
import { WARP_KINDS, warpLayout } from "../form/warp.js";

export const WARP = {
  name: "warp",
  title: "Watch a network bend space",
  lede: "Each layer stretches, shifts and squashes the plane, until one straight line can part the classes.",
  layout: warpLayout,
  examples: ["olah-annulus-width-3", "lecture-overfitting", "network-digits"],
  edits: (spec) => Object.hasOwn(WARP_KINDS, spec.kind),
  first: WARP_KINDS["mlp.train"].start,
  welcome: {
    art: h("img", { class: "art", src: "web/pictures/spirals.svg", alt: "" }),
    title: "No straight line parts these spirals",
    text: "A small network can learn to unwind them. Train one, and follow the points through its layers.",
    action: "Untangle them",
  },
  guide: [
    "A layer's matrix turns and stretches the grid, and its bias shifts it.",
    "The activation bends the grid. Without it, lines would stay straight.",
    "After the last layer, a straight cut should part the colors.",
  ],
};

function recallArt() {
  const { values, shape } = FIRST_DRAWINGS;
  const damaged = (percent) =>
    values[0].map((unit, at) => (((at + 2) ** 3 * 7) % 101 < percent ? 1 - unit : unit));
  return h(
    "div",
    { class: "art healing" },
    [20, 7, 0].map((percent) => thumbnail(damaged(percent), shape)),
  );
}

export const MEMORY = {
  name: "memory",
  title: "Watch a memory come back",
  lede: "A Hopfield network stores patterns as valleys of energy. A damaged cue rolls down into one of them.",
  layout: memoryLayout,
  examples: ["memory-digits", "memory-landscape", "memory-phase-diagram"],
  edits: (spec) => spec.kind.startsWith("hopfield.") && !spec.memory,
  first: () =>
    withFigures(
      {
        kind: "hopfield.recall",
        patterns: FIRST_DRAWINGS,
        cues: { noise: 0.2 },
        dynamics: { update: "async" },
      },
      "energy.png",
    ),
  welcome: {
    art: recallArt(),
    title: "A damaged drawing finds its way home",
    text: "Store three drawings, flip a fifth of their units, and let the network settle. Then draw your own.",
    action: "Bring them back",
  },
  guide: [
    "Each unit follows the others, through weights that the patterns set.",
    "The energy falls as wrong units flip, until nothing changes.",
    "With too many patterns, or too much damage, it settles on a false memory.",
  ],
};

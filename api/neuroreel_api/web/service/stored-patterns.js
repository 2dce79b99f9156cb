// The patterns that a spec would store, for a cue or a mask to be drawn on.

import { deleteJob, download, follow, Problem, submit } from "./api.js";

let last = {};

/** Say whether these patterns are unnamed flat rows of units that are on or off. */
export const areDrawn = ({ values, shape, labels }) =>
  Boolean(shape) &&
  !labels &&
  values?.every((row) => row.every((unit) => [-1, 0, 1].includes(unit)));

export const asBits = (row) => row.map((unit) => Number(unit > 0));

/**
 * Resolve to `{shape, patterns}`, and whether they were `photographs`.
 * A pattern has a `label`, and either `units` of 0 and 1 or,
 * if it is gray or in color, the address of its `picture`.
 */
export function storedPatterns(patterns, seed, rule) {
  if (areDrawn(patterns)) {
    const drawn = patterns.values.map((row) => ({ units: asBits(row) }));
    return Promise.resolve({ shape: patterns.shape, patterns: drawn });
  }
  const key = JSON.stringify([patterns, seed, rule]);
  if (last.key !== key) {
    last = { key, answer: askTheService({ patterns, seed, rule }) };
    last.answer.catch(() => (last = {}));
  }
  return last.answer;
}

// Only the service knows how text, pictures and digits become units. This job just fetches them,
// and does not stay in the history.
async function askTheService(fields) {
  const spec = { kind: "hopfield.train", ...fields, outputs: ["patterns.json"] };
  const job = await follow(await submit(spec));
  try {
    if (job.status !== "succeeded")
      throw new Problem(job.error ?? { detail: "The job was canceled." });
    const file = await download(job.artifacts.find(({ name }) => name === "patterns.json"));
    const { shape, tones, labels, pictures, photographs } = JSON.parse(
      new TextDecoder().decode(file),
    );
    const pattern = async (picture, index) => ({
      label: labels[index],
      ...(tones === "two" ? { units: await unitsOf(picture, shape) } : { picture }),
    });
    return { shape, photographs, patterns: await Promise.all(pictures.map(pattern)) };
  } finally {
    await deleteJob(job.id);
  }
}

async function unitsOf(picture, [height, width]) {
  const context = new OffscreenCanvas(width, height).getContext("2d");
  context.drawImage(await createImageBitmap(await (await fetch(picture)).blob()), 0, 0);
  const { data } = context.getImageData(0, 0, width, height);
  return Array.from({ length: height * width }, (_, unit) => Number(data[4 * unit] > 127));
}

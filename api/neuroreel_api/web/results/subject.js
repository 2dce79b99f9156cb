// What a job worked on, in a few words: its data or patterns, and its label column.

import { nameOfUpload } from "../service/upload-names.js";
import { count, words } from "../words.js";

const MOST_FILES = 3;
const LONGEST_TEXT = 24;

// A job gives a large list only as a digest, which has no length.
const counted = (list, noun) => (list.length ? count(list.length, noun) : `Your own ${noun}s`);

async function files(ids) {
  if (!ids.length) return "Pictures";
  const names = await Promise.all(ids.slice(0, MOST_FILES).map(nameOfUpload));
  const others = ids.length - names.length;
  return names.join(", ") + (others ? ` and ${others} more` : "");
}

function quoted(text) {
  const characters = [...text];
  const start = characters.slice(0, LONGEST_TEXT).join("");
  return `“${start}${characters.length > LONGEST_TEXT ? "…" : ""}”`;
}

function source({ name, text, points, values, upload, uploads }) {
  if (name) return words(name);
  if (text) return text.length ? quoted(text) : "A text";
  if (points ?? values) return counted(points ?? values, points ? "point" : "pattern");
  return files(uploads ?? [upload]);
}

function origin({ dataset, patterns, layers, memory, points, upload }) {
  if (typeof memory === "string") return "A stored memory";
  const given = dataset ?? patterns ?? layers ?? memory;
  if (given) return source(given);
  return points || upload ? source({ points, upload }) : "A trained network";
}

export async function subjectOf({ spec, result }) {
  const { label, target } = result?.runs?.[0] ?? result ?? spec.dataset ?? {};
  const column = label != null ? `label: ${label}` : target != null && `target: ${target}`;
  return [await origin(spec), column].filter(Boolean).join(", ");
}

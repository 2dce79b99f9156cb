// A job's result in words and numbers: the verdict, the facts and the notes.

import { h, hint, icon, put, svg } from "../dom.js";
import { count, duration, percent, rounded, whole, words } from "../words.js";
import { subjectOf } from "./subject.js";
import { network as networkVerdict, outcomeOf, verdictOf } from "./verdicts.js";

const MOST_RECALLS = 10;
const LEAST_WEIGHT = 0.01; // for a picture to count as part of a blend
const ICONS = { good: "check", poor: "alert", plain: "info" };

/** List the facts that have a value. */
const facts = (named) =>
  h(
    "dl",
    { class: "facts" },
    Object.entries(named).map(
      ([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value)),
    ),
  );

const ifAny = (value, write = rounded) => value != null && write(value);
const ifSome = (number) => number > 0 && whole(number);

const tones = ({ tones = "two" }) => tones !== "two" && words(tones);

function sparkline(values, low = Math.min(...values), high = Math.max(...values)) {
  const line = values.length > 1 ? values : [...values, ...values];
  const height = (value) => (high > low ? (value - low) / (high - low) : 0);
  const points = line.map((value, index) => [
    2 + (52 * index) / (line.length - 1),
    20 - 18 * height(value),
  ]);
  return svg(
    "svg",
    { class: "spark", viewBox: "0 0 56 22", "aria-hidden": "true" },
    svg("polyline", { points: points.join(" ") }),
  );
}

const trend = (title, text, line) =>
  h("li", {}, h("div", {}, h("strong", {}, title), h("span", {}, text)), line);

const trends = (items) => h("ul", { class: "trends" }, items);
const colored = ({ look, title }) => h("em", { class: look }, title);

const names = (title, list) =>
  h(
    "div",
    { class: "names" },
    h("h3", {}, title),
    h(
      "ul",
      {},
      list.map((name) => h("li", {}, String(name))),
    ),
  );

const classNames = ({ classes, label }) =>
  classes.some((name) => typeof name === "string") &&
  names(label ? `Classes in ${label}` : "Classes", classes);

const network = (result, job) => [
  facts({
    RMSE: ifAny(result.rmse),
    "Test RMSE": ifAny(result.test_rmse),
    Loss: ifAny(result.loss),
    Steps: ifAny(result.steps, whole),
    Starts: result.starts > 1 && result.starts,
    "Most stretch": ifAny(result.max_stretch, (stretch) => `${rounded(stretch)}×`),
    "Rows used": ifSome(result.rows_used),
    "Rows dropped": ifSome(result.rows_dropped),
    Time: duration(job),
  }),
  classNames(result),
  result.features && names("Features", result.features),
];

function comparison({ runs }, job) {
  const item = (run) => {
    const verdict = networkVerdict(run);
    return trend([`${run.name}: `, colored(verdict)], verdict.text);
  };
  return [facts({ Time: duration(job) }), trends(runs.map(item))];
}

function layers(result, job) {
  const item = ({ name, units, separation, separation_shown }) =>
    trend(name, [
      count(units, "unit"),
      ifAny(separation, (share) => `, separation ${percent(share)}`),
      ifAny(separation_shown, (share) => ` (${percent(share)} as drawn)`),
    ]);
  return [
    facts({
      Rows: ifSome(result.rows_used),
      Drawn: ifSome(result.rows_drawn),
      Time: duration(job),
    }),
    classNames(result),
    trends(result.stages.map(item)),
  ];
}

function recall(result, job) {
  const change = (name, values) =>
    values?.length > 0 && `${name} ${rounded(values[0])} → ${rounded(values.at(-1))}`;
  const settling = ({ source, wrong_units, steps, energy, overlap }) => {
    const offBy = source === null ? "from the nearest pattern" : "wrong";
    const wrong = wrong_units > 0 && `${count(wrong_units, "unit")} ${offBy}`;
    return [
      h("span", {}, `${change("Energy", energy)} in ${count(steps, "step")}`),
      h("span", {}, [change("Overlap", overlap), wrong].filter(Boolean).join(", ")),
    ];
  };
  const blend = ({ weights }) =>
    weights
      .filter(({ weight }, rank) => !rank || weight >= LEAST_WEIGHT)
      .map(({ label, weight }) => `${label} ${percent(weight)}`)
      .join(", ");
  const item = (each, index) => {
    const start = each.source_label ? `From ${each.source_label}: ` : `Cue ${index}: `;
    const title = [start, colored(outcomeOf(each))];
    return each.weights?.length
      ? trend(title, `Weight: ${blend(each)}`)
      : trend(title, settling(each), sparkline(each.energy));
  };
  const unlisted = ifSome(result.cues - MOST_RECALLS);
  return [
    facts({ Rule: words(result.rule), Tones: tones(result), Time: duration(job) }),
    trends(result.recalls.slice(0, MOST_RECALLS).map(item)),
    unlisted && hint(`And ${unlisted} more. The output recalls.csv lists them all.`),
  ];
}

function sweep(result, job) {
  const { random, values, uploads, sources } = job.spec.cues;
  const success = (random ?? values ?? uploads) && !sources ? "Near a pattern" : "Retrieved";
  const item = (rule) => {
    const shares = result.curve
      .filter((point) => point.rule === rule)
      .map((point) => point.retrieved_share ?? point.exact_share);
    if (result.and_parameter) {
      const held = shares.filter((share) => share > 0.5).length;
      return trend(words(rule), `${success}: most cues at ${held} of ${shares.length} pairs`);
    }
    const text = result.best
      ? `Best threshold ${rounded(result.best[rule])}`
      : `${success}: ${percent(shares[0])} → ${percent(shares.at(-1))}`;
    return trend(words(rule), text, sparkline(shares, 0, 1));
  };
  const rules = [...new Set(result.curve.map(({ rule }) => rule))];
  return [facts({ Trials: job.spec.trials, Time: duration(job) }), trends(rules.map(item))];
}

const memory = (result, job) =>
  facts({
    Rule: words(result.rule),
    Units: result.shape.join(" × "),
    Tones: tones(result),
    Time: duration(job),
  });

const DETAILS = {
  "mlp.compare": comparison,
  "layers.render": layers,
  "hopfield.recall": recall,
  "hopfield.sweep": sweep,
  "hopfield.train": memory,
};

/** A note that every run has is given once. */
function notesOf({ notes, runs = [] }) {
  const isShared = (note) => runs.every((run) => run.notes.includes(note));
  const ofRuns = runs.flatMap(({ name, notes }) =>
    notes.map((note) => (isShared(note) ? note : `${name}: ${note}`)),
  );
  return [...new Set([...notes, ...ofRuns])];
}

export function report(job, warnings) {
  const { look, title, text } = verdictOf(job);
  const subject = h("p", { class: "subject hint" });
  subjectOf(job).then((words) => put(subject, words));
  const notes = notesOf(job.result).map((note) => h("li", {}, note));
  return [
    subject,
    h(
      "div",
      { class: `verdict ${look}` },
      h("span", { class: "mark" }, icon(ICONS[look])),
      h("div", {}, h("h2", {}, title), h("p", {}, text)),
    ),
    warnings.map((warning) => h("p", { class: "warning" }, warning)),
    (DETAILS[job.kind] ?? network)(job.result, job),
    notes.length > 0 && h("ul", { class: "notes", "aria-label": "Notes" }, notes),
  ];
}

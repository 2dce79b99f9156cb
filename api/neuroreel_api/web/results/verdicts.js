// A succeeded job's verdict: a `title`, a `text`, and a `look` of good, poor or plain.

import { count, percent, rSquared, whole, words } from "../words.js";

const GOOD_SCORE = 0.99; // as for the service's own verdict, which looks at the training rows only

const some = (part, all, noun) => `${whole(part)} of ${count(all, noun)}`;

/** Say how well a network does, on its test rows too if it has any. */
function score({ accuracy, test_accuracy, r2, test_r2, rmse }) {
  const both = (write, training, test) =>
    [training != null && `${write(training)} in training`, `${write(test)} in test`]
      .filter(Boolean)
      .join(", ");
  if (test_accuracy != null)
    return `${both((share) => `${percent(share)} right`, accuracy, test_accuracy)}.`;
  if (accuracy != null) return `${percent(accuracy)} of the points are right.`;
  if (test_r2 != null) return `R² is ${both(rSquared, r2, test_r2)}.`;
  if (r2 != null) return `R² is ${rSquared(r2)}.`;
  return rmse == null ? "" : "The targets are all the same.";
}

export function network(result) {
  if (result.diverged)
    return { look: "poor", title: "Diverged", text: `After ${count(result.steps, "step")}.` };
  const [title, text] = [words(result.verdict), score(result)];
  if (result.verdict.startsWith("not_")) return { look: "poor", title, text };
  const holdsInTest = (result.test_accuracy ?? result.test_r2 ?? 1) >= GOOD_SCORE;
  return holdsInTest
    ? { look: "good", title, text }
    : { look: "plain", title: `${title} in training`, text };
}

function comparison({ runs }) {
  const ends = Object.groupBy(runs, (run) => (run.diverged ? "diverged" : run.verdict));
  const tally = Object.entries(ends).map(
    ([end, { length }]) => `${length} ${end.replace("_", " ")}`,
  );
  const isTested = runs.some((run) => (run.test_accuracy ?? run.test_r2) != null);
  const text = `${isTested ? "In training, " : ""}${tally.join(", ")}.`;
  return { look: "plain", title: `Compared ${count(runs.length, "run")}`, text };
}

const layers = (result) => ({
  look: "plain",
  title: `Drew ${count(result.stages.length, "stage")}`,
  text: score(result),
});

const prediction = ({ rows_used, classes }) => ({
  look: "plain",
  title: "Predicted",
  text: `${count(rows_used, "row")} got a ${classes.length ? "class" : "value"}.`,
});

/** How one cue ended. Without a source nothing is right or wrong, so it only says where. */
export function outcomeOf({ outcome, source, nearest, source_label, nearest_label }) {
  const got = nearest_label ?? `pattern ${nearest}`;
  const isSuccess = outcome === "exact" || outcome === "retrieved";
  if (source === null) {
    const title = isSuccess ? `Settled ${outcome === "exact" ? "on" : "near"} ${got}` : null;
    return { look: "plain", title: title ?? words(outcome) };
  }
  if (outcome === "other_pattern")
    return { look: "poor", title: `${got} came back, not ${source_label ?? `pattern ${source}`}` };
  return { look: isSuccess ? "good" : "poor", title: words(outcome) };
}

function recall({ cues, exact, retrieved, recalls: [first] }, spec) {
  retrieved ??= exact;
  const share = some(retrieved, cues, "cue");
  if (first.source === null) {
    const title = cues === 1 ? outcomeOf(first).title : `Ran ${count(cues, "cue")}`;
    const where = retrieved > exact ? "on or near" : "on";
    return { look: "plain", title, text: `${share} ended ${where} a stored pattern.` };
  }
  // Above a temperature of 0 the units never rest, and it is their mean that is judged.
  const areExact = retrieved === exact && !spec.dynamics.temperature;
  const exactly = retrieved > exact ? `, ${whole(exact)} of them exactly` : "";
  const text = `${share} came back${areExact && exact ? " exactly" : exactly}.`;
  if (retrieved === cues) return { look: "good", title: areExact ? "Recalled" : "Retrieved", text };
  if (cues === 1 && first.outcome === "other_pattern") return { ...outcomeOf(first), text };
  return { look: "poor", title: retrieved ? "Partly recalled" : "Not recalled", text };
}

function sweep({ parameter, and_parameter, curve }) {
  const rules = new Set(curve.map(({ rule }) => rule)).size;
  const points = count(curve.length / rules, and_parameter ? "pair" : "value");
  return {
    look: "plain",
    title: `Swept ${[parameter, and_parameter].filter(Boolean).join(" and ")}`,
    text: `${count(rules, "rule")} at ${points}.`,
  };
}

function memory(result) {
  const text = `${some(result.stable, result.count, "pattern")} stay as they are.`;
  return result.stable === result.count
    ? { look: "good", title: "Stored", text }
    : { look: "poor", title: "Not all stable", text };
}

const VERDICTS = {
  "mlp.train": network,
  "mlp.render": network,
  "mlp.compare": comparison,
  "mlp.predict": prediction,
  "layers.render": layers,
  "hopfield.recall": recall,
  "hopfield.sweep": sweep,
  "hopfield.train": memory,
};

export const verdictOf = ({ kind, result, spec }) => VERDICTS[kind](result, spec);

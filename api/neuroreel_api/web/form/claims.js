// An example's title, and its runs' names, say what happens with its settings and no others.

const LOOKS = /^\/(name|outputs|runs\/\d+\/name|view\/(?!projection))/;
let examples = [];

export function useExamples(items) {
  examples = items.map(({ spec }) => spec);
}

/** After a change at `pointer` that could make them false, drop the words of any example. */
export function dropClaims(draft, pointer) {
  if (LOOKS.test(pointer)) return;
  const { view, runs = [] } = draft.spec;
  if (examples.some((example) => example.view?.title === view?.title))
    draft.set("/view/title", undefined);
  // One name alone, such as "No penalty", may well be the user's own.
  const borrowed = examples
    .map((example) => runs.filter(({ name }) => example.runs?.some((run) => run.name === name)))
    .find(({ length }) => length > 1);
  for (const run of borrowed ?? []) delete run.name;
}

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
  const names = new Set(examples.flatMap(({ runs = [] }) => runs.map(({ name }) => name)));
  for (const run of runs) if (names.has(run.name)) delete run.name;
}

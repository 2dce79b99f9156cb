// Between the settings and a request: the page fills in some fields that the user left open.

import { Draft } from "../form/draft.js";
import { viewForScreen } from "../form/pictures.js";
import { theme } from "../theme.js";
import { isSame } from "../values.js";

/** List `[pointer, value]` for each field that the page would fill in. */
const automatic = (draft, layout) => [
  ["/view/theme", theme()],
  ...Object.entries(viewForScreen()).map(([name, value]) => [`/view/${name}`, value]),
  ...(layout.automatic?.(draft) ?? []),
];

export function requestFor(settings, layout) {
  const draft = new Draft(settings);
  for (const [pointer, value] of automatic(draft, layout)) {
    const { given, fallback } = draft.field(pointer);
    if ((given === undefined || isSame(given, [])) && !isSame(value, fallback))
      draft.set(pointer, value);
  }
  return draft.spec;
}

/** Take those fields out of a job's spec again, so that they follow later changes. */
export function settingsOf(spec, layout) {
  const draft = new Draft(spec);
  layout.shorten?.(draft);
  for (const [pointer, value] of automatic(draft, layout)) {
    if (isSame(draft.get(pointer), value)) draft.set(pointer, undefined);
  }
  return draft.spec;
}

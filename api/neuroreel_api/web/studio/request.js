// Between the settings and a request: the page fills in some fields that the user left open.

import { Draft } from "../form/draft.js";
import { theme } from "../theme.js";

// A phone shows a picture at about half its size.
const phone = matchMedia("(width < 35rem)");
const PHONE_TEXT_SCALE = 1.5;

/** List `[pointer, value]` for each field that the page would fill in. */
const automatic = (draft, layout) => [
  ["/view/theme", theme()],
  ["/view/text_scale", phone.matches ? PHONE_TEXT_SCALE : 1],
  ...(layout.automatic?.(draft) ?? []),
];

const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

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

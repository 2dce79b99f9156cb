// The choice among a studio's kinds of job.

import { describe } from "../service/schema.js";
import { picker } from "./controls.js";

// These have the same name in several kinds, but not the same choices.
const OF_ONE_KIND = ["kind", "outputs", "rule", "power", "beta", "similarity"];

/** `kinds` maps each kind to its `label`, and to a function that gives the fields to `start` with. */
export function kindPicker(form, kinds) {
  const { draft, setAside } = form;
  const items = Object.entries(kinds).map(([kind, { label }]) => ({
    value: kind,
    content: label,
    checked: kind === draft.spec.kind,
    help: describe({ kind }, "").schema.description,
  }));
  const pick = (kind) => {
    const [before, next] = [draft.field("").schema.properties, { kind, ...kinds[kind].start?.() }];
    const { properties } = describe({ kind }, "").schema;
    // A field that the new kind lacks waits for a kind that has it.
    for (const name of Object.keys({ ...before, ...properties })) {
      if (OF_ONE_KIND.includes(name)) continue;
      const key = `/${name}`;
      const value = name in before ? draft.spec[name] : setAside.get(key);
      if (!(name in before)) setAside.delete(key);
      if (name in properties) Object.assign(next, value !== undefined && { [name]: value });
      else if (!setAside.has(key)) setAside.set(key, value);
    }
    draft.spec = next;
    form.edit("/kind", kind, { redraw: true });
  };
  const options = { label: "Job", group: true, bare: true };
  return form.labeled("/kind", picker("segments strong", "radio", items, pick), options);
}

// The spec being edited. It holds only what differs from the defaults, so requests stay short.

import { describe, steps, tags } from "../service/schema.js";

export class Draft {
  constructor(spec) {
    this.spec = structuredClone(spec);
  }

  field(pointer) {
    return describe(this.spec, pointer);
  }

  has(pointer) {
    return Boolean(this.field(pointer));
  }

  /** Return the value that was set, or else the default. */
  get(pointer) {
    return this.field(pointer).value;
  }

  /** Set a value, or with `undefined` go back to the default. */
  set(pointer, value) {
    const above = pointer.slice(0, pointer.lastIndexOf("/"));
    const { given, schema } = this.field(above);
    if (!given && value === undefined) return;
    const parent = given ?? tags(schema);
    const name = steps(pointer).at(-1);
    if (value === undefined) delete parent[name];
    else parent[name] = value;
    const isItem = /\/\d+$/.test(above);
    if (above) this.set(above, isItem || Object.keys(parent).length ? parent : undefined);
  }
}

// A list whose rows stay in place from one poll to the next, so that they keep the focus.

import { h } from "../dom.js";

export class KeyedList {
  #rows = new Map();

  /** `makeRow(item)` gives `{element, update}`. Each item has an `id`. */
  constructor(label, makeRow) {
    this.makeRow = makeRow;
    this.element = h("ul", { class: "records card", tabindex: -1, "aria-label": label });
  }

  show(items) {
    const ids = new Set(items.map(({ id }) => id));
    for (const [id, { element }] of this.#rows) {
      if (ids.has(id)) continue;
      if (element.contains(document.activeElement)) this.element.focus({ preventScroll: true });
      element.remove();
      this.#rows.delete(id);
    }
    items.forEach((item, index) => {
      if (!this.#rows.has(item.id)) this.#rows.set(item.id, this.makeRow(item));
      const { element, update } = this.#rows.get(item.id);
      const there = this.element.children[index] ?? null;
      if (there !== element) this.element.insertBefore(element, there);
      update?.(item);
    });
  }
}

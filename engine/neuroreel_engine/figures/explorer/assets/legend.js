// The legend, whose keys single out classes, test rows and wrong rows.

class Legend {
  chosen = null; // A flag for each row, or null while nothing is singled out.
  #keys = [];
  #hovered = null;

  constructor({ legend, nameOfCrosses, colorBar, rows }, changed) {
    this.rows = rows;
    this.changed = changed;
    if (colorBar) find("#legend").append(colorBarElement(colorBar));
    legend.forEach((name, label) => this.#add(name, swatch(label), { label }));
    if (rows.test) this.#add("test rows", element("i", { className: "swatch hollow" }), { flags: rows.test });
    if (rows.wrong) this.#add(nameOfCrosses, element("i", { className: "swatch cross" }), { flags: rows.wrong });
  }

  clear() {
    for (const key of this.#keys) key.pressed = false;
    this.#choose(null);
  }

  #add(name, mark, meaning) {
    const button = element("button", { title: name }, mark, name);
    const key = { button, pressed: false, ...meaning };
    button.setAttribute("aria-pressed", false);
    button.onclick = () => {
      key.pressed = !key.pressed;
      this.#choose(null);
    };
    button.onpointerenter = ({ pointerType }) => pointerType === "mouse" && this.#choose(key);
    button.onpointerleave = () => this.#hovered && this.#choose(null);
    this.#keys.push(key);
    find("#legend").append(button);
  }

  /** Choose the rows that are in any of the active classes, and have all the active flags. */
  #choose(hovered) {
    this.#hovered = hovered;
    for (const { button, pressed } of this.#keys) button.setAttribute("aria-pressed", pressed);
    const active = this.#keys.filter((key) => key.pressed || key === hovered);
    const labels = new Set(active.filter((key) => !key.flags).map((key) => key.label));
    const isChosen = (label, row) =>
      (!labels.size || labels.has(label)) && active.every(({ flags }) => !flags || flags[row]);
    this.chosen = active.length ? Uint8Array.from(this.rows.labels, isChosen) : null;
    const count = this.chosen?.reduce((sum, flag) => sum + flag, 0).toLocaleString("en");
    find("#count").textContent = count ? `${count} of ${this.rows.count.toLocaleString("en")} dots` : "";
    this.changed();
  }
}

function colorBarElement({ label, ticks }) {
  const texts = ticks.map(([share, text]) => element("span", { style: `left: ${100 * share}%` }, text));
  return element("div", { className: "color-bar" }, element("span", {}, label), element("div", {}, ...texts));
}

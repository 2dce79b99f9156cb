// A studio's settings panel: it holds the draft, and shows help and errors beside the fields.

import { h, put } from "../dom.js";
import { labelOf } from "../words.js";
import { Draft } from "./draft.js";

const FOCUSABLE = "input, select, textarea, button, summary, [tabindex]";
const TYPED = "[type=text], [type=number], [type=range], textarea";
const INVITATION =
  "Point at a setting, or move to it with the keyboard, and this space says what it does.";
const MOST_UNDOS = 100;
let lastId = 0;

export class Form {
  element = h("div", { class: "fields" });
  help = h("p", { class: "help", "aria-hidden": "true" }, INVITATION);
  /** What was entered but is not in the draft now, such as another source of data. */
  setAside = new Map();
  /** The draft and what is set aside, as JSON. */
  saved = null;
  #undos = [];
  /** The field of the last change, if that was one of a row, such as a keystroke. */
  #typingAt = null;
  #openSections = new Set();
  #checks = [];
  #watchers = [];

  /**
   * `layout` has `sections(form)`, and `tidy(form, pointer)` to keep a draft consistent.
   * For its optional `automatic(draft)` and `shorten(draft)`, see studio/request.js.
   */
  constructor(layout, onEdit) {
    Object.assign(this, { layout, onEdit });
    addEventListener("uploaddeleted", () => this.redraw());
    for (const type of ["focusin", "pointermove"]) {
      this.element.addEventListener(type, ({ target }) => this.#explain(target));
    }
  }

  load(spec) {
    this.draft = new Draft(spec);
    this.setAside.clear();
    this.redraw();
    this.#save();
  }

  /** Go back to what `saved` once was. */
  resume(saved) {
    const { spec, setAside } = JSON.parse((this.saved = saved));
    this.draft = new Draft(spec);
    this.setAside = new Map(setAside.map(([name, value]) => [name, value ?? undefined]));
    this.#typingAt = null;
    this.redraw();
  }

  /**
   * Change the draft. `redraw` is for a change that shows or hides other fields. One that
   * `isAutomatic` follows from the last, and is undone with it.
   */
  edit(pointer, value, { redraw = false, isAutomatic = false } = {}) {
    this.draft.set(pointer, value);
    this.layout.tidy(this, pointer);
    const isTyping = document.activeElement.matches(TYPED);
    this.#save(isAutomatic || (isTyping && this.#typingAt === pointer));
    this.#typingAt = isTyping ? pointer : null;
    if (redraw) this.redraw();
    else this.notify();
    this.onEdit();
  }

  /** Keep a note for an editor, which is not a setting, and draw the fields again. */
  annotate(key, note) {
    this.setAside.set(key, note);
    this.#save(true);
    this.redraw();
  }

  get canUndo() {
    return this.#undos.length > 0;
  }

  undo() {
    if (!this.canUndo) return;
    this.resume(this.#undos.pop());
    this.onEdit();
  }

  #save(joinsLast = false) {
    const now = JSON.stringify({ spec: this.draft.spec, setAside: [...this.setAside] });
    if (this.saved && this.saved !== now && !joinsLast)
      this.#undos = [...this.#undos, this.saved].slice(-MOST_UNDOS);
    this.saved = now;
  }

  /** List the lasting messages among the fields, which also belong beside a result. */
  warnings() {
    return Array.from(this.element.querySelectorAll(".warning span"), (each) => each.textContent);
  }

  /** Call `watcher` now and after each change, until the next redraw. */
  watch(watcher) {
    this.#watchers.push(watcher);
    watcher();
  }

  notify() {
    for (const watcher of this.#watchers) watcher();
  }

  /** Block runs while `check` returns a message. With `afterRun`, show it only after Run. */
  require(pointer, check, { afterRun = false } = {}) {
    this.#checks.push({ pointer, check, afterRun });
  }

  /** Say whether this field is being shown. */
  has(pointer) {
    return this.#nearest(pointer)?.dataset.pointer === pointer;
  }

  errors() {
    const results = this.#checks.map(({ check, ...place }) => ({ ...place, detail: check() }));
    return results.filter(({ detail }) => detail);
  }

  redraw() {
    const owner = document.activeElement.closest("[data-pointer]");
    const focusable = (element) => [...(element?.querySelectorAll(FOCUSABLE) ?? [])];
    const position = this.element.contains(owner)
      ? focusable(owner).indexOf(document.activeElement)
      : -1;
    [this.#checks, this.#watchers] = [[], []];
    put(this.element, this.layout.sections(this));
    if (position >= 0) {
      const controls = focusable(this.#nearest(owner.dataset.pointer));
      const control = controls[position] ?? controls.at(-1);
      control?.focus({ preventScroll: true });
      if (control?.type === "text") control.selectionStart = control.value.length;
    }
  }

  /** Put a label, help and room for an error around one control, or around a group of them. */
  labeled(pointer, content, { label, help, wide = false, group = false, bare = false } = {}) {
    const id = `field-${++lastId}`;
    const control = group ? h("div", { role: "group" }, content) : content;
    control.id = id;
    control.setAttribute("aria-labelledby", `${id}-label`);
    control.setAttribute("aria-describedby", `${id}-error ${id}-help`);
    const looks = ["field", (wide || group) && "wide", control.type === "checkbox" && "switch"];
    const name = { id: `${id}-label`, class: "label", for: !group && id, hidden: bare };
    return h(
      "div",
      { class: looks.filter(Boolean).join(" "), "data-pointer": pointer },
      h(group ? "span" : "label", name, label ?? labelOf(pointer)),
      control,
      h("p", { id: `${id}-error`, class: "error" }),
      h(
        "p",
        { id: `${id}-help`, class: "about", hidden: true },
        help ?? this.draft.field(pointer).help,
      ),
    );
  }

  section(title, pointer, ...fields) {
    return h(
      "section",
      { class: "section", "data-pointer": pointer },
      h("h2", {}, title),
      rows(fields),
    );
  }

  /** A section that starts closed. */
  drawer(title, pointer, ...fields) {
    const ontoggle = ({ target }) => this.#openSections[target.open ? "add" : "delete"](title);
    const attributes = { class: "section", "data-pointer": pointer, ontoggle };
    const open = this.#openSections.has(title);
    return h("details", { ...attributes, open }, h("summary", {}, title), rows(fields));
  }

  /** Show these errors and no others. Return the first place that has one. */
  showErrors(errors) {
    for (const slot of this.element.querySelectorAll(".error")) put(slot);
    for (const control of this.element.querySelectorAll("[aria-invalid]")) {
      control.removeAttribute("aria-invalid");
    }
    const slots = errors.flatMap(({ pointer, detail }) => {
      const place = this.#nearest(pointer ?? "");
      if (!place) return [];
      const slot = place.querySelector(":scope > .error, :scope > .rows > .error");
      slot.textContent = `${slot.textContent} ${detail}`.trim();
      place
        .querySelector(":scope > :is(input, select, textarea)")
        ?.setAttribute("aria-invalid", "true");
      place.closest("details")?.setAttribute("open", "");
      return [slot];
    });
    return slots[0];
  }

  #nearest(pointer) {
    for (; pointer; pointer = pointer.slice(0, pointer.lastIndexOf("/"))) {
      const places = this.element.querySelectorAll(`[data-pointer="${CSS.escape(pointer)}"]`);
      if (places.length) return places[places.length - 1];
    }
    return null;
  }

  #explain(target) {
    const field = target.closest(".field");
    if (!field) return;
    const own = target.closest("[data-help]");
    const name = own?.textContent ?? field.querySelector(".label").textContent;
    const text = own?.dataset.help ?? field.querySelector(":scope > .about").textContent;
    const parts = text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));
    put(this.help, h("strong", {}, `${name}.`), " ", parts);
  }
}

const rows = (fields) => h("div", { class: "rows" }, fields, h("p", { class: "error wide" }));

// The settings panel, with the bar that runs, undoes and resets them.

import { button, h, icon, iconButton } from "../dom.js";

export class Launcher {
  #live = h("input", { type: "checkbox", checked: true });
  #undo;

  /** `sign` says how the job stands, where the pictures are out of sight. */
  constructor(form, sign, { onRun, onReset }) {
    this.#undo = iconButton("undo", "Undo", () => form.undo(), { class: "square quiet" });
    const onsubmit = (event) => {
      event.preventDefault();
      onRun();
    };
    const onkeydown = (event) => {
      const isUndo = event.key === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey;
      // A text field undoes its own typing.
      if (!isUndo || event.target.matches("[type=text], [type=number], textarea")) return;
      event.preventDefault();
      form.undo();
    };
    const actions = h(
      "div",
      { class: "actions" },
      h("button", { class: "primary" }, icon("play"), "Run"),
      h("label", { class: "switch" }, this.#live, "On every change"),
      this.#undo,
      button("Reset", onReset, { class: "quiet" }),
    );
    this.element = h(
      "form",
      { class: "settings card", novalidate: true, "aria-label": "Settings", onsubmit, onkeydown },
      form.element,
      h("div", { class: "launch" }, form.help, sign, actions),
    );
  }

  // Not `disabled`, which would drop the keyboard's focus after the last step.
  showUndo(isPossible) {
    this.#undo.setAttribute("aria-disabled", !isPossible);
  }

  get isLive() {
    return this.#live.checked;
  }
}

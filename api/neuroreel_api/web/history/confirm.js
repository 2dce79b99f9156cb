// Asks before something is deleted.

import { h } from "../dom.js";

/** Resolve to whether the user agreed. */
export function confirmDeletion(question, consequence) {
  // The second click of a double click may land on the dialog, and must not answer it.
  const onclick = (event) => event.detail > 1 && event.preventDefault();
  const dialog = h(
    "dialog",
    { role: "alertdialog", "aria-label": question, onclick },
    h(
      "form",
      { method: "dialog" },
      h("h2", {}, question),
      h("p", {}, `${consequence} This cannot be undone.`),
      h(
        "div",
        { class: "actions" },
        h("button", { class: "danger", value: "delete" }, "Delete for good"),
        h("button", { value: "", autofocus: true }, "Keep"),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(Boolean(dialog.returnValue));
    };
  });
}

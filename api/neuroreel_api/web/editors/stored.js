// An editor that draws on the stored patterns, which it fetches whenever they change.

import { h, hint, put } from "../dom.js";
import { ruleOfSameTones } from "../form/rules.js";
import { storedPatterns } from "../service/stored-patterns.js";

const TYPING_MS = 250;

/** `controls(stored)` gives the editor's content. It is called again once `isEmpty()`. */
export function onStoredPatterns(form, controls, isEmpty = () => false) {
  const editor = h("div", { class: "stack" }, hint("Give some patterns to store first."));
  let asked, timer;

  async function load(...fields) {
    const hasError = form.errors().some(({ pointer }) => pointer.startsWith("/patterns"));
    if (!editor.isConnected || hasError) return;
    const mine = asked;
    try {
      const stored = await storedPatterns(...fields);
      if (mine !== asked || !editor.isConnected) return;
      put(editor, controls(stored)).classList.toggle("photographs", Boolean(stored.photographs));
    } catch (problem) {
      if (mine === asked) put(editor, hint(problem.message));
    }
  }

  form.watch(() => {
    const { draft } = form;
    const fields = [draft.get("/patterns"), draft.get("/seed"), ruleOfSameTones(draft)];
    const key = JSON.stringify(fields);
    if (key === asked && !isEmpty()) return;
    clearTimeout(timer);
    timer = setTimeout(load, asked ? TYPING_MS : 0, ...fields);
    asked = key;
  });
  return editor;
}

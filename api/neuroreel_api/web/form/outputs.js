// The files that a job makes: the field that chooses them, and those that the page adds.

import { h } from "../dom.js";
import { canMake, choices, describe } from "../service/schema.js";
import { words } from "../words.js";
import { picker } from "./controls.js";

const EXPLORER = "warp.html";

export function outputs(form) {
  const about = form.draft.field("/outputs");
  const offered = choices(about).filter((name) => canMake(name) || about.value.includes(name));
  const stem = (name) => name.split(".")[0];
  const row = (each) => {
    const names = offered.filter((name) => stem(name) === each);
    const items = names.map((name) => ({ value: name, label: name, content: name.split(".")[1] }));
    const pick = (picked) => {
      const others = form.draft.get("/outputs").filter((name) => stem(name) !== each);
      form.edit("/outputs", [...others, ...picked]);
    };
    const boxes = picker("chips", "checkbox", items, pick);
    form.watch(() => {
      for (const box of boxes.querySelectorAll("input"))
        box.checked = form.draft.get("/outputs").includes(box.getAttribute("aria-label"));
    });
    return h("div", { class: "output" }, words(each), boxes);
  };
  const stems = [...new Set(offered.map(stem))];
  return form.labeled("/outputs", stems.map(row), { group: true, bare: true });
}

/** Add the explorer to a spec that makes the warp's GIF, if its kind has one. */
export function withExplorer(spec) {
  const about = describe(spec, "/outputs");
  const isWanted = about.value.includes("warp.gif") && choices(about).includes(EXPLORER);
  return isWanted ? { ...spec, outputs: [...new Set([...about.value, EXPLORER])] } : spec;
}

/** Return a spec with these figures beside its default outputs. */
export function withFigures(spec, ...figures) {
  return withExplorer({ ...spec, outputs: [...describe(spec, "/outputs").value, ...figures] });
}

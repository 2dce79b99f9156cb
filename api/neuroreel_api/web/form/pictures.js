// The sections that every kind of job has: how its pictures look, and which files it makes.

import { h } from "../dom.js";
import { alternatives, canMake, choices, describe } from "../service/schema.js";
import { words } from "../words.js";
import { picker } from "./controls.js";
import { field, fields, otherFields } from "./fields.js";

const EXPLORER = "warp.html";
const SIZES = ["width", "height", "text_scale"];
const OWN_PLACES = [...SIZES, "title", "theme", "class_names", "captions", "loop", "transparent"];
const phone = matchMedia("(width < 35rem)");

/** A phone shows a picture at half its size, so it needs larger text, and room for that. */
export const viewForScreen = () => (phone.matches ? { height: 760, text_scale: 1.4 } : {});

function size(form, name) {
  const { given, fallback } = form.draft.field(`/view/${name}`);
  const usual = viewForScreen()[name] ?? fallback;
  return field(form, `/view/${name}`, { value: given ?? usual, fallback: usual });
}

export function pictureSections(form, shown = []) {
  const theme = form.draft.field("/view/theme").given;
  return [
    form.drawer(
      "Picture",
      "/view",
      field(form, "/view/title", { wide: true }),
      SIZES.map((name) => size(form, name)),
      otherFields(form, "/view", [...shown, ...OWN_PLACES]),
      field(form, "/view/theme", { value: theme, fallback: undefined, unset: "As the page" }),
      field(form, "/view/class_names"),
      captions(form),
      fields(form, "/view", ["loop", "transparent"]),
    ),
    form.drawer("Outputs", "/outputs", outputs(form), field(form, "/name", { wide: true })),
  ];
}

/** One field holds either whether there are captions, or the user's own. */
function captions(form) {
  const { node, value } = form.draft.field("/view/captions");
  const [yesOrNo, texts] = alternatives(node);
  const own = { label: "Your own captions", unset: "One line for each stage" };
  return [
    value !== false &&
      field(form, "/view/captions", { ...own, form: texts, value: value === true ? [] : value }),
    field(form, "/view/captions", { form: yesOrNo, value: value !== false, redraw: true }),
  ];
}

function outputs(form) {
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
  return form.frame("/outputs", stems.map(row), { group: true, bare: true });
}

/** Add the explorer to a spec that makes the warp's GIF, if its kind has one. */
export function withExplorer(spec) {
  const about = describe(spec, "/outputs");
  const isWanted = about.value.includes("warp.gif") && choices(about).includes(EXPLORER);
  return isWanted ? { ...spec, outputs: [...new Set([...about.value, EXPLORER])] } : spec;
}

/** Return a spec with these stills beside its default outputs. */
export function withStills(spec, ...stills) {
  return withExplorer({ ...spec, outputs: [...describe(spec, "/outputs").value, ...stills] });
}

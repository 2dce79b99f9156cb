// The sections that every kind of job has: how its pictures look, and which files it makes.

import { alternatives } from "../service/schema.js";
import { field, fields, otherFields } from "./fields.js";
import { outputs } from "./outputs.js";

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
      field(form, "/view/captions", { ...own, schema: texts, value: value === true ? [] : value }),
    field(form, "/view/captions", { schema: yesOrNo, value: value !== false, redraw: true }),
  ];
}

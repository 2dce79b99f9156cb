// The service's examples, as cards to start from.

import { button, h } from "./dom.js";
import { describe } from "./service/schema.js";
import { theme } from "./theme.js";
import { count, hiddenLayers, words } from "./words.js";

const SECTIONS = {
  olah: [
    "Layers and topology",
    "What width and depth let a network untangle, after Christopher Olah's essay on manifolds.",
  ],
  lecture: ["A lecture", "Runs side by side, overfitting, and fitting a curve or a surface."],
  network: [
    "Real data",
    "Wide networks on handwritten digits, and how to draw their layers truly.",
  ],
  memory: ["Memories", "How much a Hopfield network holds, and how it fails."],
  photo: ["Photographs", "Gray and color pictures, brought back from a part."],
  classic: ["Classics", "Plain settings: gradient descent, a fixed camera, Hebb's rule."],
};
const OTHERS = ["More examples", ""];

function summary(spec) {
  const get = (pointer) => describe(spec, pointer)?.value;
  if (get("/dataset")) {
    const network = spec.runs
      ? count(spec.runs.length, "run")
      : hiddenLayers(get("/network/hidden"));
    return [words(get("/dataset").name ?? "own data"), network];
  }
  return [
    words(spec.kind),
    words(get("/patterns")?.name ?? (spec.patterns?.text ? "text" : "own patterns")),
    [get("/rule")].flat().map(words).join(", "),
  ];
}

function card({ name, spec }, onPick) {
  const picture = h("img", { alt: "", loading: "lazy", width: 480, height: 300 });
  const show = () => (picture.src = `web/pictures/examples/${name}-${theme()}.webp`);
  addEventListener("themechange", show);
  show();
  const title = spec.view?.title ?? words(name.replace(/^.*?-/, ""));
  const content = [picture, h("strong", {}, title), h("span", {}, summary(spec).join(" · "))];
  return h(
    "li",
    {},
    button(content, () => onPick(spec), { class: "card example" }),
  );
}

/** A row of cards for the examples of these names. */
export function suggestions(examples, names, onPick) {
  const chosen = examples.filter(({ name }) => names.includes(name));
  return h(
    "ul",
    { class: "suggestions", "aria-label": "Examples" },
    chosen.map((example) => card(example, onPick)),
  );
}

export function gallery(examples, onPick) {
  const sectionOf = ({ name }) => SECTIONS[name.split("-")[0]] ?? OTHERS;
  const section = (heading) => {
    const cards = examples
      .filter((example) => sectionOf(example) === heading)
      .map((example) => card(example, onPick));
    const [title, text] = heading;
    return (
      cards.length > 0 && h("section", {}, h("h2", {}, title), h("p", {}, text), h("ul", {}, cards))
    );
  };
  return h("div", { class: "gallery" }, [...Object.values(SECTIONS), OTHERS].map(section));
}

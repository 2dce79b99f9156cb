// Builds the four views, and shows the one that the address names: `#view` or `#studio/settings`.

import { h, notice, put } from "./dom.js";
import { useExamples } from "./form/claims.js";
import { gallery, suggestions } from "./gallery.js";
import { History } from "./history/history.js";
import * as api from "./service/api.js";
import { useDocument } from "./service/schema.js";
import { pushView } from "./studio/link.js";
import { MEMORY, WARP } from "./studio/plans.js";
import { Studio } from "./studio/studio.js";
import { words } from "./words.js";

const isReloaded = performance.getEntriesByType("navigation")[0].type === "reload";
const main = document.querySelector("main");

function view(name, title, lede, content) {
  const heading = h(
    "header",
    { class: "lead" },
    h("h1", { tabindex: -1 }, title),
    h("p", {}, lede),
  );
  return h("div", { "data-view": name, hidden: true }, heading, content);
}

function start(examples) {
  const pick = (spec) => enter(spec).start(spec);
  const studio = (plan) => [
    plan.name,
    new Studio(plan, suggestions(examples, plan.examples, pick)),
  ];
  const studios = new Map([WARP, MEMORY].map(studio));
  const jobs = new History((job, spec) => enter(job).open(job, spec));
  const cards = gallery(examples, pick);
  const views = [
    ...[...studios.values()].map(({ plan, element }) =>
      view(plan.name, plan.title, plan.lede, element),
    ),
    view(
      "gallery",
      "Start from an example",
      "Each one runs in a click, and every setting is yours to change.",
      cards,
    ),
    view(
      "history",
      "Your jobs",
      "Whatever you ran on this service, from this page or through the API.",
      jobs.element,
    ),
  ];

  function route(event) {
    const [wanted, settings] = location.hash.slice(1).split("/");
    const shown = views.find((each) => each.dataset.view === wanted) ?? views[0];
    const name = shown.dataset.view;
    if (shown.hidden) scrollTo(0, 0);
    for (const each of views) each.hidden = each !== shown;
    for (const link of document.querySelectorAll("nav a")) {
      link.setAttribute("aria-current", link.hash === `#${name}` ? "page" : "false");
    }
    document.title = `${words(name)} · Neuroreel`;
    const studio = studios.get(name);
    // After a reload the tab has the latest work, and the address may be a moment behind.
    if (settings && !(isReloaded && !event && studio?.hasResumed)) studio?.restore(settings);
    // Back was pressed, to a studio with no edits. A click on its tab has no history state.
    else if (event && history.state) studio?.reset();
    else studio?.arrive();
    jobs.refresh();
    return shown;
  }

  /** Go to the studio for a kind of job. */
  function enter({ kind }) {
    const { name } = kind.startsWith("hopfield.") ? MEMORY : WARP;
    pushView(name);
    route().querySelector("h1").focus({ preventScroll: true });
    return studios.get(name);
  }

  put(main, views);
  addEventListener("hashchange", route);
  route();
}

// A file that misses its drop zone would replace the page, and the drawings with it.
for (const type of ["dragover", "drop"]) {
  addEventListener(
    type,
    (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
  );
}

Promise.all([api.openApi(), api.formats(), api.examples()]).then(
  ([openApi, formats, examples]) => {
    useDocument(openApi, formats);
    useExamples(examples);
    start(examples);
  },
  (problem) => put(main, notice(`${problem.message} Then reload this page.`)),
);

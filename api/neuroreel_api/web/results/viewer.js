// The area that shows a job's pictures, or else its progress or a message.

import { button, h, put } from "../dom.js";
import { download, serviceUrl } from "../service/api.js";
import { words } from "../words.js";
import { explorer } from "./explorer.js";
import { player } from "./player.js";

const WAITS = { queued: "Waiting for a worker", reconnecting: "Reconnecting to the service" };

export const progressText = (job) => WAITS[job.status] ?? words(job.progress.stage);

export class Viewer {
  #screen = h("div", { class: "screen" });
  #figures = h("div", { class: "figures" });
  #bar = h("progress", { "aria-label": "Progress" });
  #progressText = h("span");
  #staleText = h("span");
  #working;
  #stale;

  constructor({ onCancel, onRun }) {
    this.#stale = h(
      "div",
      { class: "stale", role: "status", hidden: true },
      this.#staleText,
      button("Update", onRun),
    );
    this.#working = h(
      "div",
      { class: "working", hidden: true },
      this.#progressText,
      this.#bar,
      button("Cancel", onCancel),
    );
    this.theater = h("div", { class: "card theater" }, this.#screen, this.#working, this.#stale);
    this.element = h(
      "section",
      { class: "viewer", "aria-label": "Pictures" },
      this.theater,
      this.#figures,
    );
  }

  /** Show progress over the last pictures, or with `null` take it away. */
  progress(job) {
    this.#working.hidden = !job;
    this.element.classList.toggle("busy", Boolean(job));
    if (!job) return;
    this.#progressText.textContent = progressText(job);
    if (job.status === "running") this.#bar.value = job.progress.fraction;
    else this.#bar.removeAttribute("value");
  }

  /** Say why the pictures need an update, or with no text stop saying so. */
  stale(text, isOutdated) {
    this.#stale.hidden = !text;
    put(this.#staleText, text);
    this.element.classList.toggle("outdated", isOutdated);
  }

  /** Show words in place of pictures. `art`, `action` and `below` are elements. */
  message({ look = "", art, title, text, action, below }) {
    this.#fill(
      h(
        "div",
        { class: `message ${look}`, role: look === "failed" && "alert" },
        art,
        h("div", {}, title && h("h2", {}, title), h("p", {}, text), action),
      ),
      below,
    );
  }

  /** Fetch a job's pictures, unless `signal` says that they are no longer wanted. */
  async pictures({ artifacts, spec }, signal) {
    const named = (wanted) => artifacts.find(({ name }) => name === wanted);
    const ofType = (...types) => artifacts.filter(({ media_type }) => types.includes(media_type));
    const [html, warpGif] = [named("warp.html"), named("warp.gif")];
    const gifs = ofType("image/gif");
    const files = await Promise.all(gifs.map((gif) => !(html && gif === warpGif) && download(gif)));
    signal.throwIfAborted();
    const players = gifs.map((gif, index) =>
      files[index] ? player(files[index], gif.name) : explorer(html, gif, spec.view),
    );
    if (html && !warpGif) players.unshift(explorer(html, null, spec.view));
    const [first, ...others] = [...players, ...ofType("image/png", "image/svg+xml").map(figure)];
    if (first)
      this.#fill(
        first,
        others.map((other) => h("div", { class: "card" }, other)),
      );
    else
      this.message({
        title: "Done",
        text: "This job made no picture to show here. Its files are under Downloads.",
      });
  }

  #fill(main, below) {
    const hadFocus = this.element.contains(document.activeElement);
    put(this.#screen, main);
    put(this.#figures, below);
    this.progress(null);
    if (hadFocus) main.querySelector("button")?.focus({ preventScroll: true });
  }
}

const figure = ({ name, url }) =>
  h(
    "a",
    { class: "figure", href: serviceUrl + url, target: "_blank", title: "Open at full size" },
    h("img", { src: serviceUrl + url, alt: `The figure ${name}` }),
  );

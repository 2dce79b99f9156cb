// What the user can download or copy: the files, the request as code, and a link to the settings.

import { button, h, icon, put } from "../dom.js";
import { serviceUrl } from "../service/api.js";
import { key } from "../service/key.js";
import { fileSize } from "../words.js";
import { asCurl, asJson, asPython } from "./snippets.js";

const CONFIRM_MS = 2000;
const LONGEST_SHOWN = 5000;

export class Takeaway {
  #files = h("div", { class: "card panel", hidden: true });
  #preview = h("pre", { tabindex: 0, role: "group", "aria-label": "The request" });
  #copied = h("span", { class: "copied", role: "status" });
  #write = asJson;
  #request;
  #timer;

  constructor() {
    const copy = (label, write) =>
      button(label, () => this.#copy(this.#code((this.#write = write))));
    this.linkButton = button("Copy link", async () => this.#copy(await this.link));
    this.#request = h(
      "div",
      { class: "card panel" },
      h("div", { class: "heading" }, h("h2", {}, "The request"), this.#copied),
      h(
        "div",
        { class: "copies" },
        copy("Copy as curl", asCurl),
        copy("Copy as Python", asPython),
        this.linkButton,
      ),
      this.#preview,
    );
    this.element = h(
      "section",
      { class: "takeaway", "aria-label": "Files and request" },
      this.#request,
      this.#files,
    );
  }

  /** Offer this spec, and a promise of a link unless that is null. */
  offer(spec, link) {
    Object.assign(this, { spec, link });
    this.linkButton.hidden = !link;
    this.#show(this.#code(this.#write));
  }

  files(artifacts) {
    const item = ({ name, url, size }) =>
      h(
        "li",
        {},
        h(
          "a",
          { href: serviceUrl + url, download: name },
          icon("download"),
          name,
          h("span", {}, fileSize(size)),
        ),
      );
    this.#files.hidden = !artifacts.length;
    put(
      this.#files,
      h("h2", {}, "Downloads"),
      h("ul", { class: "downloads" }, artifacts.map(item)),
    );
  }

  #code(write) {
    return write(this.spec, serviceUrl, Boolean(key()));
  }

  // A photograph's mask is far too long to lay out at every stroke.
  #show(text) {
    const isLong = text.length > LONGEST_SHOWN;
    put(this.#preview, text.slice(0, LONGEST_SHOWN), isLong && "… (a copy has the rest)");
  }

  async #copy(text) {
    this.#show(text);
    try {
      await navigator.clipboard.writeText(text);
      this.#copied.textContent = "Copied";
    } catch {
      // A page on plain HTTP has no clipboard, unless it is on this machine.
      getSelection().selectAllChildren(put(this.#preview, text));
      this.#copied.textContent = document.execCommand("copy") ? "Copied" : "Selected: copy it";
    }
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => put(this.#copied), CONFIRM_MS);
  }
}

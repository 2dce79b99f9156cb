// What the user can download or copy: the files, the request as code, and a link to the settings.

import { button, h, icon, put } from "../dom.js";
import { serviceUrl } from "../service/api.js";
import { key } from "../service/key.js";
import { fileSize } from "../words.js";
import { asCurl, asPython } from "./snippets.js";

const CONFIRM_MS = 2000;

export class Takeaway {
  #files = h("div", { class: "card panel", hidden: true });
  #code = h("pre", { tabindex: 0, role: "group", "aria-label": "The request" });
  #copied = h("span", { class: "copied", role: "status" });
  #write = asCurl;
  #request;
  #timer;

  constructor() {
    const copy = (label, write) => button(label, () => this.#copy(write));
    this.linkButton = copy("Copy link", () => this.link);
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
      this.#code,
    );
    this.element = h(
      "section",
      { class: "takeaway", "aria-label": "Files and request" },
      this.#request,
      this.#files,
    );
  }

  /** Offer this spec and link. Either may be null. */
  offer(spec, link) {
    Object.assign(this, { spec, link });
    this.#request.hidden = !spec;
    this.linkButton.hidden = !link;
    if (spec) this.#show(this.#write);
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

  #show(write) {
    this.#write = write;
    this.#code.textContent = write(this.spec, serviceUrl, Boolean(key()));
  }

  async #copy(write) {
    this.#show(write);
    try {
      await navigator.clipboard.writeText(this.#code.textContent);
      this.#copied.textContent = "Copied";
    } catch {
      // A page on plain HTTP has no clipboard, unless it is on this machine.
      getSelection().selectAllChildren(this.#code);
      this.#copied.textContent = document.execCommand("copy") ? "Copied" : "Selected: copy it";
    }
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => put(this.#copied), CONFIRM_MS);
  }
}

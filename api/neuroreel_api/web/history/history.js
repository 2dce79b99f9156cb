// The owner's jobs and uploads, newest first, to open, cancel or delete.

import { button, h, put } from "../dom.js";
import * as api from "../service/api.js";
import { rememberUpload } from "../service/upload-names.js";
import { confirmDeletion } from "./confirm.js";
import { KeyedList } from "./keyed-list.js";
import { jobRow, uploadRow } from "./rows.js";

const PAGE = 25;
const POLL_MS = { busy: 500, idle: 4000 };

export class History {
  #error = h("div", { class: "actions", role: "alert" });
  #empty = h(
    "div",
    { class: "card message", hidden: true },
    h(
      "div",
      {},
      h("h2", {}, "No jobs yet"),
      h("p", {}, "Whatever you run, here or through the API, is listed on this page."),
      h("a", { class: "button primary", href: "#gallery" }, "Browse the gallery"),
    ),
  );
  #jobs;
  #uploads;
  #asked = 0;
  #timer;

  constructor(onOpen) {
    const onChange = () => this.refresh();
    this.#jobs = this.#section("job", "Jobs", (job) => jobRow(job, { onOpen, onChange }), {
      warning: "Their pictures and files go too. Unfinished jobs, and uploads, stay.",
      remove: ({ id, done }) => done && api.deleteJob(id),
    });
    this.#uploads = this.#section("upload", "Uploads", (each) => uploadRow(each, { onChange }), {
      warning: "Jobs that used them keep their results, but cannot be run again.",
      remove: ({ id }) => api.deleteUpload(id),
    });
    this.element = h(
      "div",
      { class: "history" },
      this.#error,
      this.#empty,
      this.#jobs.element,
      this.#uploads.element,
    );
  }

  /** Show the lists, and refresh them for as long as the page is visible. */
  async refresh() {
    clearTimeout(this.#timer);
    if (this.element.closest("[hidden]")) return;
    const asked = ++this.#asked;
    let pollMs = POLL_MS.idle;
    try {
      const [jobs, uploads] = await Promise.all([this.#jobs.read(), this.#uploads.read()]);
      if (asked !== this.#asked) return;
      uploads.items.forEach(rememberUpload);
      this.#jobs.show(jobs);
      this.#uploads.show(uploads);
      this.#empty.hidden = jobs.items.length > 0;
      put(this.#error);
      if (jobs.items.some(({ done }) => !done)) pollMs = POLL_MS.busy;
    } catch ({ message, status }) {
      const askAgain = status === 401 && button("Enter a key", () => this.refresh());
      put(this.#error, h("p", { class: "error" }, message), askAgain);
      if (askAgain) return;
    }
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.refresh(), pollMs);
  }

  #section(noun, title, makeRow, { warning, remove }) {
    let limit = PAGE;
    const list = new KeyedList(title, makeRow);
    const refusals = h("p", { class: "error", role: "alert" });
    const showMore = () => {
      limit = Math.min(2 * limit, api.LONGEST_PAGE);
      this.refresh();
    };
    const more = button("Show more", showMore);
    const deleteAll = async () => {
      if (!(await confirmDeletion(`Delete all your ${noun}s?`, warning))) return;
      put(refusals);
      const refuse = ({ message }) => put(refusals, `Some ${noun}s were kept. ${message}`);
      try {
        for (const item of await api.listAll(`${noun}s`))
          await Promise.resolve(remove(item)).catch(refuse);
      } catch (problem) {
        refuse(problem);
      }
      this.refresh();
    };
    const element = h(
      "section",
      { hidden: true },
      h(
        "div",
        { class: "heading" },
        h("h2", {}, title),
        button(`Delete all ${noun}s`, deleteAll, { class: "quiet" }),
      ),
      refusals,
      list.element,
      more,
    );
    const show = ({ items, next_cursor }) => {
      list.show(items);
      element.hidden = !items.length;
      more.hidden = !next_cursor || limit === api.LONGEST_PAGE;
    };
    return { element, show, read: () => api.list(`${noun}s`, limit) };
  }
}

// The owner's jobs, newest first, to open, cancel or delete.

import { button, h, put } from "./dom.js";
import * as api from "./service/api.js";
import { duration, percent, words } from "./words.js";

const PAGE = 25;
const MAX_JOBS = 1000;
const POLL_MS = { busy: 500, idle: 4000 };
const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export class History {
  #list = h("ul", { class: "jobs card", tabindex: -1, "aria-label": "Jobs" });
  #error = h("p", { class: "error", role: "alert" });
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
  #more = button(
    "Show more",
    () => this.refresh((this.#limit = Math.min(2 * this.#limit, MAX_JOBS))),
    { hidden: true },
  );
  #rows = new Map();
  #limit = PAGE;
  #asked = 0;
  #timer;

  constructor(onOpen) {
    this.onOpen = onOpen;
    this.element = h("div", { class: "history" }, this.#error, this.#list, this.#empty, this.#more);
  }

  /** Show the jobs, and refresh them for as long as the page is visible. */
  async refresh() {
    clearTimeout(this.#timer);
    if (this.element.closest("[hidden]")) return;
    const asked = ++this.#asked;
    let pollMs = POLL_MS.idle;
    try {
      const { items, next_cursor } = await api.listJobs(this.#limit);
      if (asked !== this.#asked) return;
      this.#show(items);
      this.#more.hidden = !next_cursor || this.#limit === MAX_JOBS;
      put(this.#error);
      if (items.some(({ done }) => !done)) pollMs = POLL_MS.busy;
    } catch (problem) {
      put(this.#error, problem.message);
      if (problem.status === 401) return;
    }
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.refresh(), pollMs);
  }

  // Rows stay in place from one poll to the next, so that they keep the focus.
  #show(jobs) {
    const ids = new Set(jobs.map(({ id }) => id));
    for (const [id, { element }] of this.#rows) {
      if (ids.has(id)) continue;
      if (element.contains(document.activeElement)) this.#list.focus({ preventScroll: true });
      element.remove();
      this.#rows.delete(id);
    }
    jobs.forEach((job, index) => {
      if (!this.#rows.has(job.id)) this.#rows.set(job.id, this.#row(job));
      const { element, update } = this.#rows.get(job.id);
      if (this.#list.children[index] !== element)
        this.#list.insertBefore(element, this.#list.children[index] ?? null);
      update(job);
    });
    this.#empty.hidden = jobs.length > 0;
  }

  #row(job) {
    const [picture, status, detail] = [
      h("div", { class: "preview" }),
      h("span"),
      h("span", { class: "detail" }),
    ];
    const error = h("p", { class: "error", role: "alert" });
    const act = (action) =>
      action(job.id).then(
        () => this.refresh(),
        (problem) => put(error, problem.message),
      );
    let isSure = false;
    const label = () =>
      put(end, job.done ? (isSure ? "Really delete" : "Delete") : "Cancel").classList.toggle(
        "danger",
        isSure,
      );
    const press = () => {
      if (!job.done) act(api.cancelJob);
      else if (isSure) act(api.deleteJob);
      isSure = job.done && !isSure;
      label();
    };
    const onblur = () => {
      isSure = false;
      label();
    };
    const end = button("", press, { onblur });
    const open = button("Open", () => act(async (id) => this.onOpen(await api.getJob(id))));
    const about = [
      job.name && words(job.kind),
      WHEN.format(new Date(job.created_at)),
      job.id.slice(-6),
    ];
    const element = h(
      "li",
      { "data-job": job.id },
      picture,
      h(
        "div",
        { class: "what" },
        h("strong", {}, job.name ?? words(job.kind)),
        h("span", {}, about.filter(Boolean).join(" · ")),
        error,
      ),
      h("div", { class: "state" }, status, detail),
      h("div", { class: "actions" }, open, end),
    );
    const update = (latest) => {
      job = latest;
      put(status, words(job.status)).className = `status ${job.status}`;
      const progress =
        job.status === "running" &&
        `${words(job.progress.stage)}, ${percent(job.progress.fraction)}`;
      put(detail, job.error?.detail ?? (progress || duration(job)));
      const still = job.artifacts.find(({ media_type }) => media_type === "image/png");
      if (still && !picture.firstChild)
        picture.append(h("img", { loading: "lazy", src: api.serviceUrl + still.url, alt: "" }));
      label();
    };
    return { element, update };
  }
}

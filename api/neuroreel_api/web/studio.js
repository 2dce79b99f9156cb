// A studio: settings, the job that they make, and its results.

import { button, h, icon, put } from "./dom.js";
import { Form } from "./form/form.js";
import { pack, unpack } from "./link.js";
import { report } from "./results/report.js";
import { Stage } from "./results/stage.js";
import { Takeaway } from "./results/takeaway.js";
import * as api from "./service/api.js";
import { sentSpec } from "./service/sent.js";
import { theme } from "./theme.js";

const PAUSE_MS = 350;

export class Studio {
  #stage = new Stage({ onCancel: () => this.#cancel(), onRun: () => this.run() });
  #takeaway = new Takeaway();
  #report = h("section", {
    class: "report card panel",
    "aria-label": "Result",
    "aria-live": "polite",
  });
  #live = h("input", { type: "checkbox", checked: true });
  #edits = 0;
  /**
   * The job shown. `submitted` is a promise of it, and `watch` stops showing it. `settings` is
   * its request as JSON, or null if it did not come from the form.
   */
  #run = null;
  #form;
  /** The pause between an edit and its run, or null. */
  #timer = null;
  #publishing;
  /** The settings as a link's fragment, or null while a job with other settings is shown. */
  #address = null;

  /** `plan` is one of those in studios.js. `suggestions` show until the first run. */
  constructor(plan, suggestions) {
    Object.assign(this, { plan, suggestions });
    this.#form = new Form(plan.layout, () => this.#edited());
    const onsubmit = (event) => {
      event.preventDefault();
      this.run();
    };
    const onreset = () => {
      // Save the settings in the browser's history, so that Back undoes the reset.
      this.publish();
      history.pushState(null, "", `#${plan.name}`);
      this.reset();
    };
    const actions = h(
      "div",
      { class: "actions" },
      h("button", { class: "primary" }, icon("play"), "Run"),
      h("label", { class: "switch" }, this.#live, "On every change"),
      button("Reset", onreset, { class: "quiet" }),
    );
    const settings = h(
      "form",
      { class: "settings card", novalidate: true, "aria-label": "Settings", onsubmit },
      this.#form.element,
      h("div", { class: "launch" }, this.#form.help, actions),
    );
    const side = h("div", { class: "side" }, this.#report, this.#takeaway.element);
    this.element = h("div", { class: "studio" }, this.#stage.element, settings, side);
    addEventListener("themechange", () => this.#themeChanged());
    this.reset();
  }

  reset() {
    this.#load(this.plan.first());
    const { action, ...welcome } = this.plan.welcome;
    this.#idle({ ...welcome, action: this.#runButton(action), below: this.suggestions });
  }

  /** Take an example's settings, in the page's theme, and run them. */
  start(spec) {
    this.#load(spec);
    this.#form.edit("/view/theme", undefined, { redraw: true });
    this.#idle({});
    this.run();
  }

  /** Take the settings from a link. They wait for Run: a link alone never starts work. */
  async restore(word) {
    if (this.#address === `#${this.plan.name}/${word}`) return;
    const shownId = history.state?.job;
    try {
      const spec = await unpack(word);
      if (!this.plan.edits(spec)) throw new Error("The link is for another kind of job.");
      this.#load(spec);
    } catch {
      this.reset();
      this.#stage.failure(
        "This link is damaged",
        "Part of it may have been cut off.",
        this.#runButton("Run the defaults"),
      );
      return;
    }
    this.#idle({
      title: "The settings are restored",
      text: "Run them to see the pictures.",
      action: this.#runButton("Run these settings"),
    });
    // After a reload, show the same job again if it still exists.
    if (shownId)
      api.getJob(shownId).then(
        (job) => this.#watch(Promise.resolve(job)),
        () => {},
      );
  }

  /** Show a job from the history, and take its settings if this studio can edit them. */
  open(job) {
    const spec = sentSpec(job);
    this.#stop();
    const isEditable = spec && this.plan.edits(spec);
    if (isEditable) {
      if (spec.view?.theme === theme()) delete spec.view.theme;
      this.#load(spec);
    } else {
      this.#edits++;
      this.#address = null;
      this.#takeaway.offer(spec, null);
    }
    this.#idle({});
    this.#watch(Promise.resolve(job), { settings: isEditable ? this.#settings() : null });
  }

  run({ isLive = false } = {}) {
    this.#dropPendingRun();
    const faults = this.#form.faults();
    const faultsToShow = isLive ? faults.filter(({ afterRun }) => !afterRun) : faults;
    const first = this.#form.showErrors(faultsToShow);
    if (!isLive) (first ?? this.#stage.element.firstChild).scrollIntoView({ block: "nearest" });
    if (faults.length) {
      this.#markStale();
    } else if (this.#isCurrent() && !this.#run.done) {
      // A double click, or Enter just after an edit: the job has already started.
      this.#run.isLive &&= isLive;
    } else {
      this.#offer();
      this.#watch(api.submit(this.#request()), { isLive });
    }
  }

  /** Put the settings in the address bar, if this studio is being shown. */
  publish() {
    if (this.#address && !this.element.closest("[hidden]")) {
      history.replaceState({ job: this.#isCurrent() && this.#run.id }, "", this.#address);
    }
  }

  #request() {
    const spec = structuredClone(this.#form.draft.spec);
    const { given, fallback } = this.#form.draft.field("/view/theme");
    return given || theme() === fallback
      ? spec
      : { ...spec, view: { ...spec.view, theme: theme() } };
  }

  #settings() {
    return JSON.stringify(this.#request());
  }

  /** Say whether the job being shown comes from the settings as they are now. */
  #isCurrent() {
    return this.#run?.settings === this.#settings();
  }

  #markStale() {
    this.#stage.stale(Boolean(this.#run?.succeeded) && !this.#isCurrent() && !this.#timer);
  }

  #dropPendingRun() {
    clearTimeout(this.#timer);
    this.#timer = null;
  }

  #runButton(label) {
    return button([icon("play"), label], () => this.run(), { class: "primary large" });
  }

  #load(spec) {
    this.#stop();
    this.#form.load(spec);
    put(
      this.#form.help,
      "Point at a setting, or move to it with the keyboard, and this space says what it does.",
    );
    this.#offer();
  }

  #idle(message) {
    this.#stage.message(message);
    this.#clearResult();
  }

  #clearResult() {
    put(
      this.#report,
      h("h2", {}, "What to look for"),
      h(
        "ol",
        { class: "guide" },
        this.plan.guide.map((text) => h("li", {}, text)),
      ),
    );
    this.#takeaway.files([]);
  }

  async #offer() {
    const [edit, request] = [++this.#edits, this.#request()];
    const isFirst = JSON.stringify(this.#form.draft.spec) === JSON.stringify(this.plan.first());
    const address = `#${this.plan.name}/${await pack(this.#form.draft.spec)}`;
    if (edit !== this.#edits) return;
    this.#takeaway.offer(request, new URL(address, location).href);
    this.#address = isFirst && !this.#run ? `#${this.plan.name}` : address;
    // Safari refuses to change the address as often as a slider moves.
    clearTimeout(this.#publishing);
    this.#publishing = setTimeout(() => this.publish(), PAUSE_MS);
  }

  #edited() {
    this.#form.showErrors(this.#form.faults().filter(({ afterRun }) => !afterRun));
    this.#offer();
    this.#dropPendingRun();
    if (this.#live.checked) this.#timer = setTimeout(() => this.run({ isLive: true }), PAUSE_MS);
    else this.#markStale();
  }

  #themeChanged() {
    if (!this.#address) return;
    this.#offer();
    if (this.#run?.succeeded && !this.#isCurrent() && this.#live.checked) this.run({ isLive: true });
    else this.#markStale();
  }

  /** Stop showing the current job. If an edit started it, and not Run, also cancel it. */
  #stop() {
    this.#dropPendingRun();
    this.#run?.watch.abort();
    if (this.#run?.isLive && !this.#run.done)
      this.#run.submitted.then(({ id }) => api.cancelJob(id)).catch(() => {});
    this.#run = null;
    this.#markStale();
  }

  async #cancel() {
    try {
      await api.cancelJob((await this.#run.submitted).id);
    } catch (problem) {
      this.#stage.failure("The job was not canceled", problem.message);
    }
  }

  async #watch(submitted, { isLive = false, settings = this.#settings() } = {}) {
    this.#stop();
    const run = (this.#run = { submitted, isLive, settings, watch: new AbortController() });
    const { signal } = run.watch;
    this.#stage.progress({ status: "queued" });
    try {
      let job = await submitted;
      signal.throwIfAborted();
      run.id = job.id;
      this.publish();
      job = await api.follow(job, (update) => this.#stage.progress(update), signal);
      signal.throwIfAborted();
      run.done = true;
      if (job.status === "failed") throw new api.Problem(job.error);
      if (job.status === "canceled") {
        this.#idle({
          title: "Canceled",
          text: "The job stopped before it made anything.",
          action: settings && this.#runButton("Run again"),
        });
        return;
      }
      await this.#stage.pictures(job, signal);
      run.succeeded = true;
      put(this.#report, report(job));
      this.#takeaway.files(job.artifacts);
      this.#form.job = job;
      this.#form.notify();
      this.#markStale();
    } catch (problem) {
      run.done = true;
      if (!signal.aborted) this.#fail(problem);
    }
  }

  #fail({ message, errors = [] }) {
    const isOwn = this.#run.settings !== null;
    const place = isOwn && this.#form.showErrors(errors);
    const show = () => {
      place.scrollIntoView({ block: "center" });
      place.parentElement.querySelector("input, select, button")?.focus({ preventScroll: true });
    };
    const text = place ? errors.map(({ detail }) => detail).join(" ") : message;
    const action = place
      ? button("Go to the setting", show)
      : isOwn && button("Try again", () => this.run());
    this.#stage.failure(place ? "A setting needs a change" : "That did not work", text, action);
    this.#clearResult();
  }
}

// A studio: settings, the job that they make, and its results.

import { button, h, icon } from "../dom.js";
import { Form } from "../form/form.js";
import { withExplorer } from "../form/outputs.js";
import { Results } from "../results/results.js";
import * as api from "../service/api.js";
import { theme } from "../theme.js";
import { FollowedJob } from "./followed-job.js";
import { Launcher } from "./launcher.js";
import { Link, pushView, unpack } from "./link.js";
import { requestFor, settingsOf } from "./request.js";
import { keep, kept } from "./session.js";

const PAUSE_MS = 350;

export class Studio {
  #form;
  #launcher;
  #results;
  #link;
  /** The job on show, or null. */
  #followed = null;
  /** The id of the job that was on show before a reload or Back, until it is shown again. */
  #earlierJob = null;
  /** The pause between an edit and its run, or null. */
  #timer = null;

  /** `plan` is one of those in plans.js. `suggestions` show until the first run. */
  constructor(plan, suggestions) {
    Object.assign(this, { plan, suggestions });
    const onRun = () => this.run();
    this.#form = new Form(plan.layout, () => this.#edited());
    this.#results = new Results(plan.guide, { onRun, onCancel: () => this.#cancel() });
    this.#launcher = new Launcher(this.#form, this.#results.sign, {
      onRun,
      onReset: () => this.#resetAsNewPage(),
    });
    this.#link = new Link(plan.name, {
      isShown: () => !this.element.closest("[hidden]"),
      jobId: () => this.#currentJobId(),
    });
    const { viewer, side } = this.#results;
    this.element = h("div", { class: "studio" }, viewer.element, this.#launcher.element, side);
    addEventListener("themechange", () => this.#settingsChanged());
    addEventListener("pagehide", () => this.#remember());
    addEventListener("jobdeleted", ({ detail: id }) => this.#deleted(id));

    const before = kept(plan.name);
    if (before) this.#form.resume(before.form);
    else this.#form.load(plan.first());
    this.#earlierJob = before?.job;
    this.hasResumed = Boolean(before);
    this.#invite();
  }

  /** The studio has come into view. */
  async arrive() {
    this.#link.publish();
    const id = this.#earlierJob ?? (this.#followed?.done && this.#followed.id);
    if (!id) return;
    const job = await api.findJob(id);
    if (job && id === this.#earlierJob) this.#follow(job);
    else if (job === null) this.#deleted(id);
  }

  reset() {
    this.#load(this.plan.first());
    this.#invite();
  }

  /** Take an example's settings, in the page's theme, and run them. */
  start(spec) {
    const settings = structuredClone(withExplorer(spec));
    delete settings.view?.theme;
    this.#load(settings);
    this.#results.message({});
    this.run();
  }

  /** Take the settings from a link. They wait for Run: a link alone never starts work. */
  async restore(packed) {
    const shownId = history.state?.job;
    try {
      const spec = await unpack(packed);
      if (JSON.stringify(spec) !== this.#settings()) {
        if (!this.plan.edits(spec)) throw new Error("The link is for another kind of job.");
        this.#load(spec);
        this.#earlierJob = shownId;
        this.#invite();
      }
    } catch {
      this.reset();
      const action = this.#runButton("Run the defaults");
      this.#results.failure("This link is damaged", "Part of it may have been cut off.", action);
    }
    this.arrive();
  }

  /** Show a job from the history, and take its settings if this studio can edit them. */
  open(job, spec) {
    this.#followed?.keepRunning();
    const isEditable = this.plan.edits(spec);
    if (isEditable) this.#load(settingsOf(spec, this.plan.layout));
    this.#results.message({});
    this.#follow(job, isEditable ? {} : { settings: null, spec });
    this.#settingsChanged();
  }

  run({ isLive = false } = {}) {
    this.#dropPendingRun();
    const errors = this.#form.errors();
    const first = this.#form.showErrors(errors.filter(({ afterRun }) => !(isLive && afterRun)));
    if (!isLive) (first ?? this.#results.viewer.theater).scrollIntoView({ block: "nearest" });
    if (errors.length) {
      this.#markStale();
    } else if (this.#isCurrent() && !this.#followed.done) {
      // A double click, or Enter just after an edit: the job has already started.
      if (!isLive) this.#followed.keepRunning();
    } else {
      this.#follow(api.submit(this.#request()), { isLive });
      this.#settingsChanged();
    }
  }

  #request() {
    return requestFor(this.#form.draft.spec, this.plan.layout);
  }

  #settings() {
    return JSON.stringify(this.#form.draft.spec);
  }

  /** Say whether the job on show comes from the settings as they are now. */
  #isCurrent() {
    return this.#followed?.settings === this.#settings();
  }

  #currentJobId() {
    return this.#earlierJob ?? (this.#isCurrent() ? this.#followed.id : null);
  }

  #runButton(label) {
    return button([icon("play"), label], () => this.run(), { class: "primary large" });
  }

  /** Ask for a first run of the settings. */
  #invite() {
    const { action, ...welcome } = this.plan.welcome;
    this.#results.message(
      this.#areFirstSettings()
        ? { ...welcome, action: this.#runButton(action), below: this.suggestions }
        : {
            title: "The settings are restored",
            text: "Run them to see the pictures.",
            action: this.#runButton("Run these settings"),
          },
    );
    this.#settingsChanged();
  }

  #areFirstSettings() {
    return this.#settings() === JSON.stringify(this.plan.first());
  }

  /** Leave the settings in the browser's history, so that Back undoes the reset. */
  #resetAsNewPage() {
    this.#link.publish();
    pushView(this.plan.name);
    this.reset();
  }

  #load(spec) {
    this.#stop();
    this.#form.load(spec);
  }

  #edited() {
    this.#form.showErrors(this.#form.errors().filter(({ afterRun }) => !afterRun));
    this.#earlierJob = null;
    this.#dropPendingRun();
    if (this.#followed) this.#followed.spec = null;
    if (this.#launcher.isLive) this.#timer = setTimeout(() => this.run({ isLive: true }), PAUSE_MS);
    this.#settingsChanged();
  }

  /** Bring all that follows the settings up to date. */
  #settingsChanged() {
    this.#remember();
    this.#markStale();
    this.#launcher.showUndo(this.#form.canUndo);
    const foreign = this.#followed?.spec;
    const isBare = !this.#followed && this.#areFirstSettings();
    const link = this.#link.follow(foreign ? null : this.#form.draft.spec, isBare);
    this.#results.takeaway.offer(foreign ?? this.#request(), foreign ? null : link);
  }

  #remember() {
    keep(this.plan.name, { form: this.#form.saved, job: this.#currentJobId() });
  }

  #markStale() {
    const job = !this.#timer && !this.#followed?.spec && this.#followed?.job;
    const wanted = this.#form.draft.field("/view/theme").given ?? theme();
    const isOtherTheme = job && job.spec.view?.theme !== wanted;
    this.#results.stale(job && !this.#isCurrent() ? "settings" : isOtherTheme ? "theme" : null);
  }

  #dropPendingRun() {
    clearTimeout(this.#timer);
    this.#timer = null;
  }

  #stop() {
    this.#dropPendingRun();
    this.#followed?.stop();
    this.#followed = this.#earlierJob = null;
    this.#markStale();
  }

  #deleted(id) {
    if (id === this.#earlierJob) this.#earlierJob = null;
    if (id !== this.#followed?.id) return;
    this.#stop();
    this.#results.message({
      title: "This job was deleted",
      text: "Its pictures and files are gone. The settings are still here.",
      action: this.#runButton("Run these settings"),
    });
    this.#settingsChanged();
  }

  async #cancel() {
    try {
      await this.#followed.cancel();
    } catch (problem) {
      this.#results.failure("The job was not canceled", problem.message);
    }
  }

  async #follow(submitted, options) {
    this.#stop();
    const followed = (this.#followed = new FollowedJob(submitted, {
      settings: this.#settings(),
      ...options,
    }));
    const onStart = () => {
      this.#remember();
      this.#link.publish();
    };
    try {
      const job = await followed.follow(onStart, (update) => this.#results.progress(update));
      if (job.status === "canceled") {
        this.#results.message({
          title: "Canceled",
          text: "The job stopped before it made anything.",
          action: followed.settings && this.#runButton("Run again"),
        });
        return;
      }
      await this.#results.show(
        job,
        followed.settings ? this.#form.warnings() : [],
        followed.signal,
      );
      followed.job = job;
      this.#markStale();
    } catch (problem) {
      if (!followed.signal.aborted) this.#results.refusal(problem, followed.settings && this.#form);
    }
  }
}

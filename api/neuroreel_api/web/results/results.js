// All that a studio shows of a job: the pictures, the report, the files, and a sign for phones.

import { button, h, icon, put } from "../dom.js";
import { report } from "./report.js";
import { Viewer, progressText } from "./viewer.js";
import { Takeaway } from "./takeaway.js";
import { verdictOf } from "./verdicts.js";

const STALE = {
  settings: "These results are from other settings.",
  theme: "These pictures are in the other theme.",
};

export class Results {
  takeaway = new Takeaway();
  sign = button("", () => this.viewer.theater.scrollIntoView({ block: "start" }), {
    class: "sign",
    hidden: true,
  });
  #report = h("section", {
    class: "report card panel",
    "aria-label": "Result",
    "aria-live": "polite",
  });
  #verdict = null;
  #guide;
  #onRun;

  constructor(guide, { onRun, onCancel }) {
    [this.#guide, this.#onRun] = [guide, onRun];
    this.viewer = new Viewer({ onRun, onCancel });
    this.side = h("div", { class: "side" }, this.#report, this.takeaway.element);
  }

  progress(job) {
    this.#verdict = null;
    this.viewer.progress(job);
    this.#signal({ title: `${progressText(job)}…` });
  }

  /** `warnings` are the form's own, such as a file that was refused. */
  async show(job, warnings, signal) {
    await this.viewer.pictures(job, signal);
    put(this.#report, report(job, warnings));
    this.takeaway.files(job.artifacts);
    this.#signal((this.#verdict = verdictOf(job)));
  }

  /** Say that the results are from other `settings` or another `theme`, or with null neither. */
  stale(reason) {
    const isOutdated = reason === "settings";
    this.viewer.stale(STALE[reason], isOutdated);
    if (this.#verdict)
      this.#signal(isOutdated ? { title: "Run to see the change" } : this.#verdict);
  }

  message(message) {
    this.viewer.message(message);
    const steps = this.#guide.map((text) => h("li", {}, text));
    put(this.#report, h("h2", {}, "What to look for"), h("ol", { class: "guide" }, steps));
    this.takeaway.files([]);
    this.#signal((this.#verdict = null));
  }

  failure(title, text, action) {
    const art = h("span", { class: "mark" }, icon("alert"));
    this.message({ look: "failed", art, title, text, action });
    this.#signal({ look: "poor", title });
  }

  /** Show why a job was refused or failed. `form` is given if the job came from it. */
  refusal({ message, errors = [], status }, form) {
    const place = form && form.showErrors(errors);
    if (!place) {
      const retry = form && button(status === 401 ? "Enter a key" : "Try again", this.#onRun);
      this.failure("That did not work", message, retry);
      return;
    }
    const goThere = () => {
      place.scrollIntoView({ block: "center" });
      const control = place.parentElement.querySelector("input, select, textarea, button");
      control?.focus({ preventScroll: true });
    };
    const text = errors.map(({ detail }) => detail).join(" ");
    this.failure("A setting needs a change", text, button("Go to the setting", goThere));
  }

  #signal(state) {
    this.sign.hidden = !state;
    put(this.sign, h("strong", { class: state?.look }, state?.title), "See", icon("up"));
  }
}

// One job that a studio follows, from its submission to its end.

import * as api from "../service/api.js";

export class FollowedJob {
  id = null;
  done = false;
  /** The job, once its pictures are on show. */
  job = null;
  #stopper = new AbortController();
  #submitted;
  #isLive;

  /**
   * `submitted` is the job, or a promise of it. `isLive` means that an edit started it.
   * `settings` is the form's spec as JSON. A job that the form cannot edit has a `spec` instead.
   */
  constructor(submitted, { settings, spec = null, isLive = false }) {
    Object.assign(this, { settings, spec, signal: this.#stopper.signal });
    this.#submitted = Promise.resolve(submitted);
    this.#isLive = isLive;
  }

  /** Resolve to the job once it has succeeded or is canceled. */
  async follow(onStart, onProgress) {
    onProgress({ status: "queued" });
    try {
      const started = await this.#submitted;
      this.signal.throwIfAborted();
      this.id = started.id;
      onStart();
      const job = await api.follow(started, onProgress, this.signal);
      this.signal.throwIfAborted();
      if (job.status === "failed") throw new api.Problem(job.error);
      return job;
    } finally {
      this.done = true;
    }
  }

  /** The user has asked for this job, so it no longer gives way to the next one. */
  keepRunning() {
    this.#isLive = false;
  }

  /** Stop following the job. If only an edit started it, also cancel it. */
  stop() {
    if (this.#isLive && !this.done) this.cancel().catch(() => {});
    this.#stopper.abort();
  }

  async cancel() {
    await api.cancelJob((await this.#submitted).id);
  }
}

// The clock: playing, pausing, and gliding from one stage to another.

const GLIDE_MS = 700;
const LONGEST_STEP_MS = 100; // After a hidden tab or a stall, go on from the same place.

class Player {
  beat = 0;
  playing = false;
  #glide = null;
  #requested = false;
  #lastTime = null;

  constructor(scene, draw) {
    this.scene = scene;
    this.rests = scene.timeline.rests;
    this.draw = draw;
  }

  /** Draw once, before the screen next changes. */
  refresh() {
    if (!this.#requested) requestAnimationFrame((time) => this.#tick(time));
    this.#requested = true;
  }

  toggle() {
    const wasPlaying = this.playing;
    this.seek(!wasPlaying && this.beat >= this.rests.at(-1) ? 0 : this.beat);
    this.playing = !wasPlaying;
  }

  seek(beat) {
    this.beat = beat;
    this.playing = false;
    this.#glide = null;
    this.refresh();
  }

  goToStage(stage) {
    const to = this.rests[stage];
    this.seek(reducedMotion.matches ? to : this.beat);
    this.#glide = { to, beatsPerMs: Math.abs(to - this.beat) / GLIDE_MS };
  }

  /** Go to the next stage (1) or the one before (-1). Quick presses add up. */
  stepStage(way) {
    const from = this.#glide?.to ?? Math.min(this.beat, this.rests.at(-1));
    const isBeyond = (rest) => (rest - from) * way > 0;
    const stage = way > 0 ? this.rests.findIndex(isBeyond) : this.rests.findLastIndex(isBeyond);
    this.goToStage(stage < 0 ? (way > 0 ? this.rests.length - 1 : 0) : stage);
  }

  #tick(time) {
    const ms = Math.min(time - (this.#lastTime ?? time), LONGEST_STEP_MS);
    this.#requested = false;
    if (this.playing) this.#play(ms);
    if (this.#glide) {
      const { to, beatsPerMs } = this.#glide;
      this.beat = clamp(to, this.beat - beatsPerMs * ms, this.beat + beatsPerMs * ms);
      if (this.beat === to) this.#glide = null;
    }
    this.#lastTime = this.playing || this.#glide ? time : null;
    if (this.#lastTime !== null) this.refresh();
    this.draw();
  }

  #play(ms) {
    const { timeline, beatMs, loops } = this.scene;
    this.beat += ms / beatMs;
    if (this.beat < timeline.beats) return;
    this.playing = loops && !reducedMotion.matches;
    this.beat = this.playing ? 0 : timeline.beats;
  }
}

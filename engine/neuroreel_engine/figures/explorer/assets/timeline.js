// Where every point is at any beat: a blend of two of the engine's keyframes.

class Timeline {
  constructor({ timeline, plot }) {
    Object.assign(this, timeline);
    this.dimensions = plot.dimensions;
    this.tilt = plot.tilt;
    this.count = this.positions[0].length / this.dimensions;
    // The rows and then the grid, in pixels from the plot's center, with y upwards.
    this.axes = Array.from({ length: this.dimensions }, () => new Float64Array(this.count));
  }

  /** Fill `axes` for this beat and the user's turn. Return what else shows then. */
  moment(beat, turn) {
    const index = this.keyframes.findLastIndex((keyframe) => keyframe.beat <= beat);
    const before = this.keyframes[index];
    const after = this.keyframes[index + 1] ?? before;
    // A keyframe stands still until its last beat.
    const share = after === before ? 0 : clamp(beat - after.beat + 1, 0, 1);
    const blended = (name) => blend(before[name], after[name], share);

    for (const axis of this.axes) axis.fill(0);
    this.#add(before, 1 - share);
    this.#add(after, share);
    const turns = blended("turns");
    if (turns && (turn.around || turn.over)) {
      const zoom = blend(1, blended("turnedZoom"), turns * Math.min(2 * Math.hypot(turn.around, turn.over), 1));
      this.#turn(turn.around * turns, turn.over * turns, zoom);
    }
    const { stage, progress, caption } = share < 0.5 ? before : after;
    return { stage, progress, caption, turns, regions: blended("regions") };
  }

  /** Return the stage whose resting place is nearest to a beat. */
  nearestStage(beat) {
    const distances = this.rests.map((rest) => Math.abs(rest - beat));
    return distances.indexOf(Math.min(...distances));
  }

  #add({ start, end, matrix }, weight) {
    const { count, dimensions } = this;
    this.axes.forEach((axis, to) => {
      const factors = matrix.slice(to * (2 * dimensions + 1)).map((factor) => factor * weight);
      for (let from = 0; from < 2 * dimensions; from++) {
        const source = this.positions[from < dimensions ? start : end];
        const first = (from % dimensions) * count;
        const factor = factors[from];
        if (factor) for (let i = 0; i < count; i++) axis[i] += factor * source[first + i];
      }
      const shift = factors[2 * dimensions];
      if (shift) for (let i = 0; i < count; i++) axis[i] += shift;
    });
  }

  /** Stand the view upright, spin it like a turntable, and tilt it again. */
  #turn(around, over, zoom) {
    const [x, y, z] = this.axes;
    rotate(y, z, -this.tilt, 1);
    rotate(x, y, around, 1);
    rotate(y, z, this.tilt + over, zoom);
    for (let i = 0; i < x.length; i++) x[i] *= zoom;
  }
}

function rotate(first, second, angle, zoom) {
  const cos = Math.cos(angle) * zoom;
  const sin = Math.sin(angle) * zoom;
  for (let i = 0; i < first.length; i++) {
    const old = first[i];
    first[i] = old * cos - second[i] * sin;
    second[i] = old * sin + second[i] * cos;
  }
}

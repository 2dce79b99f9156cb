// Reads the service's GIFs, because no browser lets a page pause or seek one in an <img>.
// They have one palette, and each frame is an opaque patch on the frame before.

const EXTENSION = 0x21;
const IMAGE = 0x2c;
const TIMING = 0xf9;
const APPLICATION = 0xff;
const MAX_CODES = 4096;
const KEYFRAME_BYTES = 32e6;

export class Gif {
  /** Each has its `box`, and its `start` and `stop` in milliseconds. */
  frames = [];
  loops = false;
  #palette = new Uint32Array(256);
  #keyframes = [];
  #shown = -1;
  #indices;
  #spacing;

  constructor(bytes) {
    const word = (at) => bytes[at] | (bytes[at + 1] << 8);
    [this.width, this.height] = [word(6), word(8)];
    const rgba = new Uint8Array(this.#palette.buffer).fill(255);
    let at = 13;
    for (let color = 0; color < 2 << (bytes[10] & 7); color++, at += 3) {
      rgba.set(bytes.subarray(at, at + 3), 4 * color);
    }
    let now = 0;
    let delay = 0;
    while (bytes[at] === EXTENSION || bytes[at] === IMAGE) {
      if (bytes[at] === IMAGE) {
        const box = [1, 3, 5, 7].map((offset) => word(at + offset));
        this.frames.push({ box, data: bytes.subarray(at + 10), start: now, stop: (now += delay) });
        at += 11;
      } else {
        if (bytes[at + 1] === TIMING) delay = 10 * word(at + 4);
        if (bytes[at + 1] === APPLICATION) this.loops = true;
        at += 2;
      }
      while (bytes[at]) at += bytes[at] + 1;
      at += 1;
    }
    this.duration = now;
    this.#indices = new Uint8Array(this.width * this.height);
    const allFrames = this.frames.length * this.#indices.length;
    this.#spacing = Math.max(8, Math.ceil(allFrames / KEYFRAME_BYTES));
  }

  /** Write a frame into an `ImageData`. Some frames are cached, so seeking back is fast. */
  paint(frame, image) {
    const key = Math.min(Math.floor(frame / this.#spacing), this.#keyframes.length - 1);
    if (frame < this.#shown || key * this.#spacing > this.#shown) {
      this.#indices.set(this.#keyframes[key]);
      this.#shown = key * this.#spacing;
    }
    while (this.#shown < frame) {
      this.#patch(this.frames[++this.#shown]);
      if (this.#shown === this.#keyframes.length * this.#spacing) {
        this.#keyframes.push(this.#indices.slice());
      }
    }
    const [pixels, palette, indices] = [
      new Uint32Array(image.data.buffer),
      this.#palette,
      this.#indices,
    ];
    for (let at = 0; at < pixels.length; at++) pixels[at] = palette[indices[at]];
  }

  #patch({ box: [left, top, width, height], data }) {
    const patch = expand(data, width * height);
    for (let row = 0; row < height; row++) {
      const line = patch.subarray(row * width, (row + 1) * width);
      this.#indices.set(line, (top + row) * this.width + left);
    }
  }
}

/** Decode LZW. `data` is the smallest code size, then blocks that each begin with their length. */
function expand(data, size) {
  const output = new Uint8Array(size);
  // Every code stands for a run that is already in the output.
  const starts = new Uint32Array(MAX_CODES);
  const lengths = new Uint16Array(MAX_CODES);
  const clear = 1 << data[0];
  let [at, blockEnd, bits, bitCount, written] = [1, 1, 0, 0, 0];
  let [codeSize, next, lastLength] = [data[0] + 1, clear + 2, 0];
  while (written < size) {
    for (; bitCount < codeSize; bitCount += 8) {
      if (at === blockEnd) blockEnd += data[at++] + 1;
      bits |= data[at++] << bitCount;
    }
    const code = bits & ((1 << codeSize) - 1);
    bits >>= codeSize;
    bitCount -= codeSize;
    if (code === clear) {
      [codeSize, next, lastLength] = [data[0] + 1, clear + 2, 0];
      continue;
    }
    if (lastLength && next < MAX_CODES) {
      starts[next] = written - lastLength;
      lengths[next++] = lastLength + 1;
      if (next === 1 << codeSize && next < MAX_CODES) codeSize++;
    }
    if (code < clear) {
      output[written++] = code;
      lastLength = 1;
    } else {
      lastLength = lengths[code];
      if (!lastLength) throw new Error("The animation is damaged.");
      const from = starts[code];
      for (let step = 0; step < lastLength; step++) output[written++] = output[from + step];
    }
  }
  return output;
}

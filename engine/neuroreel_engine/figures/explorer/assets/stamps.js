// Paints many small marks straight into pixels. A canvas path for each is several times slower.

const PHASES = 4; // A stamp is made for each quarter of a pixel, across and down.

/** `distance(x, y)` tells how far outside a shape a point lies. `reach` bounds the shape. */
function makeStamp(reach, distance) {
  const half = Math.ceil(reach + 0.5);
  const side = 2 * half + 1;
  const covers = Array.from({ length: PHASES * PHASES }, (_, phase) =>
    Uint8Array.from({ length: side * side }, (_, cell) => {
      const x = (cell % side) - half + 0.5 - ((phase % PHASES) + 0.5) / PHASES;
      const y = Math.floor(cell / side) - half + 0.5 - (Math.floor(phase / PHASES) + 0.5) / PHASES;
      return Math.round(255 * clamp(0.5 - distance(x, y), 0, 1));
    }),
  );
  return { half, side, covers };
}

const discStamp = (radius) => makeStamp(radius, (x, y) => Math.hypot(x, y) - radius);

const ringStamp = (radius) =>
  makeStamp(radius, (x, y) => Math.abs(Math.hypot(x, y) - 0.8 * radius) - 0.2 * radius);

const crossStamp = (arm, width) =>
  makeStamp(arm + width / 2, (x, y) => {
    const along = Math.min((Math.abs(x) + Math.abs(y)) / 2, arm);
    return Math.hypot(Math.abs(x) - along, Math.abs(y) - along) - width / 2;
  });

/** A clear image of a canvas's size, to stamp on. */
class Stamper {
  constructor(canvas) {
    this.context = canvas.getContext("2d");
    this.width = canvas.width;
    this.height = canvas.height;
    this.image = new ImageData(this.width, this.height);
    this.pixels = new Int32Array(this.image.data.buffer); // Red is the lowest byte, alpha the highest.
  }

  clear() {
    this.pixels.fill(0);
  }

  stamp({ half, side, covers }, x, y, color) {
    const { pixels, width, height } = this;
    const left = Math.floor(x) - half;
    const top = Math.floor(y) - half;
    if (left >= width || top >= height || left + side <= 0 || top + side <= 0) return;
    const phase = Math.floor((y - top - half) * PHASES) * PHASES + Math.floor((x - left - half) * PHASES);
    const cover = covers[Math.min(phase, covers.length - 1)];
    const redBlue = color[0] | (color[2] << 16), green = color[1] << 8;
    const firstColumn = Math.max(-left, 0), endColumn = Math.min(side, width - left);
    for (let row = Math.max(-top, 0), end = Math.min(side, height - top); row < end; row++) {
      for (let column = firstColumn; column < endColumn; column++) {
        const alpha = cover[row * side + column];
        if (!alpha) continue;
        const at = (top + row) * width + left + column;
        const old = pixels[at];
        if (alpha === 255 || !old) {
          pixels[at] = (alpha << 24) | redBlue | green;
          continue;
        }
        // Red and blue lie far enough apart to be blended in one product. Shares are of 256.
        const total = alpha + (((old >>> 24) * (255 - alpha) + 255) >> 8);
        const share = total === 255 ? alpha : ((alpha << 8) / total) | 0;
        const outer = (Math.imul(redBlue, share) + Math.imul(old & 0xff00ff, 256 - share)) >>> 8;
        const middle = (green * share + (old & 0xff00) * (256 - share)) >>> 8;
        pixels[at] = (total << 24) | (outer & 0xff00ff) | (middle & 0xff00);
      }
    }
  }

  show() {
    this.context.putImageData(this.image, 0, 0);
  }
}

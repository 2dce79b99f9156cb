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
class StampLayer {
  constructor(canvas) {
    this.context = canvas.getContext("2d");
    this.image = new ImageData(canvas.width, canvas.height);
  }

  clear() {
    this.image.data.fill(0);
  }

  stamp({ half, side, covers }, x, y, color) {
    const { data, width, height } = this.image;
    const left = Math.floor(x) - half;
    const top = Math.floor(y) - half;
    if (left >= width || top >= height || left + side <= 0 || top + side <= 0) return;
    const phase = Math.floor((y - top - half) * PHASES) * PHASES + Math.floor((x - left - half) * PHASES);
    const cover = covers[Math.min(phase, covers.length - 1)];
    const red = color[0], green = color[1], blue = color[2];
    const firstColumn = Math.max(-left, 0), endColumn = Math.min(side, width - left);
    for (let row = Math.max(-top, 0), end = Math.min(side, height - top); row < end; row++) {
      for (let column = firstColumn; column < endColumn; column++) {
        const alpha = cover[row * side + column];
        if (!alpha) continue;
        const at = 4 * ((top + row) * width + left + column);
        const total = alpha + (data[at + 3] * (255 - alpha)) / 255;
        const share = alpha / total;
        data[at] += (red - data[at]) * share;
        data[at + 1] += (green - data[at + 1]) * share;
        data[at + 2] += (blue - data[at + 2]) * share;
        data[at + 3] = total;
      }
    }
  }

  show() {
    this.context.putImageData(this.image, 0, 0);
  }
}

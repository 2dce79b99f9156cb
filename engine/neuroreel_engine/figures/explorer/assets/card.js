// The card that tells of one row: its number, name, class, prediction and picture.

const CARD_GAP = 18;

class Card {
  #row = null;
  #onLeft = false;

  constructor(scene) {
    this.scene = scene;
    this.element = find("#card");
    this.canvas = find("#card canvas");
    const { pictures } = scene.rows;
    this.canvas.hidden = !pictures;
    if (!pictures) return;
    Object.assign(this.canvas, { width: pictures.width, height: pictures.height });
    this.mosaic = element("img", { src: pictures.url, onload: () => this.#paintPicture() });
  }

  /** Show a row beside its dot, or nothing for null. */
  show(row, isPinned, plot) {
    this.element.hidden = row === null;
    if (row === null) return;
    if (row !== this.#row) {
      this.#row = row;
      find("#card div").replaceChildren(...this.#lines(row).map((line) => element("p", {}, ...line)));
      this.#paintPicture();
    }
    const { offsetWidth: width, offsetHeight: height, style, classList } = this.element;
    const room = find("#room");
    let [x, y] = plot.place(row);
    x += find("#plot").offsetLeft;
    // It changes sides only when it must, so that it does not flicker while the dot moves.
    if (x + CARD_GAP + width > room.offsetWidth) this.#onLeft = true;
    else if (x - CARD_GAP - width < 0) this.#onLeft = false;
    x += this.#onLeft ? -CARD_GAP - width : CARD_GAP;
    style.setProperty("--x", `${Math.round(clamp(x, 0, room.offsetWidth - width))}px`);
    style.setProperty("--y", `${Math.round(clamp(y - height / 2, 0, room.offsetHeight - height))}px`);
    classList.toggle("pinned", isPinned);
  }

  #lines(row) {
    const { classes, rows, colorBar } = this.scene;
    const textOf = (column) => column?.texts[column.indices[row]];
    const muted = (text) => element("span", {}, text);
    const own = (text) => element("bdi", {}, text); // Right-to-left words must not reorder the line.
    const [name, prediction, target] = [rows.names, rows.predictions, rows.targets].map(textOf);
    const label = rows.labels[row];
    const number = `${rows.test?.[row] ? "Test row" : "Row"} ${rows.numbers[row]}`;
    const lines = [name ? [muted(`${number} `), element("b", {}, own(name))] : [element("b", {}, number)]];
    if (rows.hasLabels) lines.push([muted("Class "), swatch(label), own(classes[label])]);
    if (target) lines.push([element("span", {}, own(colorBar.label), " "), swatch(label), target]);
    if (prediction === undefined) return lines;
    const verdict = rows.wrong?.[row] ? [element("b", { className: "wrong" }, " \u00d7 wrong")] : [];
    return [...lines, [muted("Predicted "), own(prediction), ...verdict]];
  }

  #paintPicture() {
    if (!this.mosaic || this.#row === null) return;
    const { width, height, columns } = this.scene.rows.pictures;
    const left = (this.#row % columns) * width;
    const top = Math.floor(this.#row / columns) * height;
    this.canvas.getContext("2d").drawImage(this.mosaic, left, top, width, height, 0, 0, width, height);
  }
}

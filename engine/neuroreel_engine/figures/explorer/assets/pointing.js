// The mouse, touch and keys: pointing at a row, pinning it, and turning a 3-D view.

const REACH = { mouse: 10, touch: 24, pen: 14 }; // How far from a dot still counts, in CSS pixels.
const LEAST_DRAG = 5;
const KEY_TURN = 0.15; // Radians.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

class Pointing {
  hovered = null;
  pinned = null;
  turn = { around: 0, over: 0 };
  canTurn = false;
  #press = null;

  constructor(scene, plot, legend, player) {
    Object.assign(this, { scene, plot, legend, player });
    const { numbers } = scene.rows;
    this.byNumber = [...numbers.keys()].sort((a, b) => numbers[a] - numbers[b]);
    const canvas = find("#over");
    canvas.onpointerdown = (event) => {
      if (event.button || !event.isPrimary) return;
      canvas.setPointerCapture(event.pointerId);
      this.#press = { x: event.clientX, y: event.clientY, dragged: false };
    };
    canvas.onpointermove = (event) => {
      if (this.#press && event.isPrimary) this.#drag(event);
      else if (event.pointerType !== "touch") this.#hover(this.#rowAt(event));
    };
    canvas.onpointerup = (event) => {
      // While the rows move, the one on the card is meant, though it has left the pointer.
      const row = this.hovered ?? this.#rowAt(event);
      if (this.#press?.dragged === false) this.#pin(row === this.pinned ? null : row);
      this.#press = null;
    };
    canvas.onpointercancel = canvas.onpointerleave = () => {
      this.#press = null;
      this.#hover(null);
    };
    find("#turn-back").onclick = () => {
      this.#turnBy(-this.turn.around, -this.turn.over);
      find("#plot").focus();
    };
    addEventListener("keydown", (event) => {
      if (!event.ctrlKey && !event.metaKey && !event.altKey && this.#key(event)) event.preventDefault();
    });

    const is3d = scene.plot.dimensions === 3;
    const verb = matchMedia("(hover: none)").matches ? "Tap" : "Click";
    find("#hint").textContent = `${verb} a dot to follow it${is3d ? ". Drag to turn" : ""}`;
    if (is3d) find("#keys").append(" \u00b7 Shift and arrows turn");
  }

  #rowAt({ offsetX, offsetY, pointerType }) {
    return this.plot.rowAt(offsetX, offsetY, REACH[pointerType] ?? REACH.mouse, this.legend.chosen);
  }

  #hover(row) {
    if (row !== this.hovered) this.player.refresh();
    this.hovered = row;
    find("#plot").classList.toggle("on-dot", row !== null);
  }

  #pin(row) {
    this.pinned = row;
    if (row !== null) find("main").classList.add("used");
    this.player.refresh();
  }

  #drag({ clientX: x, clientY: y }) {
    const [across, down] = [x - this.#press.x, y - this.#press.y];
    if (!this.#press.dragged && Math.hypot(across, down) < LEAST_DRAG) return;
    this.#press = { x, y, dragged: true };
    this.#hover(null);
    const perPixel = Math.PI / find("#plot").offsetHeight;
    if (this.canTurn) this.#turnBy(across * perPixel, down * perPixel);
  }

  #turnBy(around, over) {
    const { turn } = this;
    const { tilt } = this.scene.plot;
    turn.around += around;
    turn.around -= 2 * Math.PI * Math.round(turn.around / (2 * Math.PI));
    turn.over = clamp(turn.over + over, -Math.PI - tilt, -tilt); // From below to straight above.
    find("#turn-back").hidden = !turn.around && !turn.over;
    this.player.refresh();
  }

  /** Pin the next row (1) or the one before (-1), among those singled out. */
  #stepRow(way) {
    const rows = this.byNumber.filter((row) => this.legend.chosen?.[row] ?? true);
    const index = rows.indexOf(this.pinned);
    this.#hover(null);
    this.#pin(rows.at(index < 0 ? Math.min(way, 0) : (index + way) % rows.length) ?? null);
  }

  /** Act on a key, and tell whether it meant anything. */
  #key({ key, shiftKey, target }) {
    const { player } = this;
    const [across, down] = ARROWS[key] ?? [0, 0];
    if (shiftKey && (across || down) && this.canTurn) this.#turnBy(across * KEY_TURN, down * KEY_TURN);
    else if (across) player.stepStage(across);
    else if (down) this.#stepRow(down);
    else if (key === "Home") player.goToStage(0);
    else if (key === "End") player.goToStage(player.rests.length - 1);
    else if (key === " " && target.tagName !== "BUTTON") player.toggle();
    else if (key === "Escape") this.#clear();
    else return false;
    return true;
  }

  #clear() {
    this.#pin(null);
    this.#hover(null);
    this.legend.clear();
  }
}

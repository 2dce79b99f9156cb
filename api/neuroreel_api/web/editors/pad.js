// A surface to draw on, with a pointer or with the keyboard.

import { button, h, hint, svg } from "../dom.js";

const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEYS = "Arrow keys move, Space draws, and Shift with an arrow draws a line.";

/**
 * Return the pad around `marks`, an SVG element in units of cells.
 * `draw(x, y, isFirst)` gets each point of a stroke, `finish()` its end, and `tell(x, y)` says what
 * lies under the keyboard's cursor.
 */
export function pad({ label, columns, rows, marks, draw, finish, tell, stride = 1 }) {
  const cursor = svg("rect", { class: "cursor", width: stride, height: stride });
  const announcement = h("span", { class: "unseen", "aria-live": "polite" });
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${columns} ${rows}`, "aria-hidden": "true" },
    marks,
    cursor,
  );
  const clamp = (value, size) => Math.min(Math.max(value, 0), size - 1e-6);
  let [x, y] = [Math.floor(columns / 2) + 0.5, Math.floor(rows / 2) + 0.5];
  let isDrawing = false;

  function moveTo(nextX, nextY) {
    [x, y] = [clamp(nextX, columns), clamp(nextY, rows)];
    cursor.setAttribute("x", Math.floor(x) - (stride - 1) / 2);
    cursor.setAttribute("y", Math.floor(y) - (stride - 1) / 2);
  }

  function placeOf({ clientX, clientY }) {
    const box = picture.getBoundingClientRect();
    return [
      ((clientX - box.left) / box.width) * columns,
      ((clientY - box.top) / box.height) * rows,
    ];
  }

  function onpointerdown(event) {
    if (event.button) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    isDrawing = true;
    moveTo(...placeOf(event));
    draw(x, y, true);
  }

  function onpointermove(event) {
    if (!isDrawing) return;
    // A fast pointer skips cells between two events.
    const [fromX, fromY, toX, toY] = [x, y, ...placeOf(event)];
    const parts = Math.ceil(2 * Math.hypot(toX - fromX, toY - fromY));
    for (let part = 1; part <= parts; part++) {
      moveTo(fromX + ((toX - fromX) * part) / parts, fromY + ((toY - fromY) * part) / parts);
      draw(x, y, false);
    }
  }

  function onlostpointercapture() {
    isDrawing = false;
    finish();
  }

  function onkeydown(event) {
    const move = MOVES[event.key];
    if (!move && event.key !== " " && event.key !== "Enter") return;
    event.preventDefault();
    if (move)
      moveTo(Math.floor(x) + 0.5 + move[0] * stride, Math.floor(y) + 0.5 + move[1] * stride);
    if (!move || event.shiftKey) {
      draw(x, y, !move);
      finish();
    }
    announcement.textContent = tell(x, y);
  }

  moveTo(x, y);
  const handlers = { onpointerdown, onpointermove, onlostpointercapture, onkeydown };
  const surface = h(
    "div",
    {
      class: "pad",
      role: "application",
      tabindex: 0,
      "aria-label": `${label}. ${KEYS}`,
      ...handlers,
    },
    picture,
    announcement,
  );
  surface.style.setProperty("--aspect", columns / rows);
  return [surface, h("p", { class: "hint keys", "aria-hidden": "true" }, KEYS)];
}

/** Stand in for the pad where a request's data cannot be drawn on it. `what` counts that data. */
export const insteadOfPad = (form, pointer, what, restart) =>
  form.labeled(pointer, [hint(`${what} came with the request.`), button("Draw others", restart)], {
    group: true,
  });

// Plays a GIF, with pause and a scrubber.

import { h, icon, iconButton, put } from "../dom.js";
import { Gif } from "./gif.js";

const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
const LONGEST_STEP_MS = 100; // so that the animation does not advance in a hidden tab
const seconds = (ms) => (ms / 1000).toFixed(1);

export function player(bytes, name) {
  const gif = new Gif(bytes);
  const last = gif.frames.length - 1;
  const canvas = h("canvas", {
    width: gif.width,
    height: gif.height,
    role: "img",
    "aria-label": `The animation ${name}`,
  });
  const context = canvas.getContext("2d");
  const image = context.createImageData(gif.width, gif.height);
  const clock = h("span", { class: "clock" });
  const toggle = iconButton("play", "Play", () => setPlaying(!request), {
    class: "square primary",
  });
  const scrubber = h("input", {
    type: "range",
    min: 0,
    max: last,
    value: 0,
    "aria-label": "Frame",
  });
  let [frame, now, request] = [-1, 0, 0];

  function seek(time) {
    now = time;
    clock.textContent = `${seconds(now)} / ${seconds(gif.duration)} s`;
    const next = gif.frames.findLastIndex(({ start }) => start <= time);
    if (next === frame) return;
    gif.paint((frame = next), image);
    context.putImageData(image, 0, 0);
    scrubber.value = frame;
    scrubber.style.setProperty("--share", frame / (last || 1));
  }

  function advance(before, time) {
    if (!canvas.isConnected) return;
    const next = now + (canvas.offsetParent ? Math.min(time - before, LONGEST_STEP_MS) : 0);
    seek(gif.loops ? next % gif.duration : Math.min(next, gif.duration));
    if (now === gif.duration) setPlaying(false);
    else request = requestAnimationFrame((later) => advance(time, later));
  }

  function setPlaying(isPlaying) {
    cancelAnimationFrame(request);
    if (isPlaying && frame === last) seek(0);
    request = isPlaying ? requestAnimationFrame((time) => advance(time, time)) : 0;
    toggle.title = isPlaying ? "Pause" : "Play";
    toggle.setAttribute("aria-label", toggle.title);
    put(toggle, icon(isPlaying ? "pause" : "play"));
  }

  scrubber.addEventListener("input", () => {
    setPlaying(false);
    seek(gif.frames[scrubber.valueAsNumber].start);
  });
  scrubber.addEventListener("pointerdown", () => setPlaying(false));
  canvas.addEventListener("click", () => setPlaying(!request));
  seek(0);
  setPlaying(!reducedMotion.matches);
  return h(
    "div",
    { class: "player" },
    canvas,
    h("div", { class: "transport" }, toggle, scrubber, clock),
  );
}

// The warp as something to touch: `warp.html` in a frame, with its GIF a click away.

import { h, notice, put } from "../dom.js";
import { picker } from "../form/controls.js";
import { download, serviceUrl } from "../service/api.js";
import { player } from "./player.js";

/** `html` and `gif` are artifacts of a job with this `view`. There may be no GIF. */
export function explorer(html, gif, view) {
  // The sandbox keeps the file away from the page's origin, and so from the key.
  const frame = h("iframe", {
    sandbox: "allow-scripts",
    title: "The warp, to explore",
    src: serviceUrl + html.url,
  });
  frame.style.setProperty("--shape", view.height / view.width);
  const gifHolder = h("div", { hidden: true });
  const show = async (isGif) => {
    [frame.hidden, gifHolder.hidden] = [isGif, !isGif];
    if (!isGif || gifHolder.querySelector("canvas")) return;
    const shown = await download(gif).then(
      (bytes) => player(bytes, gif.name),
      ({ message }) => notice(message),
    );
    put(gifHolder, shown);
  };
  const ways = [
    { value: false, content: "Explore", checked: true },
    { value: true, content: "GIF" },
  ];
  const footer = h(
    "div",
    { class: "ways", role: "group", "aria-label": "Way to show the warp" },
    picker("segments", "radio", ways, show),
  );
  return h("div", { class: "explorer" }, frame, gifHolder, gif && footer);
}

// The play button, and the slider with a mark for each stage.

const SNAP_PIXELS = 7;

class Scrubber {
  constructor({ stages, hasCaptions }, timeline, player) {
    this.timeline = timeline;
    this.player = player;
    this.titles = stages.map(({ title }) => title);
    this.slider = find("#scrubber input");
    const end = (this.end = this.slider.max = timeline.rests.at(-1) || 1);
    this.slider.oninput = () => {
      const beat = this.slider.valueAsNumber;
      const rest = timeline.rests[timeline.nearestStage(beat)];
      const isNear = (Math.abs(rest - beat) / end) * this.slider.offsetWidth < SNAP_PIXELS;
      player.seek(isNear ? rest : beat);
    };
    this.slider.onpointerdown = () => player.seek(player.beat);
    find("#play").onclick = () => player.toggle();

    this.marks = stages.map(({ name, title }, index) => {
      const isWithinLayer = stages[index + 1]?.name === name;
      const mark = element("button", { title, tabIndex: -1, onclick: () => player.goToStage(index) });
      mark.setAttribute("aria-label", title);
      mark.classList.toggle("within-layer", isWithinLayer);
      mark.style.left = `${(100 * timeline.rests[index]) / end}%`;
      if (hasCaptions && !isWithinLayer) mark.append(element("span", {}, name));
      return mark;
    });
    find("#marks").append(...this.marks);
  }

  /** Keep the marks' names on the page, and hide those that would touch another. */
  fitNames() {
    const names = [...document.querySelectorAll("#marks span")];
    const edge = find("footer").getBoundingClientRect().right;
    const taken = [];
    for (const name of names) Object.assign(name, { hidden: false, style: "" });
    for (const name of new Set([...names.slice(-1), ...names])) {
      const nudge = Math.min(edge - name.getBoundingClientRect().right, 0);
      name.style.setProperty("--nudge", `${nudge}px`);
      const box = name.getBoundingClientRect();
      name.hidden = taken.some(({ left, right }) => box.left < right + 6 && box.right > left - 6);
      if (!name.hidden) taken.push(box);
    }
  }

  show({ stage, progress }) {
    const { beat, playing } = this.player;
    this.slider.value = beat;
    find("#marks").style.setProperty("--played", `${(100 * beat) / this.end}%`);
    const title = this.titles[stage];
    setChanged(this.slider, "aria-valuetext", progress < 1 ? `On the way to ${title}` : title);
    setChanged(find("#play"), "aria-label", playing ? "Pause" : "Play");
    this.marks.forEach((mark, index) => setChanged(mark, "aria-current", `${index === stage && progress === 1}`));
  }
}

/** A screen reader may speak at every change, even to the same value. */
function setChanged(target, name, value) {
  if (target.getAttribute(name) !== value) target.setAttribute(name, value);
}

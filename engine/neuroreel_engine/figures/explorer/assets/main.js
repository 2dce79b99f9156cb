// Joins the parts, fits them into the window, and reads the options after "#" in the address.

const NARROWEST_COLUMN_EMS = 32;
const LOWEST_PLOT = 120;

const scene = await readScene(find("#scene").textContent);
const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const option = (name) => new URLSearchParams(location.hash.slice(1)).get(name);

const timeline = new Timeline(scene);
const player = new Player(scene, draw);
const plot = new Plot(scene, timeline);
const caption = new Caption(scene);
const legend = new Legend(scene, () => player.refresh());
const scrubber = new Scrubber(scene, timeline, player);
const card = new Card(scene);
const pointing = new Pointing(scene, plot, legend, player);
let palette;

function draw() {
  const { hovered, pinned, turn } = pointing;
  const moment = timeline.moment(player.beat, turn);
  const ringed = [pinned, hovered].filter((row) => row !== null);
  plot.paint(moment, palette, legend.chosen, ringed);
  card.show(hovered ?? pinned, (hovered ?? pinned) === pinned, plot);
  caption.show(moment.caption);
  scrubber.show(moment);
  pointing.canTurn = find("#plot").classList.toggle("turns", moment.turns > 0);
}

function applyTheme() {
  const themes = { light: "light", dark: "dark", auto: prefersDark.matches ? "dark" : "light" };
  const name = new Map(Object.entries(themes)).get(option("theme")) ?? scene.theme;
  palette = scene.palettes[name];
  const colors = palette.colors.map(cssColor);
  const set = (property, value) => root.style.setProperty(property, value);
  for (const [role, color] of Object.entries(palette.roles)) set(`--${role}`, cssColor(color));
  colors.forEach((color, label) => set(`--class-${label}`, color));
  set("--scale", `linear-gradient(90deg, ${colors})`);
  set("color-scheme", name);
  player.refresh();
}

/** Open at the stage that the address names. Tell whether it names one. */
function applyStage() {
  const rest = timeline.rests.at(Number.parseInt(option("stage")));
  const isNamed = /^-?\d+$/.test(option("stage")) && rest !== undefined;
  if (isNamed) player.seek(rest);
  return isNamed;
}

/** Give the plot the room that the words and controls leave, and line them up with it. */
function fit() {
  const main = find("main");
  const { paddingLeft, paddingTop, paddingBottom, fontSize } = getComputedStyle(main);
  const widest = Math.max(main.clientWidth - 2 * parseFloat(paddingLeft), LOWEST_PLOT);
  const parts = [...main.children].filter((part) => !part.hidden);
  let width = widest;
  // A narrower column may wrap the words, which leaves less room again.
  for (let round = 0; round < 3; round++) {
    main.style.setProperty("--column", `${Math.max(width, NARROWEST_COLUMN_EMS * parseFloat(fontSize))}px`);
    const used = parts.at(-1).getBoundingClientRect().bottom - parts[0].getBoundingClientRect().top;
    const others = used - find("#plot").offsetHeight + parseFloat(paddingTop) + parseFloat(paddingBottom);
    const height = Math.max(main.clientHeight - others - 1, LOWEST_PLOT);
    width = Math.min(width, Math.ceil((height * plot.width) / plot.height) - 1);
  }
  plot.resize(Math.floor(width));
  scrubber.fitNames();
  draw();
}

root.style.setProperty("--text-scale", scene.textScale);
find("main").hidden = false;
applyTheme();
if (!applyStage() && !reducedMotion.matches) player.toggle();
fit();
addEventListener("resize", fit);
addEventListener("hashchange", () => {
  applyTheme();
  applyStage();
});
prefersDark.onchange = applyTheme;
reducedMotion.onchange = () => player.seek(player.beat);

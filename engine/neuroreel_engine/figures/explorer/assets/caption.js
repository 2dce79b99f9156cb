// The title, and the caption beside a sketch of the network.

class Caption {
  #shown = null;

  constructor({ title, hasCaptions, timeline, sketch }) {
    Object.assign(find("#title"), { textContent: title, hidden: !title });
    find("#heading").hidden = !hasCaptions;
    this.captions = timeline.captions;
    this.paragraphs = this.captions.map(({ title, detail }) =>
      element("p", {}, element("strong", {}, title), element("span", {}, detail)),
    );
    find("#captions").append(...this.paragraphs);

    const svg = find("#sketch");
    const add = (tag, attributes) => {
      const shape = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
      for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
      return shape;
    };
    const columns = sketch.map((count, depth) =>
      Array.from({ length: count }, (_, unit) => [26 * depth, 8 * (unit - (count - 1) / 2)]),
    );
    svg.setAttribute("viewBox", `-4 -21 ${26 * (sketch.length - 1) + 8} 42`);
    this.wires = columns.map((units, depth) => {
      const sources = columns[depth - 1] ?? [];
      return add("path", { d: sources.flatMap((from) => units.map((to) => `M${from}L${to}`)).join("") });
    });
    this.units = columns.map((units) => units.map(([cx, cy]) => add("circle", { cx, cy, r: 2.9 })));
  }

  show(index) {
    if (index === this.#shown) return;
    this.paragraphs[this.#shown]?.removeAttribute("id");
    this.paragraphs[(this.#shown = index)].id = "caption";
    const { depth, marksWires } = this.captions[index];
    this.wires.forEach((wires, at) => wires.classList.toggle("marked", marksWires && at === depth));
    this.units.forEach((units, at) => units.forEach((unit) => unit.classList.toggle("marked", at === depth)));
  }
}

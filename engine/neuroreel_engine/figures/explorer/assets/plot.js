// Paints one moment on three canvases: regions and grid, then dots, then what is pointed out.

const MOST_PIXELS = 3e6;
const DIMMED = 0.13; // How much of its color a dot keeps while others are singled out.

class Plot {
  constructor(scene, timeline) {
    this.scene = scene;
    this.timeline = timeline;
    const { left, top, right, bottom } = scene.plot.box;
    this.width = right - left;
    this.height = bottom - top;
    this.under = find("#under").getContext("2d");
    this.over = find("#over").getContext("2d");
    this.order = Uint32Array.from({ length: scene.rows.count }, (_, row) => row);
  }

  /** Take this width on the screen, in CSS pixels. */
  resize(width) {
    const { radius, stroke, sizesByDepth, dimensions } = this.scene.plot;
    const height = (width * this.height) / this.width;
    Object.assign(find("#plot").style, { width: `${width}px`, height: `${height}px` });
    this.density = Math.min(devicePixelRatio, Math.sqrt(MOST_PIXELS / (width * height)));
    this.scale = (width * this.density) / this.width;
    for (const canvas of document.querySelectorAll("#plot canvas")) {
      canvas.width = Math.ceil(this.width * this.scale - 1e-6);
      canvas.height = Math.max(Math.round(this.height * this.scale), 1);
    }
    this.stamper = new Stamper(find("#dots"));
    // Marks shrink less than the plot, so that they can still be seen on a phone.
    this.markScale = Math.max(this.scale, this.density * (width / this.width) ** 0.6);
    this.stroke = stroke * this.markScale;
    const size = (this.radius = radius * this.markScale);
    const radii = (dimensions === 3 ? sizesByDepth : [1]).map((share) => share * size);
    const arm = 1.25 * size + 0.8 * this.stroke;
    const line = Math.max(0.4 * size, this.markScale);
    this.stamps = {
      discs: radii.map(discStamp),
      rings: radii.map(ringStamp),
      grid: discStamp(1.4 * this.stroke),
      crossRim: crossStamp(arm, line + 0.7 * size),
      cross: crossStamp(arm, line),
      crossed: discStamp(0.75 * size),
    };
  }

  // From the timeline's pixels to those of the canvases.
  x = (point) => (this.width / 2 + this.timeline.axes[0][point]) * this.scale;
  y = (point) => (this.height / 2 - this.timeline.axes[1][point]) * this.scale;

  /** Return where a row is, in CSS pixels from the plot's corner. */
  place(row) {
    return [this.x(row) / this.density, this.y(row) / this.density];
  }

  /** Return the chosen row nearest to a place and within reach of it, or null. */
  rowAt(x, y, reach, chosen) {
    let found = null;
    let least = (reach * this.density + this.radius) ** 2;
    for (const row of this.order) {
      const square = (this.x(row) - x * this.density) ** 2 + (this.y(row) - y * this.density) ** 2;
      if (square <= least && (!chosen || chosen[row])) [found, least] = [row, square];
    }
    return found;
  }

  /** `chosen` flags the rows that are singled out, if any are. Those in `ringed` get a ring. */
  paint(moment, palette, chosen, ringed) {
    this.palette = palette;
    for (const context of [this.under, this.over]) {
      context.reset();
      context.lineCap = context.lineJoin = "round";
    }
    this.stamper.clear();
    const stage = this.scene.stages[moment.stage];
    const shown = (rows) => (moment.progress < 1 ? [] : rows.filter((row) => !chosen || chosen[row]));
    if (moment.regions) this.#regions(moment.regions);
    this.#grid();
    this.#dots(chosen);
    this.#crosses(shown(stage.crossed));
    this.stamper.show();
    this.#arrows(shown(stage.outliers));
    this.#names(moment, chosen);
    this.#ticks();
    for (const row of ringed) this.#ring(row);
  }

  #line(context, color, width, path) {
    context.strokeStyle = cssColor(color);
    context.lineWidth = width;
    context.stroke(path);
  }

  #regions(opacity) {
    const { under, over, scale, palette } = this;
    under.globalAlpha = over.globalAlpha = opacity;
    this.scene.regions.forEach((corners, label) => {
      const path = new Path2D();
      for (const [x, y] of corners) path.lineTo((this.width / 2 + x) * scale, (this.height / 2 - y) * scale);
      path.closePath();
      under.fillStyle = cssColor(palette.tints[label]);
      under.fill(path);
      if (label) this.#line(over, palette.roles.ink, 1.6 * this.stroke, path);
    });
    under.globalAlpha = over.globalAlpha = 1;
  }

  #grid() {
    const { joined, dotted } = this.scene.grid;
    const color = this.palette.roles.grid;
    let path = new Path2D();
    let lastX = Infinity, lastY = Infinity;
    for (let i = 0, point = this.scene.rows.count; i < joined.length; i++, point++) {
      const x = this.x(point), y = this.y(point);
      if (dotted) {
        this.stamper.stamp(this.stamps.grid, x, y, color);
      } else if (!joined[i]) {
        path.lineTo(x, y);
        this.#line(this.under, color, this.stroke, path);
        [path, lastX] = [new Path2D(), Infinity];
      } else if (Math.abs(x - lastX) + Math.abs(y - lastY) > 2) {
        path.lineTo((lastX = x), (lastY = y)); // Shorter pieces cost time, and cannot be seen.
      }
    }
  }

  #dots(chosen) {
    const { labels, test } = this.scene.rows;
    const { colors, roles } = this.palette;
    const depths = this.timeline.axes[2];
    const edges = this.scene.plot.depthEdges;
    if (depths) this.order.sort((a, b) => depths[a] - depths[b] || a - b);
    const paint = (rows, inks) => {
      let size = 0;
      for (const row of rows) {
        while (depths && depths[row] >= edges[size]) size++;
        const stamps = test?.[row] ? this.stamps.rings : this.stamps.discs;
        this.stamper.stamp(stamps[size], this.x(row), this.y(row), inks[labels[row]]);
      }
    };
    if (!chosen) return paint(this.order, colors);
    const dim = (color) => color.map((part, index) => blend(roles.background[index], part, DIMMED));
    paint(this.order.filter((row) => !chosen[row]), colors.map(dim));
    paint(this.order.filter((row) => chosen[row]), colors);
  }

  #crosses(rows) {
    const { colors, roles } = this.palette;
    const stampAll = (stamp, colorOf) => {
      for (const row of rows) this.stamper.stamp(stamp, this.x(row), this.y(row), colorOf(row));
    };
    stampAll(this.stamps.crossRim, () => roles.background);
    stampAll(this.stamps.cross, () => roles.ink);
    stampAll(this.stamps.crossed, (row) => colors[this.scene.rows.labels[row]]);
  }

  /** Point outwards from rows that lie further out than the plot reaches. */
  #arrows(rows) {
    const size = Math.max(1.3 * this.radius, 3 * this.stroke);
    const tip = this.radius + 1.6 * size;
    const arrow = new Path2D(`M${tip - size} ${-size}L${tip} 0L${tip - size} ${size}`);
    const [x, y] = this.timeline.axes;
    for (const row of rows) {
      this.over.translate(this.x(row), this.y(row));
      this.over.rotate(Math.atan2(-y[row], x[row]));
      this.#line(this.over, this.palette.roles.ink, 1.4 * this.stroke, arrow);
      this.over.resetTransform();
    }
  }

  /** Carry the names of the nearer stage along a move. */
  #names({ stage, progress }, chosen) {
    const { over, palette, scene } = this;
    const after = scene.stages[stage].names;
    const before = progress < 1 ? scene.stages[stage - 1].names : after;
    const size = scene.plot.nameSize * this.markScale;
    const labels = chosen && new Set(scene.rows.labels.filter((_, row) => chosen[row]));
    this.#font(size, 600, "center", "middle", palette.roles.ink);
    for (const name of progress > 0.5 ? after : before) {
      if (labels && !labels.has(name.label)) continue;
      const [from, to] = [before, after].map((names) => {
        const { row, offset } = names.find(({ label }) => label === name.label) ?? name;
        return [this.x(row) + offset[0] * this.scale, this.y(row) - offset[1] * this.scale];
      });
      const width = name.width * this.markScale, height = 1.36 * size;
      const x = clamp(blend(from[0], to[0], progress), width / 2, over.canvas.width - width / 2);
      const y = clamp(blend(from[1], to[1], progress), height / 2, over.canvas.height - height / 2);
      const badge = new Path2D(`M${x - (width - height) / 2} ${y}h${width - height + 0.01}`);
      this.#line(over, palette.colors[name.label], height, badge);
      this.#line(over, palette.roles.background, height - 0.2 * size, badge);
      over.fillText(name.text, x, y + 0.05 * size, width - 0.5 * size);
    }
  }

  /** Mark the scale of a fixed camera, inside the right and the bottom edge. */
  #ticks() {
    const { over, scene } = this;
    const { width, height } = over.canvas;
    const size = 12 * this.density * scene.textScale;
    const color = this.palette.roles.muted;
    for (const [share, text] of scene.plot.ticks) {
      const x = share * width, y = (1 - share) * height;
      // The ticks up the plot are on the right: beside a number, one would read as a minus.
      const ticks = new Path2D(`M${x} ${height}v${-size / 3}M${width} ${y}h${-size / 3}`);
      this.#line(over, color, this.density, ticks);
      this.#font(size, 400, "center", "bottom", color);
      over.fillText(text, x, height - size / 2);
      this.#font(size, 400, "right", "middle", color);
      over.fillText(text, width - size / 2, y);
    }
  }

  #font(size, weight, textAlign, textBaseline, color) {
    const font = `${weight} ${size}px Inter, system-ui, sans-serif`;
    Object.assign(this.over, { font, textAlign, textBaseline, fillStyle: cssColor(color) });
  }

  #ring(row) {
    const { over, density, palette } = this;
    const { labels, test } = this.scene.rows;
    const disc = (radius, color) => {
      over.beginPath();
      over.arc(this.x(row), this.y(row), radius, 0, 2 * Math.PI);
      over.fillStyle = cssColor(color);
      over.fill();
    };
    const radius = Math.max(1.2 * this.radius, 4 * density);
    disc(radius + 5.5 * density, palette.roles.background);
    disc(radius + 4 * density, palette.roles.ink);
    disc(radius + 2 * density, palette.roles.background);
    disc(radius, palette.colors[labels[row]]);
    if (test?.[row]) disc(0.6 * radius, palette.roles.background);
  }
}

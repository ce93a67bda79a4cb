// Draws the machine room, or one rack of it, and lets the pointer and the keyboard pick a node.

import { Floor } from "./floor.js";

// From these sizes in pixels, nodes are drawn apart, with their share of busy cores, and with their names.
const [APART, DETAILED, LABELLED] = [4, 14, 54];
// Around the floor, for the rings of nodes at its edge.
const BORDER = 8;
const MOST_RINGS = 200;
const rooms = new WeakMap();

class Room {
  constructor(canvas) {
    this.canvas = canvas;
    const under = (event) => this.floor.nodeAt(event.offsetX - BORDER, event.offsetY - BORDER);
    canvas.addEventListener("pointermove", (event) => this.point(under(event)));
    canvas.addEventListener("pointerleave", () => this.point());
    canvas.addEventListener("blur", () => this.point());
    canvas.addEventListener("click", (event) => this.pick(under(event)));
    canvas.addEventListener("keydown", (event) => this.press(event));
  }

  // A stretch is [first node, count, kind]. pages/room.rs describes the kinds.
  load() {
    const { canvas } = this;
    Object.assign(this, JSON.parse(canvas.dataset.room));
    const tallest = Math.min(1.2 * canvas.clientWidth, this.tallest * Math.max(600, innerHeight));
    const shape = [this.nodes, this.perRack, canvas.clientWidth - 2 * BORDER, tallest];
    if (String(shape) !== this.shape) [this.floor, this.shape] = [new Floor(...shape), String(shape)];
    this.draw();
  }

  kindOf(node) {
    return this.kinds[this.stretches.findLast(([first]) => first <= node)[2]];
  }

  // On whole pixels, so that neighbours neither blur nor leave seams.
  box(node, length, margin = 0) {
    const { cell } = this.floor;
    const [[x, y], gap] = [this.floor.corner(node), cell < APART ? 0 : Math.max(1, Math.round(cell / 14))];
    const ends = [x - margin, y - margin, x + length * cell - gap + margin, y + cell - gap + margin];
    const [left, top, right, bottom] = ends.map((end) => Math.round((end + BORDER) * devicePixelRatio));
    return [left, top, right - left, bottom - top];
  }

  // One that is large enough to show how full it is, and with what.
  drawNode(pen, ink, node, { inks, percent, label, alarm }) {
    const [[x, y, wide, high], { cell }] = [this.box(node, 1), this.floor];
    const fill = (colour, ...area) => ((pen.fillStyle = ink(colour)), pen.fillRect(...area));
    const write = (text, size, height) => {
      pen.font = `600 ${size * devicePixelRatio}px ${getComputedStyle(this.canvas).fontFamily}`;
      pen.fillText(text, x + wide / 2, y + height * high, 0.9 * wide);
    };
    pen.save();
    pen.beginPath();
    pen.roundRect(x, y, wide, high, wide / 10);
    pen.clip();
    if (percent < 100) fill("idle", x, y, wide, high);
    const [stripe, full] = [wide / inks.length, (high * percent) / 100];
    inks.forEach((colour, index) => fill(colour, x + index * stripe, y + high - full, stripe, full));
    pen.fillStyle = ink(/^(job|load|idle)/.test(inks[0]) ? "text" : inks[0] === "off" ? "heat1" : "paper");
    if (cell >= LABELLED) {
      write(`node${this.first + node}`, Math.min(17, cell / 5.2), 0.4);
      write(label, Math.min(14, cell / 6), 0.63);
    } else if (alarm) write(inks[0] === "down" ? "✕" : "!", 0.65 * cell, 0.5);
    pen.restore();
  }

  draw() {
    const { canvas, floor, kinds } = this;
    const [{ cell }, scale, style, known] = [floor, devicePixelRatio, getComputedStyle(canvas), {}];
    const ink = (name) => (known[name] ??= style.getPropertyValue(`--${name}`));
    canvas.width = Math.round(canvas.clientWidth * scale);
    canvas.height = Math.round((floor.height + 2 * BORDER) * scale);
    const pen = Object.assign(canvas.getContext("2d"), { textAlign: "center", textBaseline: "middle" });

    const pointed = this.cursor === undefined ? undefined : this.kindOf(this.cursor).job;
    for (const [first, count, index] of this.stretches) {
      const kind = kinds[index];
      pen.globalAlpha = pointed && kind.job && kind.job !== pointed ? 0.35 : 1;
      pen.fillStyle = ink(kind.inks[0]);
      if (cell < APART) for (const strip of floor.strips(first, first + count)) pen.fillRect(...this.box(...strip));
      else {
        for (let node = first; node < first + count; node++) {
          if (cell < DETAILED) pen.fillRect(...this.box(node, 1));
          else this.drawNode(pen, ink, node, kind);
        }
      }
    }
    pen.globalAlpha = 1;

    const outline = (node, colour, margin) => {
      pen.beginPath();
      pen.roundRect(...this.box(node, 1, margin), (cell < DETAILED ? 12 : cell / 10) * scale);
      for (const [stroke, width] of [["paper", 5], [colour, 2.5]]) {
        Object.assign(pen, { strokeStyle: ink(stroke), lineWidth: width * scale }).stroke();
      }
    };
    // One node in trouble among a hundred thousand must still catch the eye.
    const alarms = this.stretches.filter(([, count, index]) => kinds[index].alarm && count * cell ** 2 < DETAILED ** 2);
    for (const [first, , index] of alarms.slice(0, MOST_RINGS)) outline(first, kinds[index].inks[0], 5);
    for (const node of [this.picked, this.cursor]) if (node != null) outline(node, "text", cell < DETAILED ? 2 : 1);
  }

  point(node) {
    if (node === this.cursor) return;
    this.cursor = node;
    const output = this.canvas.parentNode.querySelector("output");
    output.textContent = node === undefined ? "" : `node${this.first + node}: ${this.kindOf(node).text}`;
    this.frame ||= requestAnimationFrame(() => ((this.frame = 0), this.draw()));
  }

  pick(node) {
    location.hash = node === undefined ? "/" : `/?node=${this.first + node}`;
  }

  press(event) {
    const { floor } = this;
    const from = this.cursor ?? this.picked;
    const step = (across, down) => () => this.point(from == null ? 0 : floor.beside(from, across, down));
    const rack = (by) => () => this.point(Math.max(0, Math.min(floor.nodes - 1, (from ?? 0) + by * floor.perRack)));
    const move = {
      ArrowRight: step(1, 0),
      ArrowLeft: step(-1, 0),
      ArrowDown: step(0, 1),
      ArrowUp: step(0, -1),
      PageDown: rack(1),
      PageUp: rack(-1),
      Home: () => this.point(0),
      End: () => this.point(floor.nodes - 1),
      Enter: () => this.pick(from ?? 0),
      Escape: () => (this.point(), this.pick()),
    }[event.key];
    if (!move || event.altKey) return;
    event.preventDefault();
    move();
  }
}

export function drawRoom(canvas) {
  if (!rooms.has(canvas)) rooms.set(canvas, new Room(canvas));
  rooms.get(canvas).load();
}

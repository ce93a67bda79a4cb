// Draws the machine room, or one rack of it, and lets the pointer and the keyboard pick a node.

import { Floor } from "./floor.js";

// From these sizes in pixels, nodes are drawn apart, and with their job's number.
const [APART, LABELLED] = [4, 40];
const MOST_RINGS = 200;
const rooms = new WeakMap();

class Room {
  constructor(canvas) {
    this.canvas = canvas;
    const under = (event) => this.floor.nodeAt(event.offsetX, event.offsetY);
    canvas.addEventListener("pointermove", (event) => this.point(under(event)));
    canvas.addEventListener("pointerleave", () => this.point());
    canvas.addEventListener("blur", () => this.point());
    canvas.addEventListener("click", (event) => this.pick(under(event)));
    canvas.addEventListener("keydown", (event) => this.press(event));
  }

  // A stretch is [first node, count, kind]. A kind has a colour and a description, and maybe a job.
  load() {
    const { canvas } = this;
    Object.assign(this, JSON.parse(canvas.dataset.room));
    const tallest = Math.max(260, Math.min(canvas.clientWidth, this.tallest * innerHeight));
    const shape = [this.nodes, this.perRack, canvas.clientWidth, tallest];
    if (String(shape) !== this.shape) [this.floor, this.shape] = [new Floor(...shape), String(shape)];
    this.draw();
  }

  kindOf(node) {
    return this.kinds[this.stretches.findLast(([first]) => first <= node)[2]];
  }

  draw() {
    const { canvas, floor } = this;
    const [scale, style, inks] = [devicePixelRatio, getComputedStyle(canvas), {}];
    const ink = (name) => (inks[name] ??= style.getPropertyValue(`--${name}`));
    [canvas.width, canvas.height] = [Math.round(canvas.clientWidth * scale), Math.round(floor.height * scale)];
    const pen = canvas.getContext("2d");
    const [cell, gap] = [floor.cell, floor.cell < APART ? 0 : Math.max(1, Math.round(floor.cell / 12))];
    // On whole pixels, so that neighbours neither blur nor leave seams.
    const box = (node, length, margin = 0) => {
      const [x, y] = floor.corner(node);
      const ends = [x - margin, y - margin, x + length * cell - gap + margin, y + cell - gap + margin];
      const [left, top, right, bottom] = ends.map((end) => Math.round(end * scale));
      return [left, top, right - left, bottom - top];
    };
    const outline = (node, colour, margin) => {
      Object.assign(pen, { strokeStyle: ink(colour), lineWidth: 2 * scale });
      pen.beginPath();
      pen.roundRect(...box(node, 1, margin), (cell < 12 ? 8 : cell / 8) * scale);
      pen.stroke();
    };
    Object.assign(pen, { font: `600 ${12 * scale}px ${style.fontFamily}`, textAlign: "center", textBaseline: "middle" });

    const pointed = this.cursor === undefined ? undefined : this.kindOf(this.cursor);
    for (const [first, count, index] of this.stretches) {
      const kind = this.kinds[index];
      pen.globalAlpha = pointed?.job && kind.job && kind !== pointed ? 0.3 : 1;
      for (const [start, length] of floor.strips(first, first + count)) {
        pen.fillStyle = ink(kind.ink);
        if (!gap) pen.fillRect(...box(start, length));
        for (let node = start; gap && node < start + length; node++) {
          const [x, y, wide, high] = box(node, 1);
          pen.fillStyle = ink(kind.ink);
          if (cell < 10) pen.fillRect(x, y, wide, high);
          else pen.beginPath(), pen.roundRect(x, y, wide, high, (cell / 8) * scale), pen.fill();
          const text = kind.isAlarm ? cell >= 14 && "✕" : cell >= LABELLED && kind.job;
          pen.fillStyle = ink(kind.isPale ? "text" : "paper");
          if (text) pen.fillText(text, x + wide / 2, y + high / 2, wide - 4);
        }
      }
    }
    pen.globalAlpha = 1;
    // One failed node among a hundred thousand must still catch the eye.
    const alarms = cell < 14 ? this.stretches.filter(([, , index]) => this.kinds[index].isAlarm) : [];
    for (const [first] of alarms.slice(0, MOST_RINGS)) outline(first, "failed", 4);
    for (const node of [this.picked, this.cursor]) if (node != null) outline(node, "text", cell < 12 ? 2 : -1);
  }

  point(node) {
    if (node === this.cursor) return;
    this.cursor = node;
    const name = () => this.prefix + String(this.first + node).padStart(this.digits, "0");
    const output = this.canvas.parentNode.querySelector("output");
    output.textContent = node === undefined ? "" : `${name()}: ${this.kindOf(node).text}`;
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

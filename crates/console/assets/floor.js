// Where each node stands: racks in rows, as large as the space allows.

const LARGEST_CELL = 150;

// The shapes of a rack that are worth trying, as columns of nodes. A full rectangle, taller than wide, looks best.
function shapes(perRack, racks) {
  const all = Array.from({ length: Math.min(perRack, 1024) }, (_, index) => index + 1);
  if (racks === 1) return all;
  const upright = all.filter((columns) => columns ** 2 <= perRack && 12 * columns ** 2 >= perRack);
  const full = upright.filter((columns) => perRack % columns === 0);
  return full.length ? full : upright;
}

export class Floor {
  constructor(nodes, perRack, width, mostHeight) {
    Object.assign(this, { nodes, perRack: Math.min(perRack, nodes), cell: 0 });
    this.racks = Math.ceil(nodes / this.perRack);
    const side = Math.sqrt((width * mostHeight) / this.racks);
    this.aisle = this.racks === 1 ? 0 : Math.max(1, Math.min(12, Math.round(side / 9)));
    for (const columns of shapes(this.perRack, this.racks)) {
      const rows = Math.ceil(this.perRack / columns);
      for (let across = 1; across <= Math.min(this.racks, 400); across++) {
        const down = Math.ceil(this.racks / across);
        const fit = (space, count, cells) => (space - (count - 1) * this.aisle) / (count * cells);
        const cell = Math.min(LARGEST_CELL, fit(width, across, columns), fit(mostHeight, down, rows));
        const isRagged = this.racks === 1 && nodes % columns !== 0;
        const merit = isRagged ? 0.8 * cell : cell;
        if (merit >= (this.merit ?? 0)) Object.assign(this, { merit, cell, columns, rows, across, down });
      }
    }
    this.pitch = [this.columns, this.rows].map((cells) => cells * this.cell + this.aisle);
    this.left = (width - this.across * this.pitch[0] + this.aisle) / 2;
    this.height = Math.ceil(this.down * this.pitch[1] - this.aisle);
  }

  // A node's column and row among all the nodes.
  square(node) {
    const [rack, slot] = [Math.floor(node / this.perRack), node % this.perRack];
    const column = (rack % this.across) * this.columns + (slot % this.columns);
    return [column, Math.floor(rack / this.across) * this.rows + Math.floor(slot / this.columns)];
  }

  nodeIn(column, row) {
    if (column < 0 || row < 0 || column >= this.across * this.columns) return undefined;
    const slot = (row % this.rows) * this.columns + (column % this.columns);
    const node = (Math.floor(row / this.rows) * this.across + Math.floor(column / this.columns)) * this.perRack + slot;
    return slot < this.perRack && node < this.nodes ? node : undefined;
  }

  corner(node) {
    const [column, row] = this.square(node);
    const along = (cells, inRack) => cells * this.cell + Math.floor(cells / inRack) * this.aisle;
    return [this.left + along(column, this.columns), along(row, this.rows)];
  }

  nodeAt(x, y) {
    const cells = (pixels, pitch, inRack) =>
      Math.floor(pixels / pitch) * inRack + Math.min(inRack - 1, Math.floor((pixels % pitch) / this.cell));
    if (x < this.left) return undefined;
    return this.nodeIn(cells(x - this.left, this.pitch[0], this.columns), cells(y, this.pitch[1], this.rows));
  }

  // The nearest node in a direction, past any empty slots.
  beside(node, across, down) {
    const [column, row] = this.square(node);
    for (let far = 1; far <= Math.max(this.columns, this.rows); far++) {
      const found = this.nodeIn(column + far * across, row + far * down);
      if (found !== undefined) return found;
    }
    return node;
  }

  // Cuts nodes into pieces that each lie in one row of one rack.
  *strips(first, end) {
    for (let node = first; node < end; ) {
      const slot = node % this.perRack;
      const length = Math.min(end - node, this.columns - (slot % this.columns), this.perRack - slot);
      yield [node, length];
      node += length;
    }
  }
}

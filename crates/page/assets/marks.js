// Reads out the mark of a plot that the pointer is near, or that the arrow keys have reached.

const REACH = 24;

function centre(mark) {
  const box = mark.getBoundingClientRect();
  return [box.x + box.width / 2, box.y + box.height / 2];
}

// The mark of the least finite cost, given its offset from a point.
function nearest(marks, [x, y], cost) {
  let best, least = Infinity;
  for (const mark of marks) {
    const [across, down] = centre(mark);
    const own = cost(across - x, down - y);
    if (own < least) [best, least] = [mark, own];
  }
  return best;
}

export function readOut(plot) {
  const marks = Array.from(plot.querySelectorAll("title"), (title) => title.parentNode);
  const output = plot.parentNode.querySelector("output");
  let current;

  const pick = (mark) => {
    current?.classList.remove("picked");
    current = mark;
    current?.classList.add("picked");
    output.textContent = current?.querySelector("title").textContent ?? "";
  };
  const step = (by) => marks.at((marks.indexOf(current) + by) % marks.length);
  const climb = (sign) =>
    nearest(marks, centre(current), (dx, dy) => (sign * dy > 1 ? sign * dy + 4 * Math.abs(dx) : Infinity));
  const moves = {
    ArrowRight: () => step(1),
    ArrowLeft: () => (current ? step(-1) : marks.at(-1)),
    ArrowDown: () => (current ? (climb(1) ?? current) : marks[0]),
    ArrowUp: () => (current ? (climb(-1) ?? current) : marks[0]),
    Home: () => marks[0],
    End: () => marks.at(-1),
    Escape: () => undefined,
  };
  const point = (event) => {
    const under = [event.target, event.target.parentNode].find((element) => marks.includes(element));
    const distance = (dx, dy) => (Math.hypot(dx, dy) < REACH ? Math.hypot(dx, dy) : Infinity);
    pick(under ?? nearest(marks, [event.clientX, event.clientY], distance));
  };

  plot.addEventListener("keydown", (event) => {
    if (!moves[event.key] || event.altKey) return;
    event.preventDefault();
    pick(moves[event.key]());
  });
  plot.addEventListener("pointermove", point);
  plot.addEventListener("pointerdown", point);
  plot.addEventListener("mouseleave", () => pick());
  plot.addEventListener("blur", () => pick());
}

document.querySelectorAll("svg.plot").forEach(readOut);

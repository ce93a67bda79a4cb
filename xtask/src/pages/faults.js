// What is wrong with the page as it is shown, as a list of sentences.
(() => {
  const faults = [];
  const root = document.documentElement;
  const shown = (selector) => Array.from(document.querySelectorAll(selector)).filter((each) => each.checkVisibility());
  const brightness = (colour) => {
    const linear = colour.match(/[\d.]+/g).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05;
  };

  if (root.scrollWidth > screen.width) faults.push("the page scrolls sideways");
  if (performance.getEntriesByType("resource").length) faults.push("the page loads something");
  if (document.querySelector("img")) faults.push("an argument became an element");
  if (!(document.querySelector("h1").getBoundingClientRect().bottom < innerHeight)) faults.push("the verdict is not first");

  const paper = brightness(getComputedStyle(document.querySelector(".card")).backgroundColor);
  if (paper < 0.5 !== matchMedia("(prefers-color-scheme: dark)").matches) faults.push("the colours ignore the reader's choice");
  for (const element of shown("h1, p, figcaption, small, .button, svg text")) {
    const ink = brightness(getComputedStyle(element)[element.ownerSVGElement ? "fill" : "color"]);
    const own = getComputedStyle(element).backgroundColor;
    const ground = own.startsWith("rgb(") ? brightness(own) : paper;
    if (Math.max(ink / ground, ground / ink) < 4.5) faults.push(`"${element.textContent}" is too faint`);
  }
  for (const svg of shown("svg")) {
    const frame = svg.getBoundingClientRect();
    const labels = Array.from(svg.querySelectorAll("text"), (text) => [text.textContent, text.getBoundingClientRect()]);
    if (!labels.length) faults.push(`"${svg.ariaLabel}" is empty`);
    labels.forEach(([text, box], index) => {
      const meets = ([, other]) =>
        box.left < other.right - 1 && other.left < box.right - 1 && box.top < other.bottom - 2 && other.top < box.bottom - 2;
      if (!text) return;
      if (box.left < frame.left - 2 || box.right > frame.right + 2) faults.push(`"${text}" is cut off`);
      if (box.height < 10) faults.push(`"${text}" is too small`);
      if (labels.slice(0, index).some(meets)) faults.push(`"${text}" covers another label`);
    });
  }
  return faults;
})()

// Makes one tree look like another, and so keeps the focus, the scroll position and whatever is being typed.

// Their children belong to another script.
const OWNED = "output, .report";

function attributes(old, fresh) {
  const isKept = (name) => name === "open" || (old.matches("canvas") && /^(width|height)$/.test(name));
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name) && !isKept(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (name !== "open" && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) old.nodeValue = fresh.nodeValue;
  else if (old.matches("svg.plot")) old.matches(":hover, :focus") || old.replaceWith(fresh);
  else {
    const follows = old.matches(".tail") && old.scrollHeight - old.scrollTop - old.clientHeight < 8;
    attributes(old, fresh);
    if (!old.matches(OWNED)) morph(old, fresh);
    if (follows) old.scrollTop = old.scrollHeight;
  }
}

// An element with an id is only ever itself, so a button never comes to stand for another job.
export function morph(parent, model) {
  const wanted = Array.from(model.childNodes);
  const ids = new Set(wanted.map((child) => child.id));
  for (const child of Array.from(parent.children)) if (child.id && !ids.has(child.id)) child.remove();
  const byId = new Map(Array.from(parent.children, (child) => [child.id, child]));
  wanted.forEach((fresh, index) => {
    const here = parent.childNodes[index];
    const old = fresh.id ? byId.get(fresh.id) : !here?.id && here?.nodeName === fresh.nodeName && here;
    if (!old || old !== here) parent.insertBefore(old || fresh, here ?? null);
    if (old) update(old, fresh);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

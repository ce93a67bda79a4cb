// Shows the page that the address names, keeps it fresh, and sends its forms. The centre writes the pages.

import { readOut } from "./marks.js";
import { morph } from "./morph.js";
import { drawRoom } from "./room.js";
import { Refusal, ask, listen, signIn, signOut } from "./session.js";

const [view, door, toast, offline] = ["view", "door", "toast", "offline"].map((id) => document.getElementById(id));
const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
const drawRooms = () => view.querySelectorAll("canvas").forEach(drawRoom);
const started = new WeakSet();
let shown, stream, timer, toastTimer, clock;
let [latest, notBefore, isDue] = [0, 0, false];

function say(text, isFault) {
  toast.textContent = text;
  toast.className = isFault ? "fault" : "";
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.textContent = ""), isFault ? 12000 : 5000);
}

function shutOut(reason) {
  latest++;
  clearTimeout(timer);
  stream?.abort();
  view.replaceChildren();
  [shown, clock, door.hidden] = [undefined, undefined, false];
  door.querySelector("output").textContent = reason;
  door.querySelector("input").focus();
}

async function showReport(holder) {
  const report = await (await ask(holder.dataset.from)).text();
  const frame = Object.assign(document.createElement("iframe"), { title: "The job's report", src: "/console/frame" });
  frame.sandbox = "allow-scripts allow-downloads";
  frame.addEventListener("load", () => frame.contentWindow.postMessage(report, "*"), { once: true });
  holder.replaceChildren(frame);
}

function show(route, html) {
  const fresh = Object.assign(document.createElement("template"), { innerHTML: html }).content;
  const isNewPage = route.split("?")[0] !== shown?.split("?")[0];
  if (isNewPage) view.replaceChildren(fresh);
  else morph(view, fresh);
  const main = view.querySelector("main");
  if (isNewPage) {
    scrollTo(0, 0);
    if (shown) main.focus({ preventScroll: true });
  }
  if (route !== shown) {
    view.querySelector(".asked")?.scrollIntoView({ block: "nearest" });
    for (const form of view.querySelectorAll("[data-find]")) form.reset();
  }
  [shown, door.hidden, document.title] = [route, true, main.dataset.title];
  clock = { ...view.querySelector("#clock").dataset, read: performance.now() };
  tick();

  drawRooms();
  const once = (selector, start) => {
    for (const element of view.querySelectorAll(selector)) {
      if (!started.has(element)) start(element);
      started.add(element);
    }
  };
  once("svg.plot", readOut);
  once(".tail", (tail) => (tail.scrollTop = tail.scrollHeight));
  once(".report", (holder) => showReport(holder).catch((error) => (holder.textContent = error.message)));
  return Number(main.dataset.every);
}

function tick() {
  if (!clock || !offline.hidden) return;
  const now = new Date(1000 * clock.now + clock.speed * (performance.now() - clock.read));
  view.querySelector("#clock").textContent = now.toISOString().slice(0, 19).replace("T", " ");
}

async function refresh() {
  const [route, mine, start] = [location.hash.slice(1) || "/", ++latest, performance.now()];
  clearTimeout(timer);
  [notBefore, isDue] = [Infinity, false];
  let every = 2000;
  try {
    const html = await (await ask(`/console/page?route=${encodeURIComponent(route)}`)).text();
    if (mine !== latest) return;
    offline.hidden = true;
    every = show(route, html);
    follow();
  } catch (error) {
    if (mine !== latest) return;
    if (error.status === 401) return shutOut(error.message);
    if (error instanceof Refusal) say(error.message, true);
    else if (error instanceof TypeError) offline.hidden = false;
    else throw error;
  }
  // However large the centre is, watching it takes a fifth of the time at most.
  const rest = Math.max(400, 4 * (performance.now() - start));
  notBefore = performance.now() + rest;
  if (!document.hidden) timer = setTimeout(refresh, isDue ? rest : Math.max(rest, every));
}

function changed() {
  isDue = true;
  if (notBefore === Infinity) return;
  clearTimeout(timer);
  timer = setTimeout(refresh, notBefore - performance.now());
}

// A browser opens only six connections to a server, so a tab that is out of sight gives its stream up.
async function follow() {
  if (stream || document.hidden) return;
  stream = new AbortController();
  await listen(changed, stream.signal).catch(() => {});
  await pause(500);
  stream = undefined;
  if (door.hidden && !document.hidden) changed();
}

function go(route) {
  if (location.hash === `#${route}`) return refresh();
  location.hash = route;
}

async function act(form, submitter) {
  const fields = new URLSearchParams(new FormData(form, submitter));
  const question = submitter?.dataset.confirm;
  if (form.ariaBusy || (question && !confirm(question))) return;
  const output = form.querySelector("output");
  form.ariaBusy = "true";
  try {
    const { said, route } = await (await ask("/console/act", { method: "POST", body: fields })).json();
    output?.replaceChildren();
    say(said);
    await (route ? go(route) : refresh());
  } catch (error) {
    if (output) output.textContent = error.message;
    else say(error.message, true);
  }
  form.ariaBusy = null;
}

function find(form) {
  const fields = Array.from(new FormData(form)).filter(([, value]) => value);
  go(fields.length ? `${form.dataset.find}?${new URLSearchParams(fields)}` : form.dataset.find);
}

async function enter(secret) {
  await signIn(secret).then(refresh, (error) => shutOut(error.message));
}

async function save(button) {
  const href = URL.createObjectURL(await (await ask(button.dataset.from)).blob());
  Object.assign(document.createElement("a"), { href, download: button.dataset.save }).click();
  URL.revokeObjectURL(href);
}

function arrive() {
  const ticket = location.hash.match(/^#ticket=(.*)/)?.[1];
  if (!ticket) return refresh();
  history.replaceState(null, "", "/");
  // A link that is opened a second time is spent, but the session that it began may still be good.
  signIn(ticket).then(refresh, (spent) => ask("/console/session").then(refresh, () => shutOut(spent.message)));
}

addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (door.contains(form)) enter(form.elements.token.value.trim()).then(() => form.reset());
  else if (form.dataset.find) find(form);
  else act(form, event.submitter);
});
addEventListener("change", ({ target }) => {
  if (target.matches("[data-find] select")) find(target.form);
});
addEventListener("click", ({ target }) => {
  if (target.matches("#leave")) signOut().finally(() => shutOut(""));
  if (target.matches("[data-save]")) save(target).catch((error) => say(error.message, true));
  if (target.matches("[data-example]")) target.form.elements.script.value = target.dataset.example;
});
addEventListener("hashchange", arrive);
addEventListener("resize", drawRooms);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawRooms);
document.addEventListener("visibilitychange", () => (document.hidden ? stream?.abort() : refresh()));
setInterval(tick, 250);
arrive();

// Signs in, and makes requests. There is no cookie, because a browser shares those among all the ports of a host.

const STORED = "session";

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export async function ask(path, options = {}, secret = localStorage.getItem(STORED)) {
  if (!secret) throw new Refusal(401, "");
  const answer = await fetch(path, { ...options, headers: { ...options.headers, Authorization: `Bearer ${secret}` } });
  if (!answer.ok) throw new Refusal(answer.status, (await answer.json()).message);
  return answer;
}

// The browser keeps neither a ticket nor a token, only a key that is void once the centre stops.
export async function signIn(secret) {
  if (!/^[!-~]+$/.test(secret)) throw new Refusal(401, "that is not a token");
  const answer = await ask("/console/session", { method: "POST" }, secret);
  localStorage.setItem(STORED, await answer.text());
}

export async function signOut() {
  await ask("/console/session", { method: "DELETE" }).finally(() => localStorage.removeItem(STORED));
}

// Calls `heard` whenever the centre says something, until the stream breaks or `signal` ends it.
export async function listen(heard, signal) {
  const reader = (await ask("/api/events", { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    if (!part.value.startsWith(":")) heard();
  }
}

// Talking to the daemon. The pass travels in a header, which another site cannot make us send.

const PASS = "munshi-pass";

export class Refusal extends Error {
  constructor(status, { error, hint }) {
    super(`${error} ${hint}`);
    this.status = status;
  }
}

/** No answer came. The daemon is `frozen` if it took the request, and otherwise it has stopped. */
export class Silence extends Error {
  constructor(cause) {
    super("The daemon does not answer.", { cause });
    this.frozen = cause.name === "TimeoutError";
  }
}

const silence = (cause) => Promise.reject(new Silence(cause));

async function request(path, secret, options = {}) {
  const response = await fetch(path, {
    ...options,
    headers: { Authorization: `Bearer ${secret}` },
  }).catch(silence);
  const answer = await response.json().catch(silence);
  if (!response.ok) throw new Refusal(response.status, answer);
  return answer;
}

/** Trade the ticket in the address, if there is one, for a pass. */
export async function signIn() {
  const ticket = location.hash.match(/^#ticket=([\w-]+)$/)?.[1];
  if (!ticket) return;
  history.replaceState(null, "", location.pathname);
  try {
    localStorage.setItem(PASS, (await request("/pass", ticket, { method: "POST" })).pass);
  } catch (error) {
    // A used ticket does no harm while an earlier pass holds, and the next request finds that out.
    if (error.status !== 401) throw error;
  }
}

export const get = (path, query = {}, signal) =>
  request(`api/${path}?${new URLSearchParams(query)}`, localStorage.getItem(PASS), { signal });

export const post = (path, body = {}) =>
  request(`api/${path}`, localStorage.getItem(PASS), {
    method: "POST",
    body: JSON.stringify(body),
  });

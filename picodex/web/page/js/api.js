// Calling the server. Every failure becomes an Error whose message can be shown.

import { afterClick } from "./dom.js";
import { askForToken, token } from "./token.js";

const UNREACHABLE = "The server cannot be reached. Check that picodex serve is still running.";
const CUT_OFF = "The connection broke before the answer was complete, so none of it was kept.";

const failing = (message) => (error) => {
  throw error.name === "AbortError" ? error : new Error(message);
};

async function request(path, { query, body, signal }) {
  const sent = token();
  const response = await fetch(`api/${path}${query ? `?${new URLSearchParams(query)}` : ""}`, {
    method: body ? "POST" : "GET",
    headers: { ...(body && { "Content-Type": "application/json" }), ...(sent && { Authorization: `Bearer ${sent}` }) },
    body: body && JSON.stringify(body),
    signal,
  }).catch(failing(UNREACHABLE));
  if (response.status === 401) {
    if (sent === token()) await askForToken(sent ? "That token is wrong." : "");
    return request(path, { query, body, signal });
  }
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  throw Object.assign(new Error(problem.error), { status: response.status, place: problem.place });
}

export async function call(path, options = {}) {
  const answer = await (await request(path, options)).json().catch(failing(CUT_OFF));
  await afterClick(() => {});
  options.signal?.throwIfAborted();
  return answer;
}

export const file = async (path, options) => (await request(path, options)).blob().catch(failing(CUT_OFF));

/** For one part of the page: starting a task abandons the one before, whose answer is then never drawn. */
export function oneAtATime() {
  let controller;
  return async (task = () => {}, onFailure = () => {}) => {
    controller?.abort();
    const { signal } = (controller = new AbortController());
    try {
      await task(signal);
    } catch (error) {
      if (!signal.aborted) onFailure(error);
    }
  };
}

// Asking for the server's token, and keeping it.

import { byId } from "./dom.js";

const KEY = "picodex-token";
const dialog = byId("sign-in");
const form = dialog.querySelector("form");
const waiting = [];

export const token = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

const forget = () => [sessionStorage, localStorage].forEach((storage) => storage.removeItem(KEY));

export function askForToken(complaint) {
  dialog.querySelector(".complaint").textContent = complaint;
  if (!dialog.open) dialog.showModal();
  form.elements.token.select();
  return new Promise((resolve) => waiting.push(resolve));
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  forget();
  (form.elements.remember.checked ? localStorage : sessionStorage).setItem(KEY, form.elements.token.value.trim());
  byId("sign-out").hidden = false;
  for (const resolve of waiting.splice(0)) resolve();
  dialog.close();
});

byId("sign-out").hidden = !token();
byId("sign-out").addEventListener("click", () => {
  forget();
  location.reload(); // What the token has shown goes with it.
});

// Nothing works without the token, so Escape does not dismiss the question.
dialog.addEventListener("close", () => waiting.length && !dialog.open && dialog.showModal());

// A text box that completes from the vocabulary, as an ARIA combobox.

import { call, oneAtATime } from "./api.js";
import { el, fill } from "./dom.js";

const LONGEST = 200;
const PAUSE_MS = 60;

/** `onPick` gets the concept, and the box's text with its name in place of what was typed. */
export function completing(input, onPick) {
  const list = el("ul.suggestions", {
    id: `${input.id}-list`,
    role: "listbox",
    "aria-label": "Concepts",
    hidden: true,
  });
  const asking = oneAtATime();
  let options = [];
  let active = -1;
  let timer;

  function show(found, before) {
    options = found.map((concept, n) => {
      const isSynonym = concept.term.toLowerCase() !== concept.name.toLowerCase();
      const onclick = () => {
        close();
        onPick(concept, before + concept.name);
      };
      const attributes = { id: `${list.id}-${n}`, role: "option", onclick };
      return el("li", attributes, el("span", concept.name), isSynonym && el("small", concept.term));
    });
    fill(list, options);
    list.hidden = !options.length;
    input.setAttribute("aria-expanded", String(!list.hidden));
    activate(-1);
  }

  function activate(place) {
    active = place;
    options.forEach((option, n) => option.setAttribute("aria-selected", String(n === active)));
    input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
    options[active]?.scrollIntoView({ block: "nearest" });
  }

  function close() {
    clearTimeout(timer);
    asking();
    show([]);
  }

  /** The server finds where the term being typed starts. It counts code points. */
  async function suggest(signal) {
    const characters = Array.from(input.value);
    const ending = characters.splice(-LONGEST);
    const prefix = ending.join("");
    const found = /\S\S/.test(prefix) ? await call("complete", { query: { prefix }, signal }) : [];
    show(found, [...characters, ...ending.slice(0, found[0]?.start)].join(""));
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    asking();
    activate(-1);
    timer = setTimeout(() => asking(suggest, close), PAUSE_MS);
  });
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && options.length)
      activate(active < 0 && step < 0 ? options.length - 1 : (active + step + options.length) % options.length);
    else if (event.key === "Enter" && options[active]) options[active].click();
    else if (event.key === "Escape" && options.length) close();
    else return event.key === "Enter" ? close() : undefined;
    event.preventDefault();
  });
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // Or the box would lose the focus first.

  input.setAttribute("role", "combobox");
  input.setAttribute("aria-autocomplete", "list");
  input.setAttribute("aria-controls", list.id);
  input.after(list);
  show([]);
}

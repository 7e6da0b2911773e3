// Two boxes for the ends of a range of whole numbers.

import { change, current } from "./address.js";
import { el, fill } from "./dom.js";

/** `labels` names each box by its parameter. The range applies on Enter, or when the reader leaves both boxes. */
export function rangeBoxes(labels, digits) {
  const names = Object.keys(labels);
  const boxes = names.map((name) => el("input", { inputmode: "numeric", "aria-label": labels[name] }));
  const complaint = el("p.complaint", { role: "alert" });
  const inAddress = () => names.map((name) => current().get(name) ?? "");
  let shown;

  function fault([low, high]) {
    if (![low, high].every((text) => RegExp(`^\\d{0,${digits}}$`).test(text)))
      return `Type a whole number of up to ${digits} digits.`;
    return low && high && Number(low) > Number(high) && `${low} is more than ${high}. Put the smaller number first.`;
  }

  function apply() {
    const typed = boxes.map((box) => box.value.trim());
    fill(complaint, fault(typed));
    if (!fault(typed) && String(typed) !== String(inAddress())) change({ [names[0]]: typed[0], [names[1]]: typed[1] });
  }

  const form = el(
    "div",
    {
      onkeydown: ({ key }) => key === "Enter" && apply(),
      // Going to another window is no sign that the typing is finished.
      onfocusout: ({ relatedTarget }) => !boxes.includes(relatedTarget) && document.hasFocus() && apply(),
    },
    el("div.range", boxes[0], el("span.hint", "to"), boxes[1]),
    complaint,
  );

  /** What is being typed stays until the address gives another range. */
  function show() {
    if (shown === String(inAddress())) return;
    shown = String(inAddress());
    inAddress().forEach((value, n) => (boxes[n].value = value));
    fill(complaint);
  }

  const suggest = (...ends) => boxes.forEach((box, n) => (box.placeholder = ends[n] ?? ""));
  return { form, show, suggest };
}

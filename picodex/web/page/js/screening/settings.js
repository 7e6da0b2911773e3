// A review's inclusion criteria, and the dialog that changes them and its other settings.

import { closeButton, el, fill } from "../dom.js";

const USUAL_REASONS = ["population", "intervention", "comparator", "outcome", "design"].map((part) => `Wrong ${part}`);

const dialogs = new WeakMap(); // What was typed and not saved is still there when a dialog opens again.

export const reasonsOf = ({ reasons }) => (reasons.length ? reasons : USUAL_REASONS);

function settingsDialog(review) {
  const { settings } = review.status;
  const criteria = el("textarea", { rows: 9, autofocus: true }, settings.criteria);
  const reasons = el("textarea", { rows: 6 }, reasonsOf(settings).join("\n"));
  const divided = el("input", { type: "checkbox", checked: settings.divided });
  const complaint = el("p.complaint", { role: "alert" });

  async function save(event) {
    event.preventDefault();
    // Only what was changed is sent, so that what another reviewer has changed meanwhile stays.
    const edited = (box) => (box.value === box.defaultValue ? undefined : box.value);
    try {
      await review.post("settings", {
        criteria: edited(criteria),
        reasons: edited(reasons)?.split("\n"),
        divided: divided.checked === divided.defaultChecked ? undefined : divided.checked,
      });
      dialogs.delete(review);
      dialog.close();
      review.refresh();
    } catch (error) {
      fill(complaint, error.message);
    }
  }

  const form = el(
    "form.stacked",
    { onsubmit: save, oninput: () => dialogs.set(review, dialog) },
    el("label", "Inclusion criteria", criteria),
    el("label", "Reasons for excluding ", el("span.hint", "one to a line"), reasons),
    el("label.choice", divided, el("span", "Named reviewers share out the records, and do not each read them all")),
    complaint,
    el("div.actions", el("button.primary", "Save")),
  );
  const dialog = el("dialog.panel", { "aria-labelledby": "settings-title", onclose: () => dialog.remove() });
  const header = el("header", el("h2", { id: "settings-title" }, "Criteria and reasons"), closeButton(dialog));
  dialog.append(el("div.body", header, form));
  return dialog;
}

function edit(review) {
  document.body.appendChild(dialogs.get(review) ?? settingsDialog(review)).showModal();
}

export function criteriaPanel(review, signal) {
  const text = el("p");
  const show = (criteria) => fill(text, criteria || el("span.hint", "None have been written down yet."));
  review.watch(({ settings }) => settings.criteria, show, signal);
  return el(
    "details.criteria",
    { open: matchMedia("(min-width: 56rem)").matches },
    el("summary", "Inclusion criteria"),
    text,
    !review.isReadOnly &&
      el("button.link", { "aria-haspopup": "dialog", onclick: () => edit(review) }, "Edit criteria and reasons"),
  );
}

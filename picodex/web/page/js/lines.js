// A strategy's result: the hits for each line, with its warnings and the seeds that it lost.

import { el, sign, unseen } from "./dom.js";
import { goTo } from "./editor.js";
import { exportMenu } from "./exporting.js";
import { recordLink } from "./hit.js";
import { reviewOfStrategy } from "./screening/starting.js";
import { PLATFORMS, translateMenu } from "./translating.js";
import { capital, counted, number } from "./wording.js";

const remark = (kind, symbol, name, ...content) =>
  el(`li.${kind}`, sign(symbol), el("span", unseen(`${name}: `), content));

const editButton = (place) =>
  place && el("button.link.edit", { onclick: () => goTo(place), "aria-label": `Edit line ${place.line}` }, "Edit");

const warning = ({ message, place }) => remark("warning", "!", "Warning", capital(message), " ", editButton(place));

function lostSeed(seed, { remedy, term, message, beside }) {
  const where = beside && [" Put it in one bracket with ", el("code", beside)];
  const advice =
    remedy === "add" ? ["Adding ", el("code", term), " with OR would let it through.", where] : `${capital(message)}.`;
  return remark("lost", "✕", "Seed", el("b", "Loses "), recordLink(seed.id, seed.title || seed.id), el("br"), advice);
}

function seedSummary({ found, seeds, absent }) {
  const isWhole = found === seeds.length;
  return [
    seeds.length > 0 &&
      remark(
        isWhole ? "found" : "lost",
        isWhole ? "✓" : "✕",
        "Seeds",
        el("b", `It finds ${number(found)} of ${counted(seeds.length, "seed")}.`),
      ),
    seeds
      .filter((seed) => !seed.found && !seed.losses.length)
      .map((seed) => remark("lost", "✕", "Seed", "It misses ", recordLink(seed.id, seed.title || seed.id))),
    absent.length > 0 &&
      remark(
        "warning",
        "!",
        "Warning",
        `The index does not hold these seeds, so no strategy can find them here: ${absent.join(", ")}.`,
      ),
  ];
}

/** The result in a sentence or two, for screen readers. */
export const announcement = ({ count, findings, recall }) => [
  `The strategy finds ${counted(count, "record")}, with ${counted(findings.length, "warning")}.`,
  recall && ` Of ${counted(recall.seeds.length + recall.absent.length, "seed")}, it finds ${number(recall.found)}.`,
];

/** `notes` are those of a draft. */
export function linesOf({ syntax, lines, count, findings, recall }, request, notes) {
  const most = Math.max(1, ...lines.map((line) => line.count));
  const numbers = new Set(lines.map((line) => line.number));
  const losses = (recall?.seeds ?? []).flatMap((seed) => seed.losses.map((loss) => ({ seed, loss })));
  const row = (line) => {
    const remarks = [
      ...losses.filter(({ loss }) => loss.line === line.number).map(({ seed, loss }) => lostSeed(seed, loss)),
      ...findings.filter((finding) => finding.place?.line === line.number).map(warning),
    ];
    // Counts span orders of magnitude, so the bar is on a square-root scale.
    const bar = el("span.bar", { "--share": Math.sqrt(line.count / most) });
    const gained = line.gained ? el("small", `${number(line.gained)} predicted`) : null;
    return el(
      "tr",
      el("th", { scope: "row" }, line.number),
      el("td", el("code", line.text), remarks.length > 0 && el("ul.remarks", remarks)),
      el("td.hits-of-line", el("span", number(line.count)), bar, gained),
    );
  };
  const translation = el("section.translation", { "aria-label": "Translation", "aria-live": "polite" });
  const general = findings.filter((finding) => !numbers.has(finding.place?.line));
  return [
    el(
      "div.summary",
      el(
        "h2",
        counted(count, "record"),
        " ",
        el("small", `Read as ${PLATFORMS[syntax]}, ${counted(findings.length, "warning")}`),
      ),
      el(
        "div.actions",
        translateMenu({ text: request.text, syntax }, translation),
        count > 0 && exportMenu(count, "strategy", (format) => ["strategy/export", { body: { ...request, format } }]),
        count > 0 && reviewOfStrategy({ ...request, syntax }),
      ),
    ),
    translation,
    el(
      "ul.remarks",
      recall && seedSummary(recall),
      [...notes.map((message) => ({ message })), ...general].map(warning),
    ),
    el(
      "table.lines",
      el(
        "thead",
        el(
          "tr",
          ["Line", "Search", "Hits"].map((name) => el("th", { scope: "col" }, name)),
        ),
      ),
      el("tbody", lines.map(row)),
    ),
  ];
}

// One result, with enough of its evidence to judge it unopened.

import { linking } from "./address.js";
import { between, el, sign, unseen } from "./dom.js";
import { MarkedText, letter } from "./marking.js";
import { MATCHES, SENTENCE_CLASSES, capital, label, number, quoted } from "./wording.js";

const MOST_SENTENCES = 3;
const LONG_SENTENCE = 300;
// In the order wanted, each with the keywords that show it.
const SENTENCES_WANTED = {
  patient: "sample_size",
  intervention: "intervention",
  result: "outcome",
  study_design: "study_design",
  research_goal: "outcome",
};
const STRONG_DESIGNS = ["systematic-review", "randomised-trial"];

export function facts(record) {
  const { design, sample_size: size } = record.annotation?.traits ?? record;
  const [first, ...others] = record.authors ?? [];
  const source = [
    first && `${first.split(",")[0]}${others.length ? " et al." : ""}`,
    record.journal_abbreviation || record.journal || record.book_title,
    record.year && String(record.year),
    record.id === record.pmid ? `PMID ${record.id}` : record.id.replace(/^\d+$/, "ID $&"),
  ];
  return [
    record.retracted && el("span.tag.retracted", sign("⚠"), "Retracted"),
    record.kind === "registration" && el("span.tag", "Registration"),
    design
      ? el(`span.tag.${STRONG_DESIGNS.includes(design) ? "strong" : ""}`, label(design))
      : el("span.tag.unknown", "Design unknown"),
    size > 0 && el("span.tag", { title: "Sample size" }, `n = ${number(size)}`),
    el("span.source", source.filter(Boolean).join(" · ")),
  ];
}

/** A sentence shows its class well if it is short, and has the question's terms, the class's keywords and figures. */
function worth(text, sentence, name) {
  const { start, end } = sentence;
  const kinds = (spans) =>
    new Set(spans.filter((span) => start <= span.start && span.start < end).map((span) => span.label));
  const keywords = kinds(text.keywords);
  const hasFigures = /\d/.test(text.characters.slice(start, end).join(""));
  return (
    kinds(text.terms).size + 2 * keywords.has(SENTENCES_WANTED[name]) + hasFigures / 2 - (end - start) / LONG_SENTENCE
  );
}

/** The best sentence of each class that those already chosen do not show, and last the main finding. */
function keySentences(text, finding) {
  const best = (sentences, name) => sentences.reduce((a, b) => (worth(text, b, name) > worth(text, a, name) ? b : a));
  const sentences = text.sentences.filter(({ start, end }) => !finding || end <= finding.start || finding.end <= start);
  const room = finding ? MOST_SENTENCES - 1 : MOST_SENTENCES;
  const chosen = [];
  for (const name of Object.keys(SENTENCES_WANTED)) {
    const having = sentences.filter((sentence) => sentence.labels.includes(name));
    const isShown = having.some((sentence) => chosen.includes(sentence));
    if (having.length && !isShown && chosen.length < room) chosen.push(best(having, name));
  }
  if (!chosen.length && !finding && sentences.length) chosen.push(best(sentences));
  return [...chosen.sort((a, b) => a.start - b.start), ...(finding ? [text.labelled(finding, "finding")] : [])];
}

export function sentenceRow(text, sentence) {
  const classes = Object.keys(SENTENCE_CLASSES).filter((name) => sentence.labels.includes(name));
  const names = classes.map((name) => el("span", SENTENCE_CLASSES[name]));
  return el(
    "div.sentence",
    el(
      "div.classes",
      between(names, () => " "),
    ),
    el("p", text.part(sentence)),
  );
}

const steps = (links) => links.map((link) => link.name).join(" › ");

/** The surest and commonest basis is only a tick, so that the others stand out. */
function reason({ slot, term, basis, path, words, demotes }) {
  const named = path.length ? steps(path.length > 2 ? [path[0], path.at(-1)] : path) : quoted(term);
  const how =
    basis === "concept in this role" && !demotes ? [sign("✓"), unseen(basis)] : basis.replace(/^concept /, "");
  const otherWords = basis === "probably in other words" && `: ${words.map(quoted).join(", ")}`;
  const title = `${steps(path) || quoted(term)}: ${basis}`;
  const said = el("span", { title }, named, " ", el("small", how, otherWords, demotes && ", which ranks it down"));
  return el(`li.${basis === "not found" ? "missing" : ""}`, letter(slot), said);
}

export const reasonList = (reasons) => el("ul.reasons", { "aria-label": "Why it matched" }, reasons.map(reason));

export const recordLink = (id, ...content) => linking(el("a", content), { record: id });

/** What was compared with what, as in "atenolol (n = 60) against placebo (n = 58)". */
export function arms({ annotation }, text) {
  const named = (role) =>
    annotation.arms
      .filter((arm) => arm.role === role)
      .map((arm) => [el("b", text.plain(arm)), arm.size && ` (n = ${number(arm.size)})`]);
  const sides = ["intervention", "comparator"].map(named).filter((side) => side.length);
  const listed = (side) => side.map((arm, n) => [n > 0 && ", ", arm]);
  const said = sides.map((side, n) => [n > 0 && " against ", listed(side)]);
  return sides.length > 0 && el("div.sentence.arms", el("div.classes", "Arms"), el("p", said));
}

function studyNote({ study, reports = [] }, firstReport) {
  if (reports.length < 2) return null;
  const said = firstReport ? `Same study as no. ${firstReport}` : `One of ${reports.length} reports of a study`;
  return el("span.tag.study", { title: `Study ${study}. Open the record to see all its reports.` }, said);
}

/** `firstReport` is the number of an earlier hit that reports the same study. */
export function hitCard(hit, firstReport) {
  const text = new MarkedText(hit, hit.explanation);
  const sentences = keySentences(text, hit.annotation.facts.finding).map((sentence) => sentenceRow(text, sentence));
  const match = MATCHES[hit.match];
  return el(
    `li.hit.${hit.match}.${firstReport ? "same-study" : ""}`,
    el("h3", recordLink(hit.id, text.title())),
    el("p.facts", studyNote(hit, firstReport), facts(hit)),
    el("div.sentences", arms(hit, text), sentences),
    !sentences.length && el("p.hint", "No abstract."),
    el(
      "div.why",
      el("span.match", { title: match.meaning }, sign(match.sign), `${capital(hit.match)} match`),
      reasonList(hit.explanation),
    ),
  );
}

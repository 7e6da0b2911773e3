// One record in a side sheet: its whole text with the model's reading of it, and the trials most like it.

import { closeRecord, current } from "./address.js";
import { call, oneAtATime } from "./api.js";
import { between, byId, closeButton, closeOnBackdrop, el, fill } from "./dom.js";
import { arms, facts, recordLink, sentenceRow } from "./hit.js";
import { MarkedText, legend, letter } from "./marking.js";
import { failure, skeleton } from "./states.js";
import { capital, label } from "./wording.js";

const SIMILAR = 6;

const dialog = byId("record");
const loading = oneAtATime();
let shown = null;

closeOnBackdrop(dialog);
dialog.addEventListener("close", () => !dialog.open && current().has("record") && closeRecord());

export function links(record) {
  const link = (text, href) => el("a", { href, target: "_blank", rel: "noreferrer" }, text);
  return [
    record.pmid && link("PubMed", `https://pubmed.ncbi.nlm.nih.gov/${encodeURIComponent(record.pmid)}/`),
    record.doi &&
      link(`doi:${record.doi}`, `https://doi.org/${record.doi.split("/").map(encodeURIComponent).join("/")}`),
    /^https?:\/\//i.test(record.url ?? "") && link("Source", record.url),
    ...(record.registry_ids ?? []),
  ];
}

/** Text that the annotator did not divide into sentences, such as the end of a long paper, is shown as it is. */
export function abstract(text) {
  const labels = text.labels.map((found) => ({ ...found, row: el("h4", capital(found.name.toLowerCase())) }));
  const sentences = text.sentences.map((sentence, n, all) => {
    // A run of one class is labelled once, so a sentence with no class must say that it ends the run.
    const goesOn = String(sentence.labels) === String(all[n - 1]?.labels ?? []);
    const labels = goesOn ? [] : sentence.labels.length ? sentence.labels : ["other"];
    return { ...sentence, row: sentenceRow(text, { ...sentence, labels }) };
  });
  const rest = { start: sentences.at(-1)?.end ?? text.titleEnd, end: text.characters.length, labels: [] };
  const hasRest = text.characters.slice(rest.start).join("").trim();
  const rows = [...labels.filter((found) => found.name), ...sentences]
    .sort((a, b) => a.start - b.start)
    .map((part) => part.row);
  return rows.length || hasRest
    ? el("div.sentences", rows, hasRest && sentenceRow(text, rest))
    : el("p.hint", "No abstract.");
}

function table(rows) {
  const filled = rows.filter(([, value]) => value?.length);
  return el(
    "dl.fields",
    filled.map(([name, value]) => [el("dt", name), el("dd", value)]),
  );
}

function reading({ concepts, traits, trial_probability: chance }) {
  const concept = ({ name, score }) =>
    el("span.concept", name, " ", el("small", { title: "The model’s confidence" }, score.toFixed(2)));
  const years = (word, age) => age != null && `${word} ${Number(age.toFixed(1))}`;
  const ages = [years("from", traits.min_age), years("to", traits.max_age)].filter(Boolean).join(" ");
  return table([
    ...Object.entries(concepts).map(([facet, found]) => [
      [letter(facet), el("span", { "aria-hidden": "true" }, label(facet))],
      found.map(concept),
    ]),
    ["Age", ages && `${capital(ages)} years`],
    ["Sex", traits.sex && label(traits.sex)],
    ["Randomised trial", `Probability ${chance.toFixed(2)}`],
  ]);
}

function provenance(record) {
  const place = [record.volume, record.issue && `(${record.issue})`, record.pages && `:${record.pages}`].join("");
  return table([
    ["Authors", record.authors?.join("; ")],
    [
      "Published",
      [record.journal ?? record.book_title, record.date_text ?? record.year, place].filter(Boolean).join(", "),
    ],
    ["Links", between(links(record), () => " · ")],
    ["Types", record.publication_types?.join("; ")],
    ["NLM’s headings", record.headings?.map((heading) => heading.name + (heading.major ? "*" : "")).join("; ")],
    ["Keywords", record.keywords?.join("; ")],
    ["Indexed from", record.sources.join("; ")],
  ]);
}

function otherReports({ name, records }, id) {
  const others = records.filter((report) => report.id !== id);
  const item = (report) => el("li", recordLink(report.id, report.title || report.id), el("p.source", report.citation));
  return others.length > 0 && [el("h3", `Other reports of the study ${name}`), el("ul.similar", others.map(item))];
}

function show(...content) {
  const body = el("div.body", { tabindex: -1 }, closeButton(dialog), content);
  fill(dialog, body);
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  body.focus({ preventScroll: true }); // Not a button, so that Space scrolls the text.
}

async function load(id, signal) {
  const record = await call("record", { query: { id }, signal });
  const text = new MarkedText(record);
  const similar = el("div", skeleton(1));
  const reports = el("div");
  show(
    el("h2", { id: "record-title" }, text.title({ keywords: text.keywords })),
    el("p.facts", facts(record)),
    el("div.sentences", arms(record, text)),
    legend(false),
    abstract(text),
    el("h3", "Read by the model"),
    reading(record.annotation),
    el("h3", "The record"),
    provenance(record),
    reports,
    el("h3", "Similar trials"),
    similar,
  );
  if (record.study)
    call("studies", { query: { id: record.id }, signal }).then(
      ([study]) => fill(reports, otherReports(study, record.id)),
      (error) => fill(reports, el("p.complaint", error.message)),
    );
  const item = (hit) => el("li", recordLink(hit.id, hit.title || hit.id), el("p.facts", facts(hit)));
  await call("similar", { query: { id: record.id, limit: SIMILAR }, signal }).then(
    ({ hits }) =>
      fill(similar, hits.length ? el("ul.similar", hits.map(item)) : el("p.hint", "No other record is like this one.")),
    (error) => fill(similar, el("p.complaint", error.message)),
  );
}

function open(id) {
  show(skeleton(2));
  loading(
    (signal) => load(id, signal),
    (error) => show(failure(error, "The record did not load", () => open(id))),
  );
}

export function showRecord() {
  const id = current().get("record");
  if (id === shown) return;
  shown = id;
  if (id) return open(id);
  loading();
  dialog.close();
}

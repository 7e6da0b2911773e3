// What a review publishes: the flow diagram, the table of included studies, and the report of its methods.

import { oneAtATime } from "../api.js";
import { el, fill } from "../dom.js";
import { save } from "../exporting.js";
import { recordLink } from "../hit.js";
import { failure, skeleton } from "../states.js";
import { counted, number } from "../wording.js";
import { flagged } from "./progress.js";

const json = async (blob) => JSON.parse(await (await blob).text());

/** `formats` are named by their extensions. The report has only one, and takes no parameter. */
function downloads(review, part, formats) {
  const complaint = el("span.complaint", { role: "alert" });
  const download = ([format, name]) => {
    async function onclick({ detail }) {
      if (detail > 1) return;
      fill(complaint);
      try {
        save(await review.output(part, part === "report" ? {} : { format }), `${review.name}-${part}.${format}`);
      } catch (error) {
        fill(complaint, error.message);
      }
    }
    return el("button.small", { onclick }, name);
  };
  return el("div.actions", complaint, Object.entries(formats).map(download));
}

async function diagram(review, signal) {
  const [picture, flow] = await Promise.all([
    review.output("flow", { format: "svg" }, signal),
    json(review.output("flow", {}, signal)),
  ]);
  const steps = ["identified", "screened", "sought", "assessed"].map((step) => `${number(flow[step])} ${step}`);
  const alt = `Records: ${steps.join(", ")}. ${counted(flow.total_studies, "study", "studies")} included.`;
  const src = URL.createObjectURL(picture);
  signal.addEventListener("abort", () => URL.revokeObjectURL(src));
  return el(
    "div.scrolling.flow",
    { tabindex: 0, role: "group", "aria-label": "Flow diagram" },
    el("img", { src, alt }),
  );
}

async function studiesTable(review, signal) {
  const { notice, stage, columns, studies } = await json(review.output("table", {}, signal));
  if (!studies.length) return el("p.hint", "No record has been included yet.");
  const filled = columns.filter((column) => studies.some((study) => study.values[column]));
  const report = ({ id, citation, retracted }) =>
    el("li", recordLink(id, citation), " ", retracted && el("span.tag.retracted", "Retracted"));
  const cell = (value) => el("td", value?.text, value?.source && el("q", value.source));
  const row = ({ reports, values }) =>
    el(
      "tr",
      el("th", { scope: "row" }, el("ul", reports.map(report))),
      filled.map((column) => cell(values[column])),
    );
  const heads = ["Study", ...filled].map((name) => el("th", { scope: "col" }, name));
  return [
    el(
      "p.notice",
      notice,
      stage === "abstract" && " No full text has been decided, so these were included on their abstracts.",
    ),
    el("label.choice", el("input", { type: "checkbox", name: "sources" }), el("span", "Show each value’s sentence")),
    el(
      "div.scrolling",
      { tabindex: 0, role: "group", "aria-label": "Included studies" },
      el("table.studies", el("thead", el("tr", heads)), el("tbody", studies.map(row))),
    ),
  ];
}

/** A part of the report that `draw` makes, and makes again when a decision has changed. */
function drawn(review, signal, draw, complaint) {
  const place = el("div.output", skeleton(1));
  const loading = oneAtATime();
  const load = () =>
    loading(
      async (loadSignal) => fill(place, await draw(review, loadSignal)),
      (error) => fill(place, failure(error, complaint, load)),
    );
  review.watch(({ abstract, full_text, settings }) => [abstract, full_text, settings], load, signal);
  signal.addEventListener("abort", () => loading());
  return place;
}

export function report(review, signal) {
  const heading = (title, part, formats) => el("div.summary", el("h2", title), downloads(review, part, formats));
  return el(
    "section.part.report",
    flagged(review.status),
    heading("PRISMA 2020 flow diagram", "flow", { svg: "Save as SVG", csv: "Save the counts as CSV" }),
    drawn(review, signal, diagram, "The diagram did not load"),
    heading("Included studies", "table", { csv: "Save the table as CSV", md: "Save as Markdown" }),
    drawn(review, signal, studiesTable, "The table did not load"),
    heading("Methods", "report", { md: "Save the methods as Markdown" }),
    el("p.hint", "It reports the search, how the records were screened, and the rule for stopping."),
  );
}

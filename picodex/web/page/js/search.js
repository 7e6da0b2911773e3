// The search tool: one request for each state of the address, shown by the parts around it.

import { asked, change, current, hasQuestion, linking } from "./address.js";
import { call, oneAtATime } from "./api.js";
import { showChosen } from "./chosen.js";
import { between, byId, el, fill } from "./dom.js";
import { exportMenu } from "./exporting.js";
import { showFacets } from "./facets.js";
import { pageQuery, showListing } from "./listing.js";
import { forgetMap, showMap } from "./map.js";
import { setUpQuestion, showQuestion } from "./question.js";
import { reviewOfSearch } from "./screening/starting.js";
import { failure, skeleton, whileBusy } from "./states.js";
import { showUnderstanding } from "./understanding.js";
import { MATCHES, counted, number } from "./wording.js";

const SORTS = { "": "Best match", date: "Newest", design: "Strongest design" };
const VIEWS = { "": "List", map: "Evidence map" };

const searching = oneAtATime();
const isNarrow = matchMedia("(max-width: 56rem)");
let shown; // The query whose results are on the page, or on their way.
let wasSubmitted = false;

function showOnly(id) {
  for (const part of ["welcome", "failure", "findings"]) byId(part).hidden = part !== id;
  byId("search").dataset.showing = id;
}

function showSummary({ total, full, notes, hits }) {
  const share = (count, kind) => count > 0 && el("span", { title: MATCHES[kind].meaning }, `${number(count)} ${kind}`);
  fill(
    byId("tally"),
    counted(total, "match", "matches"),
    " ",
    el(
      "small",
      between([share(full, "full"), share(total - full, "possible")], () => ", "),
    ),
  );
  const option = ([value, name]) => el("option", { value, selected: value === (current().get("sort") ?? "") }, name);
  const onchange = ({ target }) => change({ sort: target.value, near: null });
  fill(
    byId("actions"),
    total > 0 && [
      el("select", { "aria-label": "Order", "data-key": "sort", onchange }, Object.entries(SORTS).map(option)),
      exportMenu(total, "search", (format) => ["export", { query: asked({ format }) }]),
      reviewOfSearch(asked),
    ],
  );
  fill(
    byId("notes"),
    hits.length > 0 &&
      notes.length > 0 &&
      el(
        "ul.notice",
        notes.map((note) => el("li", note)),
      ),
  );
}

async function search(signal) {
  const findings = byId("findings");
  if (findings.hidden) {
    for (const part of ["actions", "chosen", "notes", "facets"]) fill(byId(part));
    fill(byId("tally"), "Searching…");
    fill(byId("listing"), skeleton());
  }
  showOnly("findings");
  const results = await whileBusy(findings, call("search", { query: pageQuery(), signal }));
  showUnderstanding(results);
  showSummary(results);
  showChosen(results.facets);
  showFacets(results);
  showListing(results);
  // On a phone the results start below the screen's edge; and a control that was used may be gone.
  if (wasSubmitted && isNarrow.matches) byId("understanding").scrollIntoView();
  else if (byId("tally").getBoundingClientRect().top < 0 && !isNarrow.matches) byId("results").scrollIntoView();
  if (!document.activeElement.offsetParent || (wasSubmitted && isNarrow.matches))
    byId("tally").focus({ preventScroll: true });
  wasSubmitted = false;
}

function showFailure(error) {
  shown = undefined;
  showUnderstanding(null);
  showOnly("failure");
  const restart = error.status === 400 && el("p.after", el("a", { href: "?" }, "Start a new search"));
  fill(byId("failure"), failure(error, "The search did not run", showSearch), restart);
}

export function showSearch() {
  showQuestion();
  if (!hasQuestion()) {
    shown = undefined;
    searching();
    showUnderstanding(null);
    return showOnly("welcome");
  }
  const view = current().get("view") === "map" ? "map" : "";
  const tab = ([value, name]) =>
    linking(el("a", { "aria-current": value === view && "page", "data-key": name }, name), { view: value });
  fill(byId("views"), Object.entries(VIEWS).map(tab));
  byId("listing").hidden = view === "map";
  byId("map").hidden = view !== "map";
  if (view === "map") showMap();
  if (shown === String(pageQuery())) return;
  shown = String(pageQuery());
  searching(search, showFailure);
}

export function setUpSearch() {
  setUpQuestion(() => {
    shown = undefined; // The same search again shows what has been indexed since.
    wasSubmitted = true;
    forgetMap();
  });
  byId("skip").addEventListener("click", () => byId("tally").focus());
  const fit = () => (byId("refine").open = !isNarrow.matches);
  isNarrow.addEventListener("change", fit);
  fit();
}

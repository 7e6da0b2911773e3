// The search tool: one request for each state of the address, shown by the parts around it.

import { CORRECTIONS, asked, change, cleared, current, hasQuestion, linking } from "./address.js";
import { call, oneAtATime } from "./api.js";
import { showChosen } from "./chosen.js";
import { checkIndex, onIndexChange } from "./coverage.js";
import { between, byId, el, fill } from "./dom.js";
import { exportLabel, exportMenu } from "./exporting.js";
import { setUpFacets, showChoices, showCounts } from "./facets.js";
import { firstPage, forgetListing, isListLong, listQuery, showListing, updateListing } from "./listing.js";
import { forgetMap, showMap } from "./map.js";
import { offerWordings } from "./other-wordings.js";
import { setUpQuestion, showQuestion } from "./question.js";
import { reviewOfSearch } from "./screening/starting.js";
import { failure, skeleton, whileBusy } from "./states.js";
import { showUnderstanding } from "./understanding.js";
import { MATCHES, counted, number } from "./wording.js";

const VIEWS = { "": "List", map: "Evidence map" };

const searching = oneAtATime();
const isNarrow = matchMedia("(max-width: 56rem)");
const exporter = exportMenu(0, "search", (format) => ["export", { query: asked({ format }) }]);
let shown; // The query whose results are on the page, or on their way.
let shownTotal;
let wasSubmitted = false;

function showOnly(state) {
  byId("welcome").hidden = state !== "welcome";
  byId("findings").hidden = state === "welcome";
  byId("failure").hidden = state !== "failure";
  byId("found").hidden = state === "failure";
}

function showSummary({ total, full, likely, notes }) {
  shownTotal = total;
  const shares = Object.entries({ full, possible: total - full - likely, likely }).map(
    ([kind, count]) => count > 0 && el("span", { title: MATCHES[kind].meaning }, `${number(count)} ${kind}`),
  );
  const breakdown = between(shares, () => ", ");
  fill(byId("tally"), counted(total, "match", "matches"), " ", el("small", breakdown));
  byId("actions").hidden = !total;
  exporter.querySelector("summary").textContent = exportLabel(total);
  const items = notes.map((note) => el("li", note));
  fill(byId("notes"), items.length > 0 && el("ul.notice", items));
}

/** All that counts the result, or says how it was found. */
function showAccount(results) {
  showUnderstanding(results);
  showSummary(results);
  showChosen(results.facets);
  showCounts(results);
  offerWordings();
}

/** For any later answer that has a total. If that is not the one on show, the index has changed. */
function compareTotal({ total }) {
  if (shownTotal === undefined || total === shownTotal) return;
  checkIndex();
  refresh();
}

async function search(signal) {
  shownTotal = undefined;
  if (byId("findings").hidden || byId("found").hidden) {
    for (const part of ["chosen", "notes"]) fill(byId(part));
    showCounts(null);
    fill(byId("tally"), "Searching…");
    fill(byId("listing"), skeleton());
    byId("actions").hidden = true;
  }
  showOnly("findings");
  const results = await whileBusy(byId("findings"), call("search", { query: firstPage(), signal }));
  showAccount(results);
  // On a phone the results start below the screen's edge; and a control that was used may be gone.
  const startsBelow = wasSubmitted && isNarrow.matches;
  const startsAbove = byId("tally").getBoundingClientRect().top < 0 && !isNarrow.matches;
  if (startsBelow) byId("understanding").scrollIntoView();
  else if (startsAbove && !byId("facets").querySelector("input[inputmode]:focus")) byId("results").scrollIntoView();
  showListing(results, compareTotal);
  if (!document.activeElement.offsetParent || startsBelow) byId("tally").focus({ preventScroll: true });
  wasSubmitted = false;
}

/** Brings every count up to date. A long list is left as it is, since the reader is working through it. */
function refresh() {
  shownTotal = undefined;
  if (byId("search").hidden || !isListLong()) {
    shown = undefined;
    forgetMap();
    return byId("search").hidden || showSearch();
  }
  searching(async (signal) => {
    const results = await call("search", { query: asked({ limit: 1, partial: false }), signal });
    showAccount(results);
    updateListing(results);
    forgetMap();
    if (!byId("map").hidden) showMap(compareTotal);
  }, showFailure);
}

/** The side panel and the chosen filters stay, as they may be what has to be mended. */
function showFailure(error) {
  shown = undefined;
  forgetListing();
  showUnderstanding(null);
  showChosen(null);
  showCounts(null);
  showOnly("failure");
  byId("actions").hidden = true;
  fill(byId("tally"), "No result");
  const isCorrected = CORRECTIONS.some((name) => current().has(name));
  const ways = [
    isCorrected && linking(el("a", "Undo my corrections"), cleared(CORRECTIONS)),
    el("a", { href: "?" }, "Start a new search"),
  ];
  fill(
    byId("failure"),
    failure(error, "The search did not run", showSearch),
    error.status === 400 && el("p.more", ways),
  );
}

export function showSearch() {
  showQuestion();
  showChoices();
  byId("sort").value = current().get("sort") ?? "";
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
  if (view === "map") showMap(compareTotal);
  if (shown === String(listQuery())) return;
  shown = String(listQuery());
  forgetListing();
  searching(search, showFailure);
}

export function setUpSearch() {
  setUpQuestion(() => {
    shown = undefined; // The same search again shows what has been indexed since.
    wasSubmitted = true;
    forgetMap();
    checkIndex();
  });
  setUpFacets();
  onIndexChange(refresh);
  byId("actions").append(exporter, reviewOfSearch(asked));
  exporter.addEventListener("toggle", () => exporter.open && checkIndex());
  byId("sort").addEventListener("change", ({ target }) => change({ sort: target.value, near: null }));
  byId("skip").addEventListener("click", () => byId("tally").focus());
  const fit = () => (byId("refine").open = !isNarrow.matches);
  isNarrow.addEventListener("change", fit);
  fit();
}

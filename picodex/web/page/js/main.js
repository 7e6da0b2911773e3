// Starts the page, and shows what the address says.

import { WORDINGS, current, follow, linking } from "./address.js";
import { checkIndex } from "./coverage.js";
import { byId, el, fill } from "./dom.js";
import { showRecord } from "./record.js";
import { showReviews } from "./screening/reviews.js";
import { setUpSearch, showSearch } from "./search.js";
import { setUpStrategy, showStrategy } from "./strategy.js";

// `id` is the tool's element, and `subject` the parameters that name what it shows.
const TOOLS = [
  { name: "Search", view: null, id: "search", subject: WORDINGS, show: showSearch },
  { name: "Strategy", view: "strategy", id: "workbench", subject: [], show: showStrategy },
  { name: "Reviews", view: "reviews", id: "reviews", subject: ["review"], show: showReviews },
];

function show() {
  const shown = TOOLS.find(({ view }) => view === current().get("view")) ?? TOOLS[0];
  const link = ({ name, view }) =>
    linking(el("a", { "aria-current": name === shown.name && "page", "data-key": name }, name), { view });
  fill(byId("tools"), TOOLS.map(link));
  for (const { id } of TOOLS) byId(id).hidden = id !== shown.id;
  const subject = shown.subject.map((name) => current().get(name));
  document.title = [...subject, shown.view && shown.name, "picodex"].filter(Boolean).join(" · ");
  shown.show();
  showRecord();
}

setUpSearch();
setUpStrategy();
follow(show);
checkIndex();
addEventListener("focus", checkIndex); // A tab may stay open for days.

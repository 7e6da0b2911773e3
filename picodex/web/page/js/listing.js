// The list of results, and its further pages.

import { asked, changed, current, linking, remember, remembered } from "./address.js";
import { call, oneAtATime } from "./api.js";
import { byId, el, fill } from "./dom.js";
import { hitCard } from "./hit.js";
import { legend } from "./marking.js";
import { empty, failure } from "./states.js";
import { number } from "./wording.js";

// Explaining a hit costs more than finding it, so the first page is short and comes soon.
const FIRST_PAGE = 10;
const LATER_PAGES = 30;
const LONGEST_PAGE = 1000;
const FORGOTTEN_CURSOR = 410;

const paging = oneAtATime();
let listing = null;

/** Partial matches are listed only when asked for, so that the list is what is counted and exported. */
export const listQuery = () => asked({ explain: true, partial: current().has("near") });

/** How far this list had been read when it was last on show, before a reload or Back. */
function formerPlace() {
  const place = remembered().list;
  return place?.query === String(listQuery()) ? place : { length: 0 };
}

const withLimit = (query, length) => [...query, ["limit", Math.min(length, LONGEST_PAGE)]];

export const firstPage = () => withLimit(listQuery(), Math.max(FIRST_PAGE, formerPlace().length));

function nearMisses() {
  const canRank = !current().has("strict") && !current().has("sort");
  if (current().has("near")) return linking(el("a", "Hide near misses"), { near: null });
  return canRank && el("a", { href: changed({ near: "true" }) }, "Show near misses, which have only some of the terms");
}

class Listing {
  query = listQuery();
  list = el("ol.hits");
  foot = el("div.more");
  listed = new Set();
  firstReports = new Map(); // For each study, the number of its first report in the list.
  cursor = null;

  constructor(onPage) {
    this.onPage = onPage;
  }

  /** Adds the hits that are not yet listed, with each study's together. None is put above what has been read. */
  add({ hits, next, total }) {
    const fresh = hits.filter((hit) => !this.listed.has(hit.id));
    const cards = [...Map.groupBy(fresh, (hit) => hit.reports[0]).entries()].flatMap(([study, reports]) =>
      reports.map((hit) => {
        const card = hitCard(hit, this.firstReports.get(study));
        this.listed.add(hit.id);
        if (!this.firstReports.has(study)) this.firstReports.set(study, this.listed.size);
        return card;
      }),
    );
    this.list.append(...cards);
    this.cursor = next;
    this.showFoot(total, Boolean(next));
    return cards;
  }

  showFoot(total, hasMore) {
    const shown = this.listed.size;
    const place = current().has("near")
      ? `${number(shown)} shown`
      : `${number(shown)} of ${number(Math.max(shown, total))}`;
    const button = el("button", { "data-key": "more", onclick: () => this.showMore() }, "Show more");
    if (hasMore) fill(this.foot, button, el("span.hint", place));
    else fill(this.foot, el("span.hint", "That is every match."), nearMisses());
  }

  /** Without a cursor that the server knows, it starts from the top and passes over what is listed. */
  async nextPage(wanted, signal) {
    const length = this.cursor ? wanted - this.listed.size : wanted;
    const query = [...withLimit(this.query, length), ["facets", 0], ["cursor", this.cursor ?? ""]];
    try {
      return await call("search", { query, signal });
    } catch (error) {
      if (error.status !== FORGOTTEN_CURSOR) throw error;
      this.cursor = null;
      return this.nextPage(wanted, signal);
    }
  }

  lengthen(wanted, whenDone) {
    fill(this.foot, el("button", { "data-key": "more", "aria-disabled": "true" }, "Loading…"));
    const loading = async (signal) => {
      const cards = [];
      let page;
      do {
        page = await this.nextPage(wanted, signal);
        cards.push(...this.add(page));
      } while (this.cursor && this.listed.size < wanted);
      whenDone(cards);
      this.rememberPlace();
      this.onPage(page);
    };
    const retry = () => this.lengthen(wanted, whenDone);
    paging(loading, (error) => fill(this.foot, failure(error, "The next page did not load", retry)));
  }

  showMore() {
    this.lengthen(this.listed.size + LATER_PAGES, (cards) =>
      cards[0]?.querySelector("a").focus({ preventScroll: true }),
    );
  }

  rememberPlace() {
    if (!this.list.offsetParent || String(this.query) !== String(listQuery())) return;
    remember({ list: { query: String(this.query), length: this.listed.size, scrolled: scrollY } });
  }
}

export const isListLong = () => listing?.listed.size > FIRST_PAGE;

export function forgetListing() {
  paging();
  listing = null;
}

/** The index has changed, so there may be more to show than the last page said. */
export function updateListing({ total }) {
  if (listing) listing.showFoot(total, Boolean(listing.cursor) || total > listing.listed.size);
}

/** `onPage` gets each later page. */
export function showListing(results, onPage) {
  forgetListing();
  if (!results.hits.length) return fill(byId("listing"), empty("No record matches", el("p", nearMisses())));
  const { length, scrolled } = formerPlace();
  listing = new Listing(onPage);
  listing.add(results);
  const warning =
    current().has("near") &&
    el("p.notice", "Near misses are among these. They are not counted or exported. ", nearMisses());
  fill(byId("listing"), warning, legend(true), listing.list, listing.foot);
  const goBack = () => scrolled && scrollTo(0, scrolled);
  if (listing.cursor && listing.listed.size < length) listing.lengthen(length, goBack);
  else goBack();
}

addEventListener("scrollend", () => listing?.rememberPlace());

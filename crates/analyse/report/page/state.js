/* exported state, watch, go, link, follow, readAddress */
/* global element, currentPlace, returnTo, keepFocus */
// What the reader is looking at. It lives in the address, so Back works and anything can be linked.
"use strict";

const START = { view: "summary", test: "", search: "", filter: "all", order: "rank", file: "", line: "", only: "" };
/** @typedef {typeof START} State */

const state = { ...START };
/** @type {{keys: (keyof State)[], show: () => void, shown?: string}[]} */
const watchers = [];
/**
 * By entry of the history: where the reader left it. The browser would scroll before the view is made again.
 * @type {Map<number, ReadingPlace>}
 */
const places = new Map();
let entry = 0;

/**
 * Calls `show` at the start, and whenever one of `keys` has changed. Earlier watchers go first.
 * @type {(keys: (keyof State)[], show: () => void) => void}
 */
function watch(keys, show) {
  watchers.push({ keys, show });
}

function showState() {
  for (const watcher of watchers) {
    const values = JSON.stringify(watcher.keys.map((key) => state[key]));
    if (values !== watcher.shown) watcher.show();
    watcher.shown = values;
  }
}

/** @type {(values: Partial<State>) => string} */
function addressOf(values) {
  const given = Object.entries(values).filter(([key, value]) => value !== START[/** @type {keyof State} */ (key)]);
  return `#${new URLSearchParams(given)}`;
}

function readAddress() {
  const given = [...new URLSearchParams(location.hash.slice(1))].filter(([key]) => Object.hasOwn(START, key));
  Object.assign(state, START, Object.fromEntries(given));
  // An address that was typed or followed from elsewhere has no number yet.
  entry = history.state ?? Math.random();
  history.replaceState(entry, "");
  showState();
}

/**
 * @param {Partial<State>} change
 * @param {boolean} isSmallStep Whether Back should pass over it, as over each letter of a search.
 */
function go(change, isSmallStep = false) {
  const [before, next] = [{ ...state }, Object.assign(state, change)];
  if (addressOf(next) === addressOf(before)) return;
  if (!isSmallStep) {
    places.set(entry, currentPlace());
    entry = Math.random();
  }
  history.scrollRestoration = "manual";
  history[isSmallStep ? "replaceState" : "pushState"](entry, "", addressOf(next));
  if (next.view !== before.view || next.file !== before.file) window.scrollTo(0, 0);
  showState();
  keepFocus();
}

/**
 * A plain click keeps the rest of the state, such as the search. In another tab, the link stands alone.
 * @type {(anchor: HTMLAnchorElement, change: Partial<State>) => HTMLAnchorElement}
 */
function follow(anchor, change) {
  anchor.href = addressOf(change);
  anchor.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(change);
  });
  return anchor;
}

/** @type {(text: string, change: Partial<State>) => HTMLAnchorElement} */
const link = (text, change) => follow(element("a", [text]), change);

window.addEventListener("popstate", () => {
  places.set(entry, currentPlace());
  readAddress();
  const place = places.get(entry);
  if (place) returnTo(place);
  keepFocus();
});
// `places` does not outlast a reload.
window.addEventListener("pagehide", () => (history.scrollRestoration = "auto"));

/* exported currentPlace, returnTo, keepFocus */
// Where the reader is within a view: how far it is scrolled, and what has the focus.
"use strict";

/** @typedef {{scroll: number, panelScroll: number, focus: number}} ReadingPlace */

const scrollingPanel = /** @type {HTMLElement} */ (document.getElementById("chosen"));

/** @type {(part: Element) => boolean} */
const isShown = (part) => part.getClientRects().length > 0;

/** A view is made anew in the same way, so a position in this list finds the same control again. */
const focusable = () =>
  /** @type {HTMLElement[]} */ ([...document.querySelectorAll("a, button, input, select, summary, #map, #chosen")]).filter(isShown);

/** @type {() => ReadingPlace} */
const currentPlace = () => ({
  scroll: window.scrollY,
  panelScroll: scrollingPanel.scrollTop,
  focus: focusable().findIndex((control) => control === document.activeElement),
});

/** @type {(place: ReadingPlace) => void} */
function returnTo({ scroll, panelScroll, focus }) {
  focusable()[focus]?.focus({ preventScroll: true });
  scrollingPanel.scrollTop = panelScroll;
  window.scrollTo(0, scroll);
}

/** If what had the focus is gone or hidden, gives it to what is now the subject of the view. */
function keepFocus() {
  const active = document.activeElement;
  if (active && active !== document.body && isShown(active)) return;
  const subjects = ["#file .details", "#file .current", "#file h3", ".has-test #chosen", "#map", "main > [data-views]"];
  const subject = /** @type {HTMLElement | undefined} */ (
    subjects.flatMap((selector) => [...document.querySelectorAll(selector)]).find(isShown)
  );
  if (subject && !subject.hasAttribute("tabindex")) subject.tabIndex = -1;
  subject?.focus({ preventScroll: true });
}

/* exported byId, element, hint, prose, folded, paged, seconds, counted */
// The few helpers with which the other scripts show things.
"use strict";

/** @typedef {(Node | string)[]} Children */

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * Strings become text nodes, so no name is ever read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Children} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, children, className = "") {
  const made = document.createElement(tag);
  if (className) made.className = className;
  children.forEach((child) => made.append(...(typeof child === "string" ? breakable(child) : [child])));
  return made;
}

/**
 * Lets a long name wrap between its parts.
 * @type {(text: string) => Children}
 */
function breakable(text) {
  return text.split(/(?<=[./#])(?=[A-Za-z])/).flatMap((part, at) => (at ? [document.createElement("wbr"), part] : [part]));
}

/** @type {(...children: Children) => HTMLElement} */
const hint = (...children) => element("span", children, "hint");

/**
 * A message that was written for a terminal, where backticks stand around code.
 * @type {(text: string) => Children}
 */
const prose = (text) => text.split(/`([^`]*)`/).map((part, at) => (at % 2 ? element("code", [part]) : part));

/**
 * By key: whether a fold is open, and how many pages a list shows. A view that is made again looks as it was left.
 * @type {Map<string, number>}
 */
const openings = new Map();

/**
 * Its contents are made when it first opens.
 * @type {(title: Children, make: () => Children, key: string, startsOpen?: boolean) => HTMLDetailsElement}
 */
function folded(title, make, key, startsOpen = false) {
  const made = element("details", [element("summary", title)]);
  const update = () => {
    openings.set(key, Number(made.open));
    if (made.open && made.children.length === 1) made.append(...make());
  };
  made.open = Boolean(openings.get(key) ?? startsOpen);
  made.addEventListener("toggle", update);
  update();
  return made;
}

/**
 * Fills a list a page at a time, so that one of any length responds at once. Returns the button that shows more.
 * @template Item
 * @param {HTMLElement} list
 * @param {Item[]} items
 * @param {number} pageSize
 * @param {(item: Item) => HTMLElement} render
 * @param {string} key
 * @returns {HTMLElement}
 */
function paged(list, items, pageSize, render, key) {
  const more = element("button", [], "more");
  let shown = 0;
  const showPage = () => {
    const page = items.slice(shown, (shown += pageSize)).map(render);
    list.append(...page);
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
    return page[0];
  };
  more.addEventListener("click", () => {
    const first = showPage();
    openings.set(key, shown / pageSize);
    first.tabIndex = -1;
    /** @type {HTMLElement} */ (first.querySelector("a, summary") ?? first).focus();
  });
  list.replaceChildren();
  for (let page = openings.get(key) ?? 1; page > 0; page--) showPage();
  return more;
}

/** @type {(time: number) => string} */
const seconds = (time) => (time < 1 ? `${(time * 1000).toFixed(time < 0.01 ? 1 : 0)} ms` : `${time.toFixed(1)} s`);

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

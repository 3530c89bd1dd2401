/* exported contents, byId, element, button, seconds, counted, pager */
// The report's data, and the few helpers with which the other scripts show it.
"use strict";

/**
 * @typedef {[number, number]} Point
 * @typedef {{name: string, lines: [number, string | null][]}} SoleMethod
 * @typedef {object} Test
 * @property {string} name
 * @property {string} outcome
 * @property {boolean} failed
 * @property {number} seconds
 * @property {number | null} rank
 * @property {string | null} reason
 * @property {number | null} standIn
 * @property {[number, number][]} neighbours
 * @property {number} cluster
 * @property {Point | null} position
 * @property {SoleMethod[]} soleCode
 * @typedef {{kind: string, name: string, reason: string}} Gap
 */

/** @type {{tests: Test[], groups: number[][], gaps: Gap[]}} */
const contents = JSON.parse(byId("data", HTMLScriptElement).text);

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
 * @param {(Node | string)[]} children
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
 * @type {(text: string) => (Node | string)[]}
 */
function breakable(text) {
  return text.split(/(?<=[./#])(?=[A-Za-z])/).flatMap((part, at) => (at ? [document.createElement("wbr"), part] : [part]));
}

/**
 * @param {string} text
 * @param {() => void} action
 * @returns {HTMLButtonElement}
 */
function button(text, action) {
  const made = element("button", [text], "link");
  made.addEventListener("click", action);
  return made;
}

/** @type {(time: number) => string} */
const seconds = (time) => (time < 1 ? `${(time * 1000).toFixed(time < 0.01 ? 1 : 0)} ms` : `${time.toFixed(1)} s`);

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/**
 * Returns a function that shows a list a page at a time, so that a list of any length responds at once.
 * @template Item
 * @param {HTMLElement} list
 * @param {HTMLButtonElement} more
 * @param {number} pageSize
 * @param {(item: Item) => HTMLElement} render
 * @returns {(items: Item[]) => void}
 */
function pager(list, more, pageSize, render) {
  /** @type {Item[]} */
  let waiting = [];
  const showPage = () => {
    const page = waiting.splice(0, pageSize).map(render);
    list.append(...page);
    more.hidden = waiting.length === 0;
    return page[0];
  };
  more.addEventListener("click", () => /** @type {HTMLElement} */ (showPage().querySelector("button, summary")).focus());
  return (items) => {
    waiting = [...items];
    list.replaceChildren();
    showPage();
  };
}

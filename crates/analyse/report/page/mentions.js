/* exported testLink, testItem, testList, byImportance, lineLink, codeOf, listing, sourceDoubt, commandFor */
/* global contents, element, hint, prose, paged, link */
// Tests and source lines, as every view shows them.
"use strict";

const DEEPEST_HANG = 14;

/**
 * Without its packages, which make a list hard to read.
 * @type {(index: number, view?: string) => HTMLElement}
 */
function testLink(index, view = "tests") {
  const { name } = contents.tests[index];
  return Object.assign(link(name.replace(/^([a-z]\w*\.)+(?=[\w$]+#)/, ""), { view, test: name }), { title: name });
}

/** @type {(index: number, view?: string) => HTMLElement} */
function testItem(index, view) {
  const { status, failed, outcome } = contents.tests[index];
  return element("li", [testLink(index, view), " ", hint(status), " ", element("span", failed ? [outcome] : [], "failed")]);
}

/**
 * Failures come first, and then kept tests.
 * @type {(a: number, b: number) => number}
 */
function byImportance(a, b) {
  const [first, second] = [a, b].map((index) => contents.tests[index]);
  const isKept = (/** @type {Test} */ test) => Number(test.status !== "dropped");
  return Number(second.failed) - Number(first.failed) || isKept(second) - isKept(first) || a - b;
}

/** @type {(tests: number[], key: string, view?: string) => HTMLElement[]} */
function testList(tests, key, view) {
  const list = element("ul", []);
  return [list, paged(list, [...tests].sort(byImportance), 20, (index) => testItem(index, view), key)];
}

/**
 * A command that ends in an option which names a test.
 * @type {(start: string, option: string, name: string) => HTMLElement}
 */
const commandFor = (start, option, name) => element("code", [`${start} ${option}='${name.replaceAll("'", "'\\''")}'`]);

/** @type {(text: string, file: number, line: number, only?: string) => HTMLElement} */
const lineLink = (text, file, line, only = "") => link(text, { view: "source", file: contents.files[file].path, line: `${line}`, only });

/**
 * Not through `element`, which would let the line wrap at every dot. The rest of a long line stays indented.
 * @type {(text: string) => HTMLElement}
 */
function codeOf(text) {
  const code = Object.assign(element("code", [], "line"), { textContent: text });
  code.style.setProperty("--hang", `${Math.min(text.search(/\S/) + 2, DEEPEST_HANG)}ch`);
  return code;
}

/**
 * Some lines of a file, indented as they are written, less what all of them share.
 * @type {(file: number, lines: {line: number, className?: string, notes?: string[]}[]) => HTMLElement}
 */
function listing(file, lines) {
  const texts = lines.map(({ line }) => contents.files[file].text?.[line - 1] ?? "");
  const indent = Math.min(...texts.filter(Boolean).map((text) => text.search(/\S/)));
  const rows = lines.map(({ line, className = "", notes = [] }, at) => {
    const code = [codeOf(texts[at].slice(indent)), ...notes.map((note) => element("small", [note], "hint"))];
    const isApart = at > 0 && line > lines[at - 1].line + 1;
    return element("div", [lineLink(`${line}`, file, line), element("div", code)], `${className} ${isApart ? "apart" : ""}`);
  });
  return element("div", rows, "listing");
}

/** @type {(file: number) => HTMLElement[]} */
function sourceDoubt(file) {
  const { doubt } = contents.files[file];
  return doubt ? [element("p", prose(`${doubt}.`), "caution")] : [];
}

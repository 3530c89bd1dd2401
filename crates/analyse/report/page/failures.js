/* global contents, byId, element, hint, prose, folded, paged, counted, state, watch, link */
/* global testItem, lineLink, codeOf, listing, sourceDoubt, commandFor, chosenTest */
// Each cause of failure, with its suspect lines and the way from each to the assertion.
"use strict";

/** How many lines are shown on each side of a suspect. */
const CONTEXT = 2;

/** @type {(place: Place) => Children} */
function placeName({ file, line, method }) {
  const name = contents.files[file].path.replace(/.*\//, "");
  return [line === null ? name : lineLink(`${name}:${line}`, file, line), " ", hint(method)];
}

/** @type {(step: Step) => HTMLElement} */
function chainStep(step) {
  const text = contents.files[step.file].text?.[(step.line ?? 0) - 1]?.trim() ?? "";
  return element("li", [element("span", [step.how], "tag"), " ", ...placeName(step), element("div", [codeOf(text)])]);
}

/** @type {(suspect: Suspect, at: number, key: string) => HTMLElement} */
function suspectItem(suspect, at, key) {
  const { file, line, reason, chain } = suspect;
  const length = contents.files[file].text?.length ?? 0;
  const around = Array.from({ length: 2 * CONTEXT + 1 }, (_, offset) => (line ?? -Infinity) - CONTEXT + offset);
  const rows = around.filter((it) => it >= 1 && it <= length).map((it) => ({ line: it, className: it === line ? "suspect" : "" }));
  const steps = () => [element("ol", chain.map(chainStep), "chain")];
  const way = folded([`How it reaches the failure, in ${counted(chain.length, "step")}`], steps, `${key}, suspect ${at}`, at === 0);
  const parts = [...placeName(suspect), element("p", prose(reason)), ...(rows.length ? [listing(file, rows)] : [])];
  return element("li", chain.length ? [...parts, way] : parts);
}

/** @type {(test: FailingTest) => HTMLElement} */
function failingItem([index, message]) {
  const item = testItem(index);
  if (message) item.append(element("pre", [message]));
  return item;
}

/**
 * The test that was asked about comes first.
 * @type {(tests: FailingTest[], key: string) => HTMLElement}
 */
function failingList(tests, key) {
  const [list, index] = [element("ul", []), chosenTest()];
  const ordered = [...tests].sort((a, b) => Number(b[0] === index) - Number(a[0] === index));
  return element("div", [element("h3", [counted(tests.length, "failing test")]), list, paged(list, ordered, 5, failingItem, key)]);
}

/** @type {(failure: Failure) => HTMLElement} */
function failureArticle({ tests, suspects }) {
  const key = `cause of ${tests[0][0]}`;
  const files = new Set(suspects.flatMap((suspect) => [suspect, ...suspect.chain]).map(({ file }) => file));
  const ranking = element("ol", suspects.map((suspect, at) => suspectItem(suspect, at, key)), "suspects");
  const lines = suspects.length ? ranking : element("p", ["No line of the program is a suspect."], "hint");
  return element("article", [failingList(tests, key), element("div", [...[...files].flatMap(sourceDoubt), lines])], "failure");
}

/** @type {(tests: FailingTest[]) => HTMLElement} */
function unrankedArticle(tests) {
  const { name } = contents.tests[tests[0][0]];
  const advice = ["This page ranks no lines for these. For the first, run ", commandFor(contents.locateCommand, "--test", name)];
  return element("article", [failingList(tests, "unranked"), element("p", advice)], "failure");
}

watch(["view", "test"], () => {
  if (state.view !== "failures") return;
  const [list, index] = [element("div", []), chosenTest()];
  const isAsked = (/** @type {FailingTest} */ [test]) => test === index;
  const [own, ownUnranked] = [contents.failures.filter(({ tests }) => tests.some(isAsked)), contents.unranked.filter(isAsked)];
  const [causes, unranked] = own.length || ownUnranked.length ? [own, ownUnranked] : [contents.failures, contents.unranked];
  const isNarrowed = causes.length < contents.failures.length || unranked.length < contents.unranked.length;
  const narrowing = [`Only the cause behind ${state.test} is shown. `, link("Show all", { view: "failures", test: "" })];
  const more = paged(list, causes, 5, failureArticle, "causes");
  const rest = unranked.length ? [unrankedArticle(unranked)] : [];
  byId("causes", HTMLElement).replaceChildren(element("p", isNarrowed ? narrowing : []), list, more, ...rest);
});

/* global contents, byId, element, hint, folded, paged, counted, state, watch, link */
/* global testItem, lineLink, codeOf, listing, sourceDoubt, chosenTest */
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

/** @type {(suspect: Suspect, at: number) => HTMLElement} */
function suspectItem(suspect, at) {
  const { file, line, reason, chain } = suspect;
  const length = contents.files[file].text?.length ?? 0;
  const around = Array.from({ length: 2 * CONTEXT + 1 }, (_, offset) => (line ?? -Infinity) - CONTEXT + offset);
  const rows = around.filter((it) => it >= 1 && it <= length).map((it) => ({ line: it, className: it === line ? "suspect" : "" }));
  const way = folded([`How it reaches the failure, in ${counted(chain.length, "step")}`], () => [
    element("ol", chain.map(chainStep), "chain"),
  ]);
  way.open = at === 0;
  const parts = [...placeName(suspect), element("p", [reason]), ...(rows.length ? [listing(file, rows)] : [])];
  return element("li", chain.length ? [...parts, way] : parts);
}

/** @type {(test: Failure["tests"][number]) => HTMLElement} */
function failingItem([index, message]) {
  const item = testItem(index);
  if (message) item.append(element("pre", [message]));
  return item;
}

/** @type {(failure: Failure) => HTMLElement} */
function failureArticle({ tests, suspects }) {
  const files = new Set(suspects.flatMap((suspect) => [suspect, ...suspect.chain]).map(({ file }) => file));
  const [list, ranking] = [element("ul", []), element("ol", suspects.map(suspectItem), "suspects")];
  const about = [element("h3", [counted(tests.length, "failing test")]), list, paged(list, tests, 5, failingItem)];
  const lines = suspects.length ? ranking : element("p", ["No line of the program is a suspect."], "hint");
  return element("article", [element("div", about), element("div", [...[...files].flatMap(sourceDoubt), lines])], "failure");
}

watch(["view", "test"], () => {
  if (state.view !== "failures") return;
  const [list, index] = [element("div", []), chosenTest()];
  const own = contents.failures.filter(({ tests }) => tests.some(([test]) => test === index));
  const isNarrowed = own.length > 0 && own.length < contents.failures.length;
  const narrowing = [`Only the cause behind ${state.test} is shown. `, link("Show all", { view: "failures", test: "" })];
  const more = paged(list, isNarrowed ? own : contents.failures, 5, failureArticle);
  byId("causes", HTMLElement).replaceChildren(element("p", isNarrowed ? narrowing : []), list, more);
});

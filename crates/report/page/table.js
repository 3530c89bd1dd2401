/* global contents, byId, element, button, seconds, counted, pager, verdict, details, showOnMap */
// The searchable table of tests.
"use strict";

const search = byId("search", HTMLInputElement);
const filter = byId("filter", HTMLSelectElement);
const order = byId("order", HTMLSelectElement);

/** @type {Record<string, (test: Test) => boolean>} */
const FILTERS = {
  all: () => true,
  kept: (test) => test.rank !== null,
  left: (test) => test.rank === null,
  failed: (test) => test.failed,
};
/**
 * Tests come sorted by name, and sorting is stable.
 * @type {Record<string, (test: Test) => number>}
 */
const SORT_KEYS = { rank: (test) => test.rank ?? contents.tests.length + 1, name: () => 0, time: (test) => -test.seconds };

const searchTexts = contents.tests.map((test) =>
  [test.name, test.outcome, test.reason ?? "", ...test.soleCode.map((method) => method.name)].join("\n").toLowerCase(),
);

/** @type {(label: string, children: (Node | string)[], className?: string) => HTMLElement} */
function cell(label, children, className) {
  const made = element("td", children, className);
  made.dataset.label = label;
  return made;
}

/** @type {(index: number) => HTMLElement} */
function testRow(index) {
  const test = contents.tests[index];
  /** @type {HTMLElement | undefined} */
  let opened;
  const name = button(test.name, () => {
    opened?.remove();
    opened = opened ? undefined : detailsRow(index);
    if (opened) row.after(opened);
    name.ariaExpanded = String(Boolean(opened));
  });
  name.ariaExpanded = "false";
  const row = element("tr", [
    element("td", [name]),
    cell("Outcome", [test.outcome], test.failed ? "failed" : ""),
    cell("Time", test.seconds > 0 ? [seconds(test.seconds)] : []),
    element("td", verdict(test, (other) => contents.tests[other].name)),
    cell("Nearest", test.neighbours.slice(0, 1).map(([other]) => contents.tests[other].name)),
    cell("Only it reaches", test.soleCode.length ? [`code in ${counted(test.soleCode.length, "method")}`] : []),
  ]);
  return row;
}

/** @type {(index: number) => HTMLElement} */
function detailsRow(index) {
  const toMap = element("p", [button("Show on the map", () => showOnMap(index))]);
  const wide = element("td", [element("div", [...details(index, showOnMap).slice(1), toMap], "details")]);
  wide.colSpan = 6;
  return element("tr", [wide], "opened");
}

const showRows = pager(byId("rows", HTMLElement), byId("more-rows", HTMLButtonElement), 25, testRow);

function updateTable() {
  const words = search.value.toLowerCase().split(/\s+/);
  const [passes, key] = [FILTERS[filter.value], SORT_KEYS[order.value]];
  const matches = [...contents.tests.keys()]
    .filter((index) => passes(contents.tests[index]) && words.every((word) => searchTexts[index].includes(word)))
    .sort((a, b) => key(contents.tests[a]) - key(contents.tests[b]));
  byId("matches", HTMLElement).textContent =
    `${matches.length.toLocaleString("en")} of ${counted(contents.tests.length, "test")}`;
  showRows(matches);
}

[search, filter, order].forEach((control) => control.addEventListener("input", updateTable));
updateTable();

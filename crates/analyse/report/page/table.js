/* global contents, byId, element, paged, seconds, counted, state, watch, go, link, chosenTest, statusOf, FILTERS, matcher */
// The searchable table of tests.
"use strict";

const controls = {
  search: byId("search", HTMLInputElement),
  filter: byId("filter", HTMLSelectElement),
  order: byId("order", HTMLSelectElement),
};
const testRows = byId("rows", HTMLElement);

/**
 * Tests come sorted by name, and sorting is stable.
 * @type {Record<string, (test: Test) => number>}
 */
const SORT_KEYS = {
  rank: (test) => test.rank ?? contents.tests.length + 1,
  name: () => 0,
  time: (test) => -test.seconds,
  loss: (test) => -test.lostFeatures,
};

/** @type {(index: number) => HTMLElement} */
function testRow(index) {
  const test = contents.tests[index];
  const caution = element("span", test.cautions.length ? ["take care"] : [], "tag");
  const cells = [
    element("td", [link(test.name, { view: "tests", test: test.name })]),
    element("td", [test.outcome], test.failed ? "brief failed" : "brief"),
    element("td", test.seconds > 0 ? [seconds(test.seconds)] : [], "brief"),
    element("td", [element("b", [statusOf(test)]), `: ${test.reason} `, caution]),
  ];
  const row = element("tr", cells, index === chosenTest() ? "current" : "");
  row.dataset.test = `${index}`;
  return row;
}

watch(["search", "filter", "order"], () => {
  for (const key of /** @type {const} */ (["search", "filter", "order"])) controls[key].value = state[key];
  // An address may name an option that there is not.
  [controls.filter, controls.order].forEach((select) => (select.selectedIndex = Math.max(select.selectedIndex, 0)));
  const [passes, key, matches] = [FILTERS[controls.filter.value], SORT_KEYS[controls.order.value], matcher(state.search)];
  const found = [...contents.tests.keys()]
    .filter((index) => passes(contents.tests[index]) && matches(index))
    .sort((a, b) => key(contents.tests[a]) - key(contents.tests[b]));
  byId("matches", HTMLElement).textContent =
    `${found.length.toLocaleString("en")} of ${counted(contents.tests.length, "test")}`;
  const listKey = JSON.stringify([state.search, state.filter, state.order]);
  byId("more-rows", HTMLElement).replaceChildren(paged(testRows, found, 50, testRow, listKey));
});

watch(["test"], () => {
  const left = testRows.querySelector(".current");
  left?.classList.remove("current");
  testRows.querySelector(`[data-test="${chosenTest()}"]`)?.classList.add("current");
  if (!state.test) left?.querySelector("a")?.focus();
});

controls.search.addEventListener("input", () => {
  const search = controls.search.value;
  go({ search }, Boolean(state.search && search));
});
controls.filter.addEventListener("input", () => go({ filter: controls.filter.value }));
controls.order.addEventListener("input", () => go({ order: controls.order.value }));

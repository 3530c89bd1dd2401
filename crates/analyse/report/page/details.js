/* exported chosenTest, statusOf */
/* global contents, byId, element, hint, prose, seconds, counted, state, watch, link */
/* global testLink, listing, sourceDoubt, commandFor */
// The panel with all that the report says of one test.
"use strict";

const CODE_TITLES = {
  kept: "Code that it is the first to reach",
  given: "Code that no other kept or given test reaches",
  dropped: "Lost with it",
};
const panel = byId("chosen", HTMLElement);
const testsByName = new Map(contents.tests.map((test, index) => [test.name, index]));
/** @type {Map<number, number>} */
const clusterSizes = new Map();
contents.tests.forEach(({ cluster }) => clusterSizes.set(cluster, (clusterSizes.get(cluster) ?? 0) + 1));

const chosenTest = () => testsByName.get(state.test);

/** @type {(test: Test) => string} */
const statusOf = ({ status, rank }) => ({ kept: `Kept, no. ${rank}`, given: "Given", dropped: "Dropped" })[status];

/** @type {(index: number) => HTMLElement} */
const linkInView = (index) => testLink(index, state.view);

/** @type {(count: number, name: string) => Children} */
const theRest = (count, name) => [`And ${count.toLocaleString("en")} more: `, commandFor(contents.explainCommand, "--explain", name)];

/** @type {(test: Test) => HTMLElement[]} */
function details(test) {
  const cluster = `cluster ${test.cluster} (${counted(clusterSizes.get(test.cluster) ?? 0, "test")})`;
  const time = test.seconds > 0 ? `, ${seconds(test.seconds)}` : "";
  const ways = [
    state.view === "map" && link("Find in the table", { view: "tests", search: test.name, filter: "all" }),
    state.view !== "map" && test.position && link("Show on the map", { view: "map", test: test.name }),
    test.failed && link("Why it failed", { view: "failures", test: test.name }),
    link("Close", { view: state.view, test: "" }),
  ];
  return [
    element("p", ways.filter((way) => way instanceof HTMLElement), "controls"),
    element("h3", [test.name]),
    element("p", [element("span", [test.outcome], test.failed ? "failed" : ""), `${time}, ${cluster}`]),
    element("p", [element("b", [statusOf(test)]), `: ${test.reason}. ${test.cause}`], "verdict"),
    ...test.cautions.map((caution) => element("p", prose(caution), "caution")),
    ...codeSection(test),
    ...standInSection(test),
    ...neighbourSection(test),
  ];
}

/** @type {(test: Test) => HTMLElement[]} */
function codeSection(test) {
  const features = counted(test.features, contents.isSample ? "sampled feature" : "feature");
  const others = test.status === "dropped" ? "Kept tests" : "Other kept tests";
  const lost = `${others} have ${(test.features - test.lostFeatures).toLocaleString("en")} of its ${features}.`;
  const key = [" ", element("span", ["Marked"], "sole"), ": no other test of the suite runs it."];
  const files = new Set(test.code.flatMap(({ method }) => contents.methods[method].file ?? []));
  const hasMark = test.code.some(({ isSole, lines }) => isSole || lines.some(([, isSole]) => isSole));
  return [
    element("h4", [CODE_TITLES[test.status]]),
    element("p", [test.code.length ? "" : "No line or branch. ", lost, ...(hasMark ? key : [])], "hint"),
    ...[...files].flatMap(sourceDoubt),
    element("div", test.code.map(excerpt), "code"),
    ...(test.moreCode ? [element("p", theRest(test.moreCode, test.name), "hint")] : []),
  ];
}

/** @type {(excerpt: Excerpt) => HTMLElement} */
function excerpt({ method, isSole, lines }) {
  const { signature, file } = contents.methods[method];
  const title = element("code", [signature], isSole ? "sole" : "");
  const rows = lines.map(([line, isSole, notes]) => ({ line, notes, className: isSole ? "sole" : "" }));
  return element("div", file === null || !rows.length ? [title] : [title, listing(file, rows)]);
}

/** @type {(test: Test) => HTMLElement[]} */
function standInSection({ name, status, standIns, moreStandIns, features }) {
  if (status !== "dropped") return [];
  const items = standIns.map(([other, count]) => {
    const share = count === features ? "for all its features" : `for ${counted(count, "feature")}`;
    return element("li", [linkInView(other), " ", hint(share)]);
  });
  if (moreStandIns) items.push(element("li", [hint(...theRest(moreStandIns, name))]));
  return [element("h4", ["Kept tests that stand in"]), element("ul", items.length ? items : [hint("None.")], "stand-ins")];
}

/** @type {(test: Test) => HTMLElement[]} */
function neighbourSection(test) {
  const items = test.neighbours.map(([other, distance]) => {
    const { status, failed, outcome } = contents.tests[other];
    const near = distance === 0 ? "the same counts" : `distance ${Number(distance.toPrecision(3))}`;
    const failure = element("span", failed ? [outcome] : [], "failed");
    return element("li", [linkInView(other), " ", hint(`${near}, ${status} `), failure]);
  });
  return items.length ? [element("h4", ["Nearest neighbours"]), element("ul", items, "neighbours")] : [];
}

watch(["test", "view"], () => {
  const index = chosenTest();
  const absence = state.test ? `This report has no test named ${state.test}.` : "No test is chosen.";
  document.body.classList.toggle("has-test", Boolean(state.test));
  const parts = index === undefined ? [element("p", [absence], "hint")] : details(contents.tests[index]);
  panel.replaceChildren(...parts, ...(index === undefined && state.test ? [link("Close", { test: "" })] : []));
  panel.scrollTop = 0;
  if (state.view === "tests" && state.test) {
    panel.focus({ preventScroll: true });
    // On a phone it takes the table's place.
    if (panel.getBoundingClientRect().top < 0) window.scrollTo(0, 0);
  }
});

/* exported verdict, details */
/* global contents, element, button, seconds, counted */
// All that the report says of one test.
"use strict";

/** @type {Map<number, number>} */
const clusterSizes = new Map();
contents.tests.forEach(({ cluster }) => clusterSizes.set(cluster, (clusterSizes.get(cluster) ?? 0) + 1));

/**
 * Why a test is kept, or what stands in for it.
 * @param {Test} test
 * @param {(other: number) => Node | string} mention
 * @returns {(Node | string)[]}
 */
function verdict(test, mention) {
  if (test.rank !== null) return [element("b", [`Kept, no. ${test.rank}`]), `: ${test.reason}`];
  if (test.reason !== null) return [test.reason];
  return test.standIn === null ? ["Left out"] : ["Left out for ", mention(test.standIn)];
}

/**
 * @param {number} index
 * @param {(other: number) => void} follow What a click on another test's name does.
 * @returns {HTMLElement[]}
 */
function details(index, follow) {
  const test = contents.tests[index];
  /** @type {(other: number) => HTMLElement} */
  const link = (other) => button(contents.tests[other].name, () => follow(other));
  const cluster = `cluster ${test.cluster} (${counted(clusterSizes.get(test.cluster) ?? 0, "test")})`;
  const time = test.seconds > 0 ? `, ${seconds(test.seconds)}` : "";
  const neighbours = test.neighbours.map(([other, distance]) => {
    const near = distance === 0 ? "the same counts" : `distance ${Number(distance.toPrecision(3))}`;
    const failed = contents.tests[other].failed ? [", ", element("span", [contents.tests[other].outcome], "failed")] : [];
    return element("li", [link(other), " ", element("span", [near, ...failed], "hint")]);
  });
  return [
    element("h3", [test.name]),
    element("p", [element("span", [test.outcome], test.failed ? "failed" : ""), `${time}, ${cluster}`]),
    element("p", verdict(test, link)),
    element("h4", ["Nearest neighbours"]),
    neighbours.length ? element("ul", neighbours) : element("p", ["None."], "hint"),
    element("h4", ["Code that only this test reaches"]),
    ...(test.soleCode.length ? test.soleCode.map(soleMethod) : [element("p", ["None."], "hint")]),
  ];
}

/** @type {(method: SoleMethod) => HTMLElement} */
function soleMethod({ name, lines }) {
  const title = element("code", [name]);
  if (lines.every(([, text]) => text === null)) {
    const numbers = lines.map(([line]) => line).join(", ");
    return element("p", [title, element("span", [numbers && ` line${lines.length > 1 ? "s" : ""} ${numbers}`], "hint")]);
  }
  return element("div", [title, element("pre", [lines.map(([line, text]) => `${line}  ${text ?? ""}`).join("\n")])]);
}

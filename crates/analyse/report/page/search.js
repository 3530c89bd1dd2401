/* exported FILTERS, matcher */
/* global contents, testsOf */
// Which tests a search finds.
"use strict";

/**
 * Each is also a word to search for.
 * @type {Record<string, (test: Test) => boolean>}
 */
const FILTERS = {
  all: () => true,
  kept: (test) => test.status === "kept",
  dropped: (test) => test.status === "dropped",
  lossy: (test) => test.status === "dropped" && (test.lostFeatures > 0 || test.code.length > 0),
  given: (test) => test.status === "given",
  failed: (test) => test.failed,
  failing: (test) => test.failed,
  passed: (test) => test.outcome === "pass",
};

/**
 * So that `Class.method` finds `Class#method`.
 * @type {(text: string) => string}
 */
const plain = (text) => text.toLowerCase().replace(/[#$]/g, ".");

const plainNames = contents.tests.map((test) => plain(test.name));
const plainTexts = contents.tests.map(({ outcome, reason, cautions, code }) =>
  plain([outcome, reason, ...cautions, ...code.map(({ method }) => contents.methods[method].signature)].join("\n")),
);
const methodNames = contents.methods.map(({ signature, file }) => {
  const folder = file === null ? "" : contents.files[file].path.replace(/[^/]*$/, "");
  return plain(`.${folder.replaceAll("/", ".")}${signature.split("(")[0]}`);
});

/** @type {(name: string) => Set<number>} */
function runnersOf(name) {
  const methods = contents.methods.filter((_, at) => name.includes(".") && methodNames[at].endsWith(`.${name}`));
  return new Set(methods.flatMap(({ runners }) => (runners === null ? [] : testsOf(runners))));
}

/** @type {(word: string) => (index: number) => boolean} */
function wordMatcher(word) {
  // Reasons speak of kept tests too, so such a word is not looked for in them.
  if (Object.hasOwn(FILTERS, word) && word !== "all") {
    return (index) => FILTERS[word](contents.tests[index]) || plainNames[index].includes(word);
  }
  const runners = runnersOf(word);
  return (index) => runners.has(index) || plainNames[index].includes(word) || plainTexts[index].includes(word);
}

/** With a dot before each part, and without parameter types, which a stored name has only where it must. */
const bareNames = plainNames.map((name) => `.${name.replace(":", ".").replace(/\([^)]*\)/, "")}`);

/**
 * For a test as a build tool prints it: `adds()`, `CartTest > rows(int) > [2] 5 FAILED`, `adds(shop.CartTest)` or
 * `[ERROR] CartTest.adds:12 expected`. The name must fit whole.
 * @type {(text: string) => (index: number) => boolean}
 */
function printedMatcher(text) {
  const path = text.replace(/^\s*(\[[a-z]+\])?\s*/, "").replace(/\s*[>›]\s*/g, ".");
  const [, name, numbers] = /^([^\s([:]+)(?:\([^)]*\)|(?=\[|:\d| +(?:-- )?time elapsed))((?:\.?\[\d+\])*)/.exec(path) ?? [];
  if (!name) return () => false;
  /** @type {(stem: string) => (bare: string) => boolean} */
  const isNamed = (stem) => (bare) => bare.endsWith(`.${stem}`) || bare.includes(`.${stem}[`);
  // JUnit 4 puts the class where others put the parameters. It numbers rows in its own way, so all of them are found.
  const inClass = isNamed(`${/\(([^)]*)\)/.exec(path)?.[1]}.${name}`);
  const [fits, runners] = [bareNames.some(inClass) ? inClass : isNamed(name + numbers.replaceAll(".", "")), runnersOf(name)];
  return (index) => fits(bareNames[index]) || runners.has(index);
}

/** @type {(search: string) => (index: number) => boolean} */
function matcher(search) {
  const words = plain(search).split(/\s+[>›]\s+|\s+/).filter(Boolean).map(wordMatcher);
  const isPrinted = printedMatcher(plain(search));
  return (index) => isPrinted(index) || words.every((matches) => matches(index));
}

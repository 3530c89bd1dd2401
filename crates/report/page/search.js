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

/** @type {(word: string) => (index: number) => boolean} */
function wordMatcher(word) {
  // Reasons speak of kept tests too, so such a word is not looked for in them.
  if (Object.hasOwn(FILTERS, word) && word !== "all") {
    return (index) => FILTERS[word](contents.tests[index]) || plainNames[index].includes(word);
  }
  const methods = contents.methods.filter((_, at) => word.includes(".") && methodNames[at].endsWith(`.${word}`));
  const runners = new Set(methods.flatMap(({ runners }) => (runners === null ? [] : testsOf(runners))));
  return (index) => runners.has(index) || plainNames[index].includes(word) || plainTexts[index].includes(word);
}

/** @type {(search: string) => (index: number) => boolean} */
function matcher(search) {
  const words = plain(search).split(/\s+/).filter(Boolean).map(wordMatcher);
  return (index) => words.every((matches) => matches(index));
}

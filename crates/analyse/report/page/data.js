/* exported contents, testsOf */
// The report's data. A number that stands for a test, a method, a file or a set is its position in that list.
"use strict";

/**
 * @typedef {[number, number]} Point
 * @typedef {[line: number, isSole: boolean, notes: string[]]} ExcerptLine
 * @typedef {{method: number, isSole: boolean, lines: ExcerptLine[]}} Excerpt
 * @typedef {object} Test
 * @property {string} name
 * @property {string} outcome
 * @property {boolean} failed
 * @property {number} seconds
 * @property {"kept" | "given" | "dropped"} status
 * @property {number | null} rank
 * @property {string} reason
 * @property {string} cause
 * @property {string[]} cautions
 * @property {number} features
 * @property {number} lostFeatures
 * @property {[test: number, features: number][]} standIns
 * @property {number} moreStandIns
 * @property {Excerpt[]} code
 * @property {number} moreCode
 * @property {[test: number, distance: number][]} neighbours
 * @property {number} cluster
 * @property {Point | null} position
 */

/**
 * @typedef {{signature: string, file: number | null, runners: number | null}} Method
 * @typedef {"missed" | "unknown" | "run" | "unchecked" | "checked"} LineState
 * @typedef {[line: number, state: LineState, runners: number | null]} LineMark
 * @typedef {{path: string, text: string[] | null, doubt: string | null, marks: LineMark[]}} SourceFile
 * @typedef {{count: number, steps: number[]}} TestSet
 * @typedef {{file: number, line: number | null, method: string}} Place
 * @typedef {Place & {how: string}} Step
 * @typedef {Place & {reason: string, chain: Step[]}} Suspect
 * @typedef {[test: number, message: string | null]} FailingTest
 * @typedef {{tests: FailingTest[], suspects: Suspect[]}} Failure
 * @typedef {{kind: string, name: string, reason: string}} Gap
 * @typedef {object} Contents
 * @property {Test[]} tests
 * @property {boolean} isSample Whether features are counted in a sample of them.
 * @property {Method[]} methods
 * @property {SourceFile[]} files
 * @property {TestSet[]} testSets
 * @property {Failure[]} failures
 * @property {FailingTest[]} unranked
 * @property {string} explainCommand
 * @property {string} locateCommand
 * @property {number[][]} groups
 * @property {Gap[]} gaps
 */

/** @type {Contents} */
const contents = JSON.parse(document.getElementById("data")?.textContent ?? "");

/**
 * In a large suite, a set lists fewer tests than it counts.
 * @type {(set: number) => number[]}
 */
function testsOf(set) {
  let test = 0;
  return contents.testSets[set].steps.map((step) => (test += step));
}

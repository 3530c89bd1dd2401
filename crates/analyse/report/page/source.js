/* global contents, testsOf, byId, element, hint, prose, paged, counted, state, watch, go, link */
/* global testList, lineLink, codeOf, sourceDoubt */
// The program's files, and each of their lines as not run, run or checked.
"use strict";

const hasChecks = contents.files.some(({ marks }) => marks.some((mark) => mark[1] === "checked" || mark[1] === "unchecked"));
/** @type {Record<LineState, {sign: string, title: string, meaning: string}>} */
const LINE_STATES = {
  missed: { sign: "✗", title: "not run", meaning: "not run" },
  run: {
    sign: "○",
    title: hasChecks ? "run, not judged" : "run",
    meaning: "run; it has nothing to check, or the profiles cannot tell whether it is checked",
  },
  unchecked: { sign: "!", title: "unchecked", meaning: "run, but it reaches no assertion" },
  checked: { sign: "✓", title: "checked", meaning: "checked: it reaches an assertion" },
  unknown: { sign: "?", title: "not known", meaning: "in a method that ran outside the tests, or has no probes" },
};
const statesInUse = /** @type {LineState[]} */ (Object.keys(LINE_STATES)).filter((lineState) =>
  contents.files.some(({ marks }) => marks.some((mark) => mark[1] === lineState)),
);
const [fileSearch, fileView] = [byId("file-search", HTMLInputElement), byId("file", HTMLElement)];
const onlyUnchecked = byId("only-unchecked", HTMLInputElement);
/** @type {(mark: LineMark | undefined) => boolean} */
const isWanted = (mark) => state.only !== "unchecked" || mark?.[1] === "unchecked";
const chosenFile = () => contents.files.findIndex(({ path }) => path === state.file);

/** @type {(file: SourceFile) => number[]} */
const lineCounts = ({ marks }) => statesInUse.map((lineState) => marks.filter((mark) => mark[1] === lineState).length);

/** @type {(file: SourceFile) => HTMLElement} */
function fileRow(file) {
  const counts = lineCounts(file);
  const parts = statesInUse.map((lineState) => element("span", [], lineState));
  parts.forEach((part, at) => (part.style.flexGrow = `${counts[at]}`));
  const cells = statesInUse.map((lineState, at) =>
    element("td", counts[at] ? [`${counted(counts[at], "line")} `, hint(LINE_STATES[lineState].title)] : [], "count"),
  );
  const name = link(file.path, { view: "source", file: file.path, line: "" });
  return element("tr", [element("td", [name]), ...cells, element("td", [element("div", parts, "bar")], "count")]);
}

function listFiles() {
  const wanted = fileSearch.value.trim().toLowerCase().replaceAll(".", "/");
  const files = contents.files.filter(({ path, marks }) => marks.some(isWanted) && path.toLowerCase().replaceAll(".", "/").includes(wanted));
  const more = paged(byId("files", HTMLElement), files, 100, fileRow, `files ${state.only} ${wanted}`);
  byId("more-files", HTMLElement).replaceChildren(files.length ? more : hint(state.only ? "No such file has an unchecked line." : "No such file."));
}

/** @type {(file: number) => HTMLElement} */
function wholeListing(file) {
  const { text, marks } = contents.files[file];
  const marksByLine = new Map(marks.map((mark) => [mark[0], mark]));
  const ranked = contents.failures.flatMap(({ suspects }) => suspects.map((suspect, at) => ({ ...suspect, rank: at + 1 })));
  const suspects = ranked.filter((suspect) => suspect.file === file);
  const lines = new Set([...(text ?? []).map((_, at) => at + 1), ...marksByLine.keys()]);
  const rows = [...lines].filter((line) => isWanted(marksByLine.get(line))).map((line) => {
    const [, lineState, runners = null] = marksByLine.get(line) ?? [];
    const { sign, title } = lineState ? LINE_STATES[lineState] : { sign: "", title: "" };
    const count = runners === null ? "" : lineLink(counted(contents.testSets[runners].count, "test"), file, line, state.only);
    const rank = Math.min(...suspects.filter((suspect) => suspect.line === line).map((suspect) => suspect.rank));
    const suspicion = rank < Infinity ? [" ", element("span", [`suspect no. ${rank}`], "tag")] : [];
    const cells = [
      hint(`${line}`),
      Object.assign(element("span", [sign]), { title }),
      element("div", [codeOf(text?.[line - 1] ?? ""), ...suspicion]),
      element("span", [count]),
    ];
    return Object.assign(element("div", cells, lineState), { id: `line-${line}` });
  });
  if (!rows.length && state.only) return element("p", ["No line of this file is unchecked."], "hint");
  const heading = element("div", ["Line", "", "", "Run by"].map((title) => hint(title)));
  return element("div", [heading, ...rows], "listing whole");
}

/** @type {(mark: LineMark) => HTMLElement} */
function lineDetails([line, lineState, runners]) {
  const [tests, count] = runners === null ? [[], 0] : [testsOf(runners), contents.testSets[runners].count];
  const cut = tests.length < count ? ` The page lists ${tests.length}, failed and kept ones first.` : "";
  const summary = `Line ${line} is ${LINE_STATES[lineState].meaning}. ${counted(count, "test")} ran it.${cut}`;
  return element("aside", [element("p", [summary]), ...testList(tests, `runners ${runners}`)], "details");
}

watch(["only"], () => {
  onlyUnchecked.checked = state.only === "unchecked";
  listFiles();
});

watch(["file", "only"], () => {
  const file = chosenFile();
  byId("file-list", HTMLElement).hidden = file >= 0;
  if (file < 0) return fileView.replaceChildren();
  const [{ path, text }, counts] = [contents.files[file], lineCounts(contents.files[file])];
  const key = statesInUse.map((it, at) =>
    element("span", [`${LINE_STATES[it].sign} ${counted(counts[at], "line")} ${LINE_STATES[it].title}`], it),
  );
  fileView.replaceChildren(
    element("div", [element("h3", [path]), link("All files", { view: "source", file: "", line: "" }), ...key], "controls key"),
    ...sourceDoubt(file),
    element("p", text ? [] : prose("Its source was not found: name it with `--source`."), "hint"),
    wholeListing(file),
  );
});

watch(["view", "file", "line", "only"], () => {
  fileView.querySelector(".details")?.remove();
  fileView.querySelector(".current")?.classList.remove("current");
  const row = document.getElementById(`line-${state.line}`);
  if (!row) return;
  const mark = contents.files[chosenFile()].marks.find(([line]) => `${line}` === state.line);
  row.classList.add("current");
  if (mark) row.after(lineDetails(mark));
  // Clear of the file's heading, and with room for its tests.
  const height = row.getBoundingClientRect().top / window.innerHeight;
  if (height < 0.15 || height > 0.8) row.scrollIntoView({ block: "center" });
});

fileSearch.addEventListener("input", listFiles);
onlyUnchecked.addEventListener("input", () => go({ only: onlyUnchecked.checked ? "unchecked" : "" }));
onlyUnchecked.parentElement?.toggleAttribute("hidden", !hasChecks);
byId("file-list", HTMLElement).classList.toggle("is-empty", !statesInUse.length);

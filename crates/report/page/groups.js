/* global contents, byId, element, button, counted, pager, showOnMap */
// The lists that open on demand: groups of equivalent tests, and gaps in the profiles.
"use strict";

/** @type {(title: string, items: () => HTMLElement[]) => HTMLElement} */
function foldedList(title, items) {
  const folded = element("details", [element("summary", [title])]);
  folded.addEventListener("toggle", () => folded.append(element("ul", items())), { once: true });
  return folded;
}

/** @type {(group: number[]) => HTMLElement} */
function groupList(group) {
  /** @type {(index: number) => HTMLElement} */
  const member = (index) => {
    const { name, rank, failed, outcome } = contents.tests[index];
    const notes = [rank ? " kept" : "", element("span", [failed ? ` ${outcome}` : ""], "failed")];
    return element("li", [button(name, () => showOnMap(index)), ...notes]);
  };
  const title = `${counted(group.length, "test")}: ${contents.tests[group[0]].name} and ${counted(group.length - 1, "other")}`;
  return foldedList(title, () => group.map(member));
}

const groupedCount = contents.groups.reduce((sum, group) => sum + group.length, 0);
byId("group-count", HTMLElement).append(
  groupedCount ? `${counted(groupedCount, "test")} are in ${counted(contents.groups.length, "group")}.` : "No two tests are.",
);
pager(byId("groups", HTMLElement), byId("more-groups", HTMLButtonElement), 10, groupList)(contents.groups);

for (const kind of new Set(contents.gaps.map((gap) => gap.kind))) {
  const gaps = contents.gaps.filter((gap) => gap.kind === kind);
  const items = () => gaps.map(({ name, reason }) => element("li", [element("code", [name]), " ", reason]));
  byId("gaps", HTMLElement).append(foldedList(`${kind} (${gaps.length})`, items));
}
if (!contents.gaps.length) {
  byId("gaps", HTMLElement).append(element("p", ["Nothing: every included method was traced, and every profile is whole."], "hint"));
}

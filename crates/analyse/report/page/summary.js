/* global contents, byId, element, prose, folded, paged, counted, follow, testList, readAddress */
// What the summary has besides its text: commands to copy, groups of equivalent tests, and gaps in the profiles.
"use strict";

for (const command of document.querySelectorAll(".command")) {
  const [code, copy] = [/** @type {HTMLElement} */ (command.querySelector("code")), element("button", ["Copy"])];
  copy.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      copy.textContent = "Copied";
    } catch {
      // A page that is served without HTTPS has no clipboard.
      getSelection()?.selectAllChildren(code);
      copy.textContent = "Press Ctrl+C";
    }
  });
  copy.addEventListener("blur", () => (copy.textContent = "Copy"));
  command.append(copy);
}

for (const anchor of byId("alerts", HTMLElement).querySelectorAll("a")) {
  follow(anchor, Object.fromEntries(new URLSearchParams(anchor.hash.slice(1))));
}

/** @type {(group: number[]) => HTMLElement} */
function groupList(group) {
  const title = `${counted(group.length, "test")}: ${contents.tests[group[0]].name} and ${counted(group.length - 1, "other")}`;
  return folded([title], () => testList(group, `group of ${group[0]}`), `fold of ${group[0]}`);
}

const groupedCount = contents.groups.reduce((sum, group) => sum + group.length, 0);
byId("group-count", HTMLElement).append(
  groupedCount ? `${counted(groupedCount, "test")} are in ${counted(contents.groups.length, "group")}.` : "No two tests are.",
);
byId("groups", HTMLElement).after(paged(byId("groups", HTMLElement), contents.groups, 10, groupList, "groups"));

/** @type {(gaps: Gap[]) => Children} */
function gapList(gaps) {
  const list = element("ul", []);
  const item = (/** @type {Gap} */ { name, reason }) => element("li", [element("code", [name]), " ", ...prose(reason)]);
  return [list, paged(list, gaps, 50, item, `list of ${gaps[0].kind}`)];
}

for (const kind of new Set(contents.gaps.map((gap) => gap.kind))) {
  const gaps = contents.gaps.filter((gap) => gap.kind === kind);
  byId("gaps", HTMLElement).append(folded([`${kind} (${gaps.length})`], () => gapList(gaps), kind));
}
if (!contents.gaps.length) {
  byId("gaps", HTMLElement).append(element("p", ["Nothing: every included method was traced, and every profile is whole."], "hint"));
}

// This is the last script, so every watcher is in place.
readAddress();

/* global byId, state, watch, follow */
// The tabs. This is the first watcher, so that the others can measure and scroll what it has shown.
"use strict";

const tabs = [...byId("tabs", HTMLElement).querySelectorAll("a")];
tabs.forEach((tab) => follow(tab, { view: tab.dataset.view, file: "", line: "" }));

watch(["view"], () => {
  const current = tabs.find((tab) => tab.dataset.view === state.view) ?? tabs[0];
  tabs.forEach((tab) => (tab.ariaCurrent = tab === current ? "page" : null));
  document.body.dataset.view = current.dataset.view;
  for (const part of document.querySelectorAll("[data-views]")) {
    part.toggleAttribute("hidden", !part.matches(`[data-views~="${current.dataset.view}"]`));
  }
});

byId("print", HTMLButtonElement).addEventListener("click", () => window.print());

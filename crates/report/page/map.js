/* exported showOnMap */
/* global contents, byId, element, counted, details */
// The map of the suite. Marks differ in shape as well as in colour.
"use strict";

const map = byId("map", SVGSVGElement);
const chosenPanel = byId("chosen", HTMLElement);
const MARGIN = 16;
const MAX_ZOOM = 256;
/** How many pixels a click may miss by. */
const REACH = 24;
const MARKS = {
  other: "m-2 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
  kept: "m-3-3h6v6h-6z",
  failed: "m-5-5l10 10m-10 0l10-10",
  chosen: "m-10 0a10 10 0 1 0 20 0a10 10 0 1 0-20 0",
};
/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const spots = contents.tests.flatMap((test, index) =>
  test.position ? [{ test, index, position: test.position, pixel: /** @type {Point} */ ([0, 0]) }] : [],
);
/** @typedef {typeof spots[number]} Spot */
const [lows, highs] = [Math.min, Math.max].map((extreme) =>
  [0, 1].map((axis) => spots.reduce((most, spot) => extreme(most, spot.position[axis]), 0)),
);
let zoom = 1;
/** @type {Spot | undefined} */
let chosenSpot;

/** @type {(kind: string, outline: string) => SVGPathElement} */
function mark(kind, outline) {
  const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
  path.setAttribute("class", `mark-${kind}`);
  path.setAttribute("d", outline);
  return path;
}

/**
 * The convex hull, by Andrew's monotone chain.
 * @type {(members: Spot[]) => string}
 */
function hull(members) {
  const points = members.map((spot) => spot.pixel).sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  /** @type {(sorted: Point[]) => Point[]} */
  const half = (sorted) => {
    /** @type {Point[]} */
    const chain = [];
    for (const point of sorted) {
      while (chain.length > 1) {
        const [a, b] = chain.slice(-2);
        if ((b[0] - a[0]) * (point[1] - a[1]) > (b[1] - a[1]) * (point[0] - a[0])) break;
        chain.pop();
      }
      chain.push(point);
    }
    return chain;
  };
  return `M${[...half(points), ...half([...points].reverse())].join("L")}z`;
}

/** Zooming in centres the chosen test. Both axes have one scale, so that distances can be compared. */
function drawMap() {
  const size = [map.clientWidth, map.clientHeight];
  const fit = Math.min(...size.map((pixels, axis) => (pixels - 2 * MARGIN) / (highs[axis] - lows[axis] || 1e-9)));
  const centre = zoom > 1 && chosenSpot ? chosenSpot.position : lows.map((low, axis) => (low + highs[axis]) / 2);
  /** @type {Map<number, Spot[]>} */
  const clusters = new Map();
  for (const spot of spots) {
    const [x, y] = spot.position.map((at, axis) => Math.round(10 * (size[axis] / 2 + (at - centre[axis]) * fit * zoom)));
    spot.pixel = [x / 10, y / 10];
    if (!clusters.has(spot.test.cluster)) clusters.set(spot.test.cluster, []);
    clusters.get(spot.test.cluster)?.push(spot);
  }
  /** @type {(kind: keyof typeof MARKS, isMeant: (spot: Spot) => boolean) => SVGPathElement} */
  const layer = (kind, isMeant) => mark(kind, spots.filter(isMeant).map((it) => `M${it.pixel}${MARKS[kind]}`).join(""));
  map.replaceChildren(
    mark("cluster", [...clusters.values()].filter((members) => members.length > 1).map(hull).join("")),
    layer("other", ({ test }) => test.rank === null),
    layer("kept", ({ test }) => test.rank !== null),
    layer("failed", ({ test }) => test.failed),
    mark("chosen-cluster", chosenSpot ? hull(clusters.get(chosenSpot.test.cluster) ?? []) : ""),
    layer("chosen", (spot) => spot === chosenSpot),
  );
}

/** @type {(index: number) => void} */
function choose(index) {
  chosenSpot = spots.find((spot) => spot.index === index);
  chosenPanel.replaceChildren(...details(index, showOnMap));
  drawMap();
}

/** @type {(index: number) => void} */
function showOnMap(index) {
  choose(index);
  chosenPanel.focus();
}

/**
 * Of tests on one point, a failed or kept one is chosen.
 * @type {(cost: (spot: Spot) => number) => void}
 */
function chooseCheapest(cost) {
  const costs = spots.map((spot) => cost(spot) - (spot.test.failed ? 0.02 : 0) - (spot.test.rank ? 0.01 : 0));
  const least = costs.reduce((a, b) => Math.min(a, b), Infinity);
  if (least < Infinity) choose(spots[costs.indexOf(least)].index);
}

/** @type {(factor: number) => void} */
function zoomBy(factor) {
  zoom = Math.min(MAX_ZOOM, Math.max(1, zoom * factor));
  drawMap();
}

map.addEventListener("click", (event) => {
  const { left, top } = map.getBoundingClientRect();
  chooseCheapest(({ pixel }) => {
    const distance = Math.hypot(left + map.clientLeft + pixel[0] - event.clientX, top + map.clientTop + pixel[1] - event.clientY);
    return distance <= REACH ? distance : Infinity;
  });
});
map.addEventListener("keydown", (event) => {
  const arrow = ARROWS[event.key];
  if (!arrow || event.altKey || event.metaKey) return;
  event.preventDefault();
  const [fromX, fromY] = chosenSpot?.pixel ?? [map.clientWidth / 2, map.clientHeight / 2];
  chooseCheapest(({ pixel }) => {
    const [x, y] = [pixel[0] - fromX, pixel[1] - fromY];
    const [ahead, aside] = [x * arrow[0] + y * arrow[1], x * arrow[1] - y * arrow[0]];
    if (!chosenSpot) return Math.hypot(x, y);
    return ahead > 0 ? ahead + 2 * Math.abs(aside) : Infinity;
  });
});
byId("zoom-in", HTMLButtonElement).addEventListener("click", () => zoomBy(2));
byId("zoom-out", HTMLButtonElement).addEventListener("click", () => zoomBy(0.5));
window.addEventListener("resize", drawMap);

for (const [kind, outline, meaning] of [
  ["kept", MARKS.kept, "kept"],
  ["other", MARKS.other, "left out"],
  ["failed", MARKS.failed, "failed"],
  ["cluster", "m-8 3l5-9l11 3l-3 9z", "cluster"],
]) {
  const sample = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  sample.append(mark(kind, `M9 9${outline}`));
  byId("legend", HTMLElement).append(element("span", [sample, meaning]));
}
const isSample = spots.length < contents.tests.length;
byId("map-note", HTMLElement).append(`${isSample ? "A sample of " : ""}${counted(spots.length, "test")}`);
drawMap();

/* exported map, spots, camera, HOME, pixelsPerUnit, toPixel, isInSight, drawMap */
/* global contents, byId, element, chosenTest */
// Draws the map of the suite. Marks differ in shape as well as in colour.
"use strict";

const map = byId("map", SVGSVGElement);
const MARGIN = 16;
const MARKS = {
  dropped: "m-2 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
  given: "m0-4l4 4l-4 4l-4-4z",
  kept: "m-3-3h6v6h-6z",
  failed: "m-5-5l10 10m-10 0l10-10",
  chosen: "m-10 0a10 10 0 1 0 20 0a10 10 0 1 0-20 0",
};

const spots = contents.tests.flatMap((test, index) => (test.position ? [{ test, index, position: test.position }] : []));
/** @typedef {typeof spots[number]} Spot */
const [lows, highs] = [Math.min, Math.max].map((extreme) =>
  [0, 1].map((axis) => spots.reduce((most, spot) => extreme(most, spot.position[axis]), 0)),
);
const HOME = { zoom: 1, centre: /** @type {Point} */ (lows.map((low, axis) => (low + highs[axis]) / 2)) };
const camera = { ...HOME };
/** In pixels, as last drawn. */
let mapSize = [0, 0];

/** @type {Map<number, Point[]>} */
const outlines = new Map();
spots.forEach(({ test }) => outlines.set(test.cluster, []));
spots.forEach(({ test, position }) => outlines.get(test.cluster)?.push(position));
outlines.forEach((points, cluster) => outlines.set(cluster, hull(points)));

/**
 * The convex hull, by Andrew's monotone chain.
 * @type {(points: Point[]) => Point[]}
 */
function hull(points) {
  points.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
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
  return [...half(points), ...half([...points].reverse())];
}

/** Both axes have one scale, so that distances can be compared. */
function pixelsPerUnit() {
  const fit = (/** @type {number} */ axis) => (mapSize[axis] - 2 * MARGIN) / (highs[axis] - lows[axis] || 1e-9);
  return camera.zoom * Math.min(fit(0), fit(1));
}

/** @type {(position: Point) => Point} */
function toPixel([x, y]) {
  const scale = pixelsPerUnit();
  const [left, top] = [(x - camera.centre[0]) * scale, (y - camera.centre[1]) * scale];
  return [Math.round(mapSize[0] / 2 + left), Math.round(mapSize[1] / 2 + top)];
}

/** @type {(pixel: Point, margin: number) => boolean} */
const isInSight = ([x, y], margin) => Math.min(x, y, mapSize[0] - x, mapSize[1] - y) >= margin;

/** @type {(kind: string, outline: string) => SVGPathElement} */
function mark(kind, outline) {
  const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
  path.setAttribute("class", `mark-${kind}`);
  path.setAttribute("d", outline);
  return path;
}

/** @type {(kind: string, spot: Spot) => boolean} */
const hasMark = (kind, { test }) => (kind === "failed" ? test.failed : test.status === kind);

function drawMap() {
  mapSize = [map.clientWidth, map.clientHeight];
  if (!mapSize[0]) return;
  /** @type {(kind: keyof typeof MARKS, meant: Spot[]) => SVGPathElement} */
  const layer = (kind, meant) => {
    const pixels = meant.map((spot) => toPixel(spot.position)).filter((pixel) => isInSight(pixel, -MARGIN));
    return mark(kind, [...new Set(pixels.map(String))].map((pixel) => `M${pixel}${MARKS[kind]}`).join(""));
  };
  /** @type {(corners?: Point[]) => string} */
  const outline = (corners = []) => (corners.length > 2 ? `M${corners.map(toPixel).join("L")}z` : "");
  const index = chosenTest();
  const chosen = spots.filter((spot) => spot.index === index);
  const kinds = /** @type {const} */ (["dropped", "given", "kept", "failed"]);
  map.replaceChildren(
    mark("cluster", [...outlines.values()].map((corners) => outline(corners)).join("")),
    ...kinds.map((kind) => layer(kind, spots.filter((spot) => hasMark(kind, spot)))),
    mark("chosen-cluster", outline(outlines.get(chosen[0]?.test.cluster))),
    layer("chosen", chosen),
  );
  map.classList.toggle("zoomed", camera.zoom > 1);
}

const marksInUse = Object.entries(MARKS).filter(([kind]) => spots.some((spot) => hasMark(kind, spot)));
for (const [kind, outline] of [...marksInUse, ["cluster", "m-8 3l5-9l11 3l-3 9z"]]) {
  const sample = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  sample.append(mark(kind, `M9 9${outline}`));
  byId("legend", HTMLElement).append(element("span", [sample, kind]));
}

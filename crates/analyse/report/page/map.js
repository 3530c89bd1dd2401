/* global contents, byId, element, counted, state, watch, go, testList, byImportance, chosenTest */
/* global map, spots, camera, HOME, pixelsPerUnit, toPixel, isInSight, drawMap */
// Choosing, zooming and panning on the map.
"use strict";

const MAX_ZOOM = 1024;
/** In pixels: how far a click may miss, how far a mark extends, and how far a click may slip before it is a drag. */
const [REACH, MARK_RADIUS, SLIP] = [24, 8, 4];
const PAN_STEP = 60;
/** @type {Record<string, [axis: number, sign: number]>} */
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [1, -1], ArrowDown: [1, 1] };

/** By axis. Stepping along an order reaches every test, also those that share a point. */
const orders = [0, 1].map((axis) => [...spots].sort((a, b) => a.position[axis] - b.position[axis]));
const spotsByTest = new Map(spots.map((spot) => [spot.index, spot]));
const chosenSpot = () => spotsByTest.get(chosenTest() ?? -1);

/** @type {(pixel: Point, radius: number) => {index: number, distance: number}[]} */
function testsAround([x, y], radius) {
  const measured = spots.map(({ index, position }) => {
    const pixel = toPixel(position);
    return { index, distance: Math.hypot(pixel[0] - x, pixel[1] - y) };
  });
  return measured.filter(({ distance }) => distance <= radius);
}

function listOverlaps() {
  const spot = chosenSpot();
  const tests = spot ? testsAround(toPixel(spot.position), MARK_RADIUS).map(({ index }) => index) : [];
  const parts = [element("h4", [`${counted(tests.length, "test")} at this point`]), ...testList(tests, `around ${tests[0]}`, "map")];
  byId("overlaps", HTMLElement).replaceChildren(...(tests.length > 1 ? parts : []));
}

/** @type {(event: MouseEvent) => Point} */
function pixelOf({ clientX, clientY }) {
  const { left, top } = map.getBoundingClientRect();
  return [clientX - left - map.clientLeft, clientY - top - map.clientTop];
}

/**
 * A cross is drawn over other marks, so a click anywhere on it means the failure.
 * @type {(pixel: Point) => void}
 */
function chooseAt(pixel) {
  const near = testsAround(pixel, REACH).sort((a, b) => a.distance - b.distance || byImportance(a.index, b.index));
  const meant = near.find(({ index, distance }) => contents.tests[index].failed && distance <= MARK_RADIUS) ?? near[0];
  if (meant) go({ test: contents.tests[meant.index].name });
}

/** @type {(pixels: number[]) => void} */
function panBy(pixels) {
  camera.centre = /** @type {Point} */ (camera.centre.map((at, axis) => at + pixels[axis] / pixelsPerUnit()));
  drawMap();
}

/** @type {(view: Partial<typeof HOME>) => void} */
function look(view) {
  Object.assign(camera, view);
  drawMap();
  listOverlaps();
}

/**
 * Zooms towards the chosen test. Without one in sight it takes the test nearest the middle, which may itself be empty.
 * @type {(factor: number) => void}
 */
function zoomBy(factor) {
  const [zoom, chosen] = [Math.min(MAX_ZOOM, camera.zoom * factor), chosenSpot()];
  const [nearest] = testsAround(toPixel(camera.centre), Infinity).sort((a, b) => a.distance - b.distance);
  const target = chosen && isInSight(toPixel(chosen.position), 0) ? chosen : spotsByTest.get(nearest?.index);
  look(zoom <= 1 || !target ? HOME : { zoom, centre: target.position });
}

/** @type {{last: Point, travelled: number} | undefined} */
let press;
map.addEventListener("pointerdown", (event) => {
  press = { last: pixelOf(event), travelled: 0 };
  map.setPointerCapture(event.pointerId);
});
map.addEventListener("pointermove", (event) => {
  if (!press || !map.hasPointerCapture(event.pointerId)) return;
  const [last, now] = [press.last, pixelOf(event)];
  const move = last.map((at, axis) => at - now[axis]);
  press = { last: now, travelled: press.travelled + Math.hypot(...move) };
  if (press.travelled > SLIP && camera.zoom > 1) panBy(move);
});
map.addEventListener("click", (event) => {
  if (!press || press.travelled <= SLIP) chooseAt(pixelOf(event));
  press = undefined;
});

map.addEventListener("keydown", (event) => {
  if (!Object.hasOwn(ARROWS, event.key) || event.altKey || event.metaKey || !spots.length) return;
  event.preventDefault();
  const [[axis, sign], from] = [ARROWS[event.key], chosenSpot()];
  if (event.shiftKey) return panBy([0, 1].map((other) => (other === axis ? sign * PAN_STEP : 0)));
  const at = from ? orders[axis].indexOf(from) + sign : Math.min(sign, 0);
  go({ test: orders[axis].at(at % spots.length)?.test.name }, Boolean(from));
});

byId("zoom-in", HTMLButtonElement).addEventListener("click", () => zoomBy(2));
byId("zoom-out", HTMLButtonElement).addEventListener("click", () => zoomBy(0.5));
byId("zoom-reset", HTMLButtonElement).addEventListener("click", () => look(HOME));
new ResizeObserver(drawMap).observe(map);

watch(["view", "test"], () => {
  if (state.view !== "map") return;
  drawMap();
  const position = chosenSpot()?.position;
  if (position && !isInSight(toPixel(position), MARK_RADIUS)) look({ centre: position });
  else listOverlaps();
  // On a phone the panel covers the lower part of the screen.
  const isCovered = getComputedStyle(byId("chosen", HTMLElement)).position === "fixed";
  if (position) map.scrollIntoView({ block: isCovered ? "start" : "nearest" });
});

const unplaced = contents.tests.length - spots.length;
byId("map-note", HTMLElement).append(counted(spots.length, "test"), unplaced ? `, and ${unplaced} without a place` : "");

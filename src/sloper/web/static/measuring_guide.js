// The drawing and instructions for taking a measurement.

import { byId, getLabel, parseSvg, setChildren } from "./dom.js";

const CROP_MARGIN = 8; // in SVG user units
const CUSTOM_MEASUREMENT_INSTRUCTIONS = "There is no guide for this measurement. Use the method that the size chart's publisher specifies.";
const fetchAsset = (fileName) => fetch(`/static/measuring/${fileName}`);
const guideEntries = fetchAsset("guide.json").then((response) => response.json());
const drawingCache = {};
let latestName;

/** Return a drawing's SVG text. If the server is unreachable, return undefined, and retry on the next call. */
async function loadDrawing(fileName) {
  drawingCache[fileName] ??= await fetchAsset(fileName).then((response) => response.text(), () => undefined);
  return drawingCache[fileName];
}

/** Show the drawing, instructions and common error for the measurement `name`, unless a later call supersedes this one. */
export async function showGuide(name) {
  latestName = name;
  const { drawing, instructions = CUSTOM_MEASUREMENT_INSTRUCTIONS, common_error: commonError } = (await guideEntries)[name] ?? {};
  const svgText = drawing && (await loadDrawing(drawing));
  if (latestName !== name) return;
  const guide = byId("guide");
  guide.querySelector("h2").textContent = getLabel(name);
  guide.querySelector(".instructions").textContent = instructions;
  guide.querySelector(".common-error").textContent = commonError ? `Common mistake: ${commonError[0].toLowerCase()}${commonError.slice(1)}` : "";
  setChildren(guide.querySelector(".drawing"), svgText && parseSvg(svgText));
  if (svgText) isolateMeasurement(guide.querySelector("svg"), name);
}

/** Remove the labels and every other measurement from `svg`, and crop it horizontally. */
function isolateMeasurement(svg, name) {
  for (const element of svg.querySelectorAll(`g[id]:not([id="${name}"]), g[id] .label, g > rect`)) element.remove();
  svg.querySelector("desc").textContent = `Where the tape goes for the ${getLabel(name).toLowerCase()}.`;
  const viewBox = svg.viewBox.baseVal;
  const bounds = svg.querySelector("g").getBBox();
  if (!bounds.width) return; // the guide is hidden
  const leftX = Math.max(0, bounds.x - CROP_MARGIN);
  const rightX = Math.min(viewBox.width, bounds.x + bounds.width + CROP_MARGIN);
  svg.setAttribute("viewBox", `${leftX} 0 ${rightX - leftX} ${viewBox.height}`);
  svg.removeAttribute("width");
  svg.removeAttribute("height");
}

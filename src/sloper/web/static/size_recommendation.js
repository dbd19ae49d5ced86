// The result of /api/assign in a wearer's words. A good fit is within the size's ranges, an acceptable one a little outside, and a poor one is a special order.

import { convertUnit, formatLabels, formatPercent, getDisplayUnit, getLabel, h, renderFitBar, renderHeadline, renderNote, renderParagraphs } from "./dom.js";

const SIDES = ["tight", "loose"];
const FIT_PHRASES = { good: "a good fit", acceptable: "an acceptable fit" };
const CLOSE_FIT_WORDS = { tight: "snug", loose: "roomy" };

/** Return `probability` as a percentage that never claims certainty. */
function formatProbability(probability) {
  if (probability > 0.99) return "over 99%";
  return probability < 0.01 ? "under 1%" : formatPercent(probability);
}

/** Return the measurements of `assignment` that were measured, and are `outside` the size's range or `nearEdge` within it, on `side`. */
function listFindings(assignment, side) {
  const measuredNames = assignment[side].filter((name) => !assignment.measurements[name].estimated);
  const isOutside = (name) => assignment[`too_${side}`].includes(name);
  return { outside: measuredNames.filter(isOutside), nearEdge: measuredNames.filter((name) => !isOutside(name)) };
}

/** Return a sentence for each side on which measurements are outside the size's range, then for those near its edge. */
function formatFindings(assignment) {
  const findings = SIDES.map((side) => ({ side, ...listFindings(assignment, side) }));
  const outsideLines = findings.map(({ side, outside }) => outside.length > 0 && `Outside this size's range: it is ${side} in ${formatLabels(outside)}.`);
  const nearEdgeLines = findings.map(({ side, nearEdge }) => nearEdge.length > 0 && `Near the edge of its range: it may feel ${CLOSE_FIT_WORDS[side]} in ${formatLabels(nearEdge)}.`);
  return [...outsideLines, ...(assignment.fit_class === "poor" ? [] : nearEdgeLines)];
}

/** Return the [value, caption] of the headline. For an estimated body, `fit_class` is the median class, so "probably" means at least 50%. */
function formatHeadline({ size, fit_class: fitClass, probability, acceptable_probability: acceptableProbability }, isEstimated) {
  if (!fitClass) return [size, "is the nearest size."];
  if (fitClass === "poor") {
    const isCertain = !isEstimated || acceptableProbability === 0;
    return isCertain ? ["No size fits", `The nearest, ${size}, is a poor fit. Ask for a special order.`] : ["Probably none", `The nearest, ${size}, is probably a poor fit.`];
  }
  if (!isEstimated) return [size, `is ${FIT_PHRASES[fitClass]}.`];
  return [size, fitClass === "acceptable" && probability > 0 ? "is probably an acceptable fit or better." : `is probably ${FIT_PHRASES[fitClass]}.`];
}

/** Return a sentence about the second choice, or undefined if it is not worth trying. */
function formatSecondChoice({ fit_class: fitClass, second_size: size, second_fit_class: secondClass, second_probability: probability }, isEstimated) {
  if (!fitClass || fitClass === "poor") return undefined;
  if (isEstimated) return probability >= 0.01 ? `The second choice is ${size}, whose chance of a good fit is ${formatProbability(probability)}.` : undefined;
  return secondClass in FIT_PHRASES ? `The second choice, ${size}, is ${FIT_PHRASES[secondClass]}.` : "No other size fits.";
}

/** Render the recommended size of `assignment`, with its other labels, its fit class and the second choice. */
export function renderRecommendation(assignment) {
  const { fit_class: fitClass, labels, measurements, probability, acceptable_probability: acceptableProbability } = assignment;
  const estimatedNames = Object.keys(measurements).filter((name) => measurements[name].estimated);
  const isEstimated = estimatedNames.length > 0;
  const labelText = Object.entries(labels).map((label) => label.join(" ")).join(" · ");
  const showsProbabilities = isEstimated && acceptableProbability > 0;
  const advice = isEstimated && acceptableProbability !== 0 && `To be sure, measure your ${formatLabels(estimatedNames)}.`;
  return [
    renderHeadline(...formatHeadline(assignment, isEstimated)),
    labelText && fitClass !== "poor" && h("p", { className: "size-labels" }, labelText),
    showsProbabilities && [renderFitBar(probability, 1 - acceptableProbability, formatProbability), renderNote(["The chance of each kind of fit. An acceptable one is a little tight or loose somewhere."])],
    renderParagraphs([...formatFindings(assignment), formatSecondChoice(assignment, isEstimated), advice]),
  ];
}

/** Render the measurement `name` of `assignment` as a marker on a bar. The recommended size's range spans 20% to 80% of the bar. */
export function renderRange(assignment, name, lengthUnit) {
  const { value, low, high, estimated: isEstimated, unit: responseUnit } = assignment.measurements[name];
  const unit = getDisplayUnit(name, lengthUnit);
  const formatValue = (quantity) => +convertUnit(quantity, responseUnit, unit).toFixed(1);
  let range = high && `up to ${formatValue(high)}`;
  if (low) range = high ? `${formatValue(low)} to ${formatValue(high)}` : `${formatValue(low)} or more`;
  const positionPercent = low && high && Math.min(98, Math.max(2, 20 + (60 * (value - low)) / (high - low)));
  const label = `${getLabel(name)}: ${isEstimated ? "about " : ""}${formatValue(value)} ${unit}`;
  return [
    h("p", { className: "range-labels" }, h("span", {}, label), h("small", {}, range && `good fit: ${range}`)),
    positionPercent && h("div", { className: "range", ariaHidden: "true" }, h("i", { className: isEstimated ? "estimated" : "", style: `left: ${positionPercent}%` })),
  ];
}

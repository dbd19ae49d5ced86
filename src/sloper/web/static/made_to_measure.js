// The "Made to measure" page, which updates the estimates and the pattern on each keystroke.

import { downloadFile, postJson } from "./api.js";
import { byId, config, formatLabels, h, parseSvg, renderNote, renderNotices, renderTable, saveBlob, setChildren } from "./dom.js";
import { coalesceCalls, preserveLengthUnits, readForm, readOptions, selectStyleFieldset } from "./forms.js";
import { MeasurementInputs } from "./measurement_inputs.js";
import { clearErrors, formatMessages, showError } from "./messages.js";
import { clearTryOn, runTryOn } from "./try_on.js";

const BASIC_MEASURES = ["stature", "weight", "age"];
const LABEL_FONT_SIZE_MM = 38;
const form = byId("made-to-measure");
const recommendation = byId("recommendation");
const measurementInputs = new MeasurementInputs(form, byId("person"), () => updatePattern());
let displayedRequest; // the request for the displayed pattern

/** Estimate the missing measurements and draft the sewing pattern from the form's current values, and show both. */
const updatePattern = coalesceCalls(async (isSuperseded) => {
  const { garment, sex, unit, name } = readForm(form);
  const style = readOptions(selectStyleFieldset(form, garment));
  measurementInputs.showRows([...BASIC_MEASURES, ...config.garments[garment].measures]);
  byId("try-on").hidden = !config.garments[garment].supportsTryOn;
  clearErrors(form);
  const { measurements, hasErrors } = measurementInputs.readValues();
  if (hasErrors) return invalidatePattern();
  if (Object.keys(measurements).every((measure) => measure === "age")) return showPlaceholder();
  const person = { measurements, sex: sex || null, unit };
  const request = { garment, body: { ...person, ...style, name }, materials: byId("materials-panel").open };
  if (JSON.stringify(request) === JSON.stringify(displayedRequest)) return;
  try {
    const estimate = await postJson("estimate", { ...person, garment });
    const result = await postJson(`draft/${garment}`, { ...request.body, materials: request.materials });
    showEstimate(estimate, result.figures.measure_first[0], unit);
    showPattern(result, request);
  } catch (error) {
    invalidatePattern();
    if (!isSuperseded()) showError(form, error);
  }
});

/** Dim the pattern and disable its download, because it no longer matches the inputs. */
function invalidatePattern() {
  displayedRequest = undefined;
  byId("pattern-actions").disabled = true;
  byId("thumbnail").hidden = true;
  byId("pattern").classList.add("stale");
  measurementInputs.showEstimates({});
  for (const id of ["warnings", "materials"]) setChildren(byId(id));
  setChildren(recommendation, "There is no pattern until the error in the form is corrected.");
  clearTryOn();
}

function setPatternVisible(isVisible) {
  byId("placeholder").hidden = isVisible;
  for (const id of ["pattern", "materials-panel"]) byId(id).hidden = !isVisible;
}

/** Replace the sewing pattern with a prompt for the first measurement. */
function showPlaceholder() {
  invalidatePattern();
  setChildren(recommendation, "Start with the height. Every measurement that you add improves the estimates of the others.");
  setPatternVisible(false);
}

/** Show the estimates. Recommend `uncertainName`, which is too uncertain to cut from, or else the most informative measurement. */
function showEstimate({ measurements, measure_next: [nextMeasurement] }, uncertainName, unit) {
  const name = uncertainName ?? nextMeasurement?.measure;
  measurementInputs.showEstimates(measurements, name);
  if (!name) return setChildren(recommendation, "Everything that this pattern needs is measured.");
  const link = h("button", { type: "button", className: "link-button", onclick: () => measurementInputs.focusRow(name) }, formatLabels([name]));
  if (uncertainName) return setChildren(recommendation, "Measure the ", link, " next. Its estimate is too uncertain to cut from.");
  const errorReduction = `from ${nextMeasurement.error_before.toFixed(2)} to ${nextMeasurement.error_after.toFixed(2)} ${unit}`;
  return setChildren(recommendation, "For better estimates, measure the ", link, `: the typical error falls ${errorReduction}.`);
}

/** Show the sewing pattern in `result`, from /api/draft, and record its `request`. Clear the try-on if the pattern changed. */
function showPattern(result, request) {
  const { drawings, summary, warnings, tables } = result;
  if (JSON.stringify([request.garment, request.body]) !== JSON.stringify([displayedRequest?.garment, displayedRequest?.body])) clearTryOn();
  displayedRequest = request;
  setChildren(byId("pattern"), parseSvg(drawings.svg));
  setChildren(byId("thumbnail").firstChild, parseSvg(drawings.svg.replaceAll(' id="', ' data-id="'))); // ids must be unique
  setChildren(byId("warnings"), renderNotices(formatMessages(result, warnings)));
  setChildren(byId("materials"), renderNote(formatMessages(result, summary)), tables.map(renderTable));
  byId("thumbnail").hidden = false;
  byId("pattern").classList.remove("stale");
  byId("pattern-actions").disabled = false;
  setPatternVisible(true);
  for (const piece of byId("pattern").querySelectorAll(".piece")) addPieceLabel(piece);
}

/** Write the name of the pattern piece on its SVG group `piece`, if there is space. The name is always available as a tooltip. */
function addPieceLabel(piece) {
  const { x, y, width, height } = piece.getBBox();
  const name = piece.querySelector("title").textContent;
  if (width < name.length * LABEL_FONT_SIZE_MM * 0.7 || height < 6 * LABEL_FONT_SIZE_MM) return;
  const label = piece.appendChild(document.createElementNS(piece.namespaceURI, "text"));
  for (const [attribute, value] of Object.entries({ x: x + width / 2, y: y + height / 3, "font-size": LABEL_FONT_SIZE_MM })) label.setAttribute(attribute, value);
  label.textContent = name;
}

/** Wait until the pattern reflects the last keystroke, then call `action` with its request. */
async function runPatternAction(action) {
  await updatePattern();
  if (displayedRequest) await action(displayedRequest).catch((error) => showError(form, error).scrollIntoView({ block: "center" }));
}

/** Save the pattern under its wearer's name and garment, so that customers' patterns are not mixed up. */
async function downloadPattern({ garment, body }) {
  const [blob, fileName] = await downloadFile(`draft/${garment}?format=${byId("format").value}`, body);
  saveBlob(blob, [...(body.name.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []), garment, fileName].join("-"));
}

preserveLengthUnits(form, form);
byId("download").addEventListener("click", () => runPatternAction(downloadPattern));
byId("try-on").addEventListener("click", () => runPatternAction(runTryOn));
byId("materials-panel").addEventListener("toggle", updatePattern);
form.addEventListener("input", updatePattern);
updatePattern();

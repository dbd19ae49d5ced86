// An input row for each of a person's measurements, in the form's unit.

import { config, convertUnit, getDisplayUnit, getLabel, h, setChildren } from "./dom.js";
import { TYPING_DEBOUNCE_MS } from "./forms.js";
import { showGuide } from "./measuring_guide.js";
import { showError } from "./messages.js";

const UNITLESS_NUMBER = /^\d+([.,]\d*)?$/;
const INCOMPLETE_VALUE = /^\d+( +\d+\/?| *f| *(ft|') *\d* *i| *[ciklms])$|^[.,]$/;
const parseUnitless = (text) => (UNITLESS_NUMBER.test(text) ? Number(text.replace(",", ".")) : NaN);

/** Return `value` trimmed, with a height's shorthand expanded: "1,72" is in metres, and "5 6" in feet and inches. */
function normaliseValue(name, value, lengthUnit) {
  const text = value.trim();
  if (name !== "stature") return text;
  if (lengthUnit === "in") return text.replace(/^([3-7])[ -]+(\d|1[01])$/, `$1'$2"`);
  return /^[12][.,]\d\d?$/.test(text) ? String(Math.round(100 * parseUnitless(text))) : text;
}

export class MeasurementInputs {
  #form;
  #container;
  #lengthUnit;
  #rows = new Map();
  #activeInput; // the input that is being typed in, whose value may be incomplete

  /** `onTypingEnd` is called when typing stops, so that a value that `readValues` skipped as incomplete can be validated. */
  constructor(form, container, onTypingEnd) {
    this.#form = form;
    this.#container = container;
    this.#lengthUnit = form.elements.unit.value;
    for (const radio of form.elements.unit) radio.addEventListener("input", () => this.#changeUnit(radio.value));
    let timer;
    const setActiveInput = (input, timeout) => {
      this.#activeInput = input;
      clearTimeout(timer);
      timer = setTimeout(() => {
        this.#activeInput = undefined;
        onTypingEnd();
      }, timeout);
    };
    container.addEventListener("input", ({ target }) => setActiveInput(target, 2 * TYPING_DEBOUNCE_MS));
    container.addEventListener("focusout", () => setActiveInput(undefined, 0));
    showGuide("stature");
  }

  /** Show the rows for `names`, and any other built-in measurement that has a value, since it is still sent. */
  showRows(names) {
    const filledNames = [...this.#rows.keys()].filter((name) => this.#rows.get(name).input.value && name in config.measurements);
    const elements = [...new Set([...names, ...filledNames])].map((name) => this.#getRow(name).element);
    const { children } = this.#container;
    if (elements.length !== children.length || elements.some((element, index) => element !== children[index])) {
      setChildren(this.#container, elements);
    }
  }

  /** Return the `measurements` and `hasErrors`, and show each range error. An incomplete value is skipped without one. */
  readValues() {
    const measurements = {};
    let hasErrors = false;
    for (const [name, { input }] of this.#rows) {
      const text = normaliseValue(name, input.value, this.#lengthUnit);
      if (!text || !input.isConnected) continue;
      const unit = getDisplayUnit(name, this.#lengthUnit);
      const limits = config.measurements[name] ?? { minimum: 0, maximum: Infinity };
      const [minimum, maximum] = [limits.minimum, limits.maximum].map((limit) => limit / config.unitFactors[unit]);
      const numericValue = parseUnitless(text);
      if (this.#activeInput === input && (numericValue < minimum || INCOMPLETE_VALUE.test(text))) continue;
      if (numericValue < minimum || numericValue > maximum) {
        const hint = name === "stature" ? ` Feet and inches are written 5'6".` : "";
        showError(this.#form, { field: input.name, message: `${getLabel(name)} must be from ${Math.ceil(minimum)} to ${Math.floor(maximum)} ${unit}, got ${text}.${hint}` });
        hasErrors = true;
      }
      measurements[name] = unit === "lb" && !/[a-z]/i.test(text) ? `${text} lb` : text;
    }
    return { measurements, hasErrors };
  }

  /** Show each estimate in `measurements` as a placeholder with its interval, and highlight the row of `recommendedName`. */
  showEstimates(measurements, recommendedName) {
    for (const [name, row] of this.#rows) {
      const { estimated: isEstimated, value, low, high, unit } = measurements[name] ?? {};
      const formatValue = (quantity) => convertUnit(quantity, unit, getDisplayUnit(name, this.#lengthUnit)).toFixed(1);
      row.input.placeholder = isEstimated ? formatValue(value) : "";
      row.intervalLabel.textContent = isEstimated && low ? `${formatValue(low)}–${formatValue(high)}` : "";
      row.element.classList.toggle("recommended", name === recommendedName);
    }
  }

  /** Focus the input of the measurement `name`, adding its row if it is not shown. */
  focusRow(name) {
    this.showRows([...[...this.#container.children].map((element) => element.dataset.name), name]);
    this.#getRow(name).input.focus();
  }

  /** Return the { element, input, unitLabel, intervalLabel } of the measurement `name`, creating them on first use. */
  #getRow(name) {
    if (this.#rows.has(name)) return this.#rows.get(name);
    const id = `measure-${name}`;
    const input = h("input", { id, name: `measurements.${name}`, onfocus: () => showGuide(name) });
    const unitLabel = h("small", { id: `${id}-unit` });
    const intervalLabel = h("small", { id: `${id}-range` });
    const helpButton = h("button", { type: "button", className: "help-button", ariaLabel: `How to measure: ${getLabel(name)}` }, "?");
    helpButton.setAttribute("popovertarget", "guide");
    helpButton.addEventListener("click", () => setTimeout(showGuide, 0, name)); // after the popover has opened
    input.setAttribute("aria-describedby", `${unitLabel.id} ${intervalLabel.id}`);
    const element = h("div", { className: "field measurement" }, h("label", { htmlFor: id }, getLabel(name)), input, unitLabel, intervalLabel, helpButton);
    element.dataset.name = name;
    this.#rows.set(name, { element, input, unitLabel, intervalLabel });
    this.#showUnit(name);
    return this.#rows.get(name);
  }

  /** Update the unit label and the on-screen keyboard of the measurement `name` for the current length unit. */
  #showUnit(name) {
    const { input, unitLabel } = this.#rows.get(name);
    input.inputMode = this.#lengthUnit === "in" ? "text" : "decimal"; // a phone's number pad cannot type 5'6" or 15 1/2
    unitLabel.textContent = getDisplayUnit(name, this.#lengthUnit).replace("years", "yr");
  }

  /** Switch to `lengthUnit`, preserving each quantity: convert plain numbers, and append the old unit to other unitless values. */
  #changeUnit(lengthUnit) {
    const oldLengthUnit = this.#lengthUnit;
    this.#lengthUnit = lengthUnit;
    for (const [name, { input }] of this.#rows) {
      const text = normaliseValue(name, input.value, oldLengthUnit);
      const [oldUnit, newUnit] = [getDisplayUnit(name, oldLengthUnit), getDisplayUnit(name, lengthUnit)];
      if (UNITLESS_NUMBER.test(text)) input.value = +convertUnit(parseUnitless(text), oldUnit, newUnit).toFixed(newUnit === "in" ? 2 : 1);
      else if (text && !/[a-z'"’”′″]/i.test(text)) input.value = `${text} ${oldUnit}`;
      else input.value = text;
      this.#showUnit(name);
    }
  }
}

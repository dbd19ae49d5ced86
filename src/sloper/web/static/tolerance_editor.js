// The editable tables of tolerances and limits. An unedited value stays exact, whichever unit displays it.

import { config, convertUnit, getLabel, h, listMeasurementOptions, renderSelect, setChildren } from "./dom.js";

const SIDE_LABELS = { tight: "larger", loose: "smaller" };
const SIDES = Object.keys(SIDE_LABELS);
const DEFAULT_TOLERANCE_MM = { tight: 30, loose: 30 };
const CONSTRAINT_BY_CODE = { invalid_quantity: "must be a number, with or without its unit", limit_inside_tolerance: "must be at least its tolerance" };
const LIMITS_HELP = "Beyond a tolerance the fit is acceptable, up to this limit. Beyond the limit it is poor, and needs a special order. An empty limit is twice its tolerance.";
const isLength = (name) => config.measurements[name]?.kind === "length";

/** Return typed `text` as a number of mm or, if it is not a plain number, as text with a unit for the API to parse. */
function parseLength(text, unit) {
  const numericValue = Number(text.replace(",", "."));
  if (text.trim() && numericValue >= 0) return +convertUnit(numericValue, unit, "mm").toFixed(6);
  return /[a-z"]/i.test(text) ? text : `${text} ${unit}`;
}

/** The tolerance and the limit on one side of one measurement, each as `parseLength` returns it. */
class SideBounds {
  #limit;
  #toleranceAtLimit; // the tolerance when the limit was set

  constructor(tolerance, limit) {
    this.tolerance = tolerance;
    this.limit = limit === config.defaultLimitRatio * tolerance ? undefined : limit;
  }

  /** The explicit limit. It is undefined, which means the default, once an edited tolerance may exceed it. */
  get limit() {
    return this.tolerance === this.#toleranceAtLimit || this.#limit - this.tolerance >= 0 ? this.#limit : undefined;
  }

  set limit(value) {
    this.#limit = value;
    this.#toleranceAtLimit = this.tolerance;
  }
}

/** Return the `SideBounds` of each side, from `values`, which has the keys of a measurement in fit.toml, in mm. */
const createBounds = (values) => Object.fromEntries(SIDES.map((side) => [side, new SideBounds(values[side], values[`${side}_limit`])]));

/** Edits how much larger ("tight") or smaller ("loose") than a garment size each body measurement may be. */
export class ToleranceEditor {
  #container;
  #onChange;
  #unit;
  #bounds = {}; // `SideBounds` by measurement and side
  #limitsTable = h("div", { className: "tolerances limits" });

  constructor(container, limitsContainer, onChange) {
    this.#container = container;
    this.#onChange = onChange;
    setChildren(limitsContainer, this.#limitsTable, h("small", {}, LIMITS_HELP));
  }

  /** The names of the measurements that have a tolerance. */
  get measures() {
    return Object.keys(this.#bounds);
  }

  /** The tolerances and the explicit limits, as the `fit` field of an API request. */
  get fit() {
    const listFields = ([side, { tolerance, limit }]) => [[side, String(tolerance)], ...(limit === undefined ? [] : [[`${side}_limit`, String(limit)]])];
    const entries = Object.entries(this.#bounds).map(([name, sides]) => [name, Object.fromEntries(Object.entries(sides).flatMap(listFields))]);
    return { unit: "mm", measures: Object.fromEntries(entries) };
  }

  /** Load the tolerances and limits of `garment`. If it has none, start with a default tolerance on its first length. */
  loadDefaults({ garment, unit }) {
    const { tolerances, measures } = config.garments[garment];
    const entries = Object.entries(tolerances ?? { [measures.find(isLength) ?? "stature"]: DEFAULT_TOLERANCE_MM });
    this.#bounds = Object.fromEntries(entries.map(([name, values]) => [name, createBounds(values)]));
    this.renderRows(unit);
  }

  /** Render each measurement's tolerances and limits in the length `unit`, and a menu to add a measurement. */
  renderRows(unit) {
    this.#unit = unit;
    const unusedNames = Object.keys(config.measurements).filter((name) => isLength(name) && !this.#bounds[name]);
    const oninput = ({ target }) => this.#applyEdit(() => (this.#bounds[target.value] = createBounds(DEFAULT_TOLERANCE_MM)));
    const addMenu = renderSelect([["", "Add a measurement…"], ...listMeasurementOptions(unusedNames)], "", { ariaLabel: "Add a measurement", oninput });
    const rows = this.measures.map((name) => this.#renderToleranceRow(name));
    setChildren(this.#container, h("div", { className: "tolerances" }, this.#renderHeaders("The body may be"), rows, addMenu));
    this.#renderLimits();
  }

  /** Return an API error about `fit` in terms of the input that its `key` names, such as "measures.neck_girth.tight". */
  adaptError(error) {
    const [, name, side] = error.key?.split(".") ?? [];
    if (!name) return error;
    const subject = side?.endsWith("_limit") ? "limit" : "tolerance";
    return { field: `fit.${error.key}`, message: `${getLabel(name)}: the ${subject} ${CONSTRAINT_BY_CODE[error.code] ?? "is out of range"}.` };
  }

  /** Return a length from `parseLength` in the displayed unit. */
  #formatLength(length) {
    return typeof length === "number" ? +convertUnit(length, "mm", this.#unit).toFixed(2) : length;
  }

  /** Render the header row of a table, starting with `title`. */
  #renderHeaders(title) {
    return [title, ...Object.values(SIDE_LABELS).map((label) => `${label} by, ${this.#unit}`), ""].map((text) => h("small", {}, text));
  }

  /** Render the input for `key` of the measurement `name`. Its own name is the path that `adaptError` reports. */
  #renderInput(name, key, properties) {
    return h("input", { name: `fit.measures.${name}.${key}`, inputMode: this.#unit === "in" ? "text" : "decimal", ...properties });
  }

  /** Render the label, the two tolerance inputs and the remove button of the measurement `name`. */
  #renderToleranceRow(name) {
    const inputs = Object.entries(this.#bounds[name]).map(([side, bounds]) => {
      const oninput = ({ target }) => {
        bounds.tolerance = parseLength(target.value, this.#unit);
        this.#renderLimits();
      };
      return this.#renderInput(name, side, { value: this.#formatLength(bounds.tolerance), ariaLabel: `${getLabel(name)} may be ${SIDE_LABELS[side]} by`, oninput });
    });
    const onclick = () => this.#applyEdit(() => delete this.#bounds[name]);
    const removeProperties = { type: "button", className: "link-button", ariaLabel: `Do not size by ${getLabel(name)}`, disabled: this.measures.length < 2, onclick };
    return [h("span", {}, getLabel(name)), inputs, h("button", removeProperties, "✕")];
  }

  /** Render the table of limits. A default limit is the placeholder of an empty input. */
  #renderLimits() {
    const renderLimitInput = (name, side, bounds) =>
      this.#renderInput(name, `${side}_limit`, {
        value: this.#formatLength(bounds.limit) ?? "",
        placeholder: typeof bounds.tolerance === "number" ? this.#formatLength(config.defaultLimitRatio * bounds.tolerance) : "twice",
        ariaLabel: `Limit of ${getLabel(name).toLowerCase()}, ${SIDE_LABELS[side]} by`,
        oninput: ({ target }) => (bounds.limit = target.value.trim() ? parseLength(target.value, this.#unit) : undefined),
      });
    const rows = Object.entries(this.#bounds).map(([name, sides]) => [h("span", {}, getLabel(name)), SIDES.map((side) => renderLimitInput(name, side, sides[side])), h("span")]);
    setChildren(this.#limitsTable, this.#renderHeaders("At most"), rows);
  }

  /** Call `edit`, which adds or removes a measurement, then render the rows again and report the change. */
  #applyEdit(edit) {
    edit();
    this.renderRows(this.#unit);
    this.#container.querySelector("select").focus();
    this.#onChange();
  }
}

"""Arithmetic formulas in measurement values. They are parsed to a syntax tree and interpreted, never executed.

Evaluation is lazy, so that an error in an unused formula is harmless.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from sloper.core.errors import InputError, quote
from sloper.files.limits import FORMULA, FORMULA_CHAIN
from sloper.files.seamly.names import parse_estimate_note

_TOKEN = re.compile(r"(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)|(?P<name>(?:@|[^\W\d])\w*)|(?P<symbol>\S)")
_SYMBOLS = {**{symbol: symbol for symbol in "+-*/()"}, "−": "-", "^": "**", ";": ","}
_OPERATORS: Mapping[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: Mapping[str, Callable[..., float]] = {
    "abs": abs,
    "sqrt": math.sqrt,
    "rint": lambda value: math.floor(value + 0.5),
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "sum": lambda *values: sum(values),
    "avg": lambda *values: sum(values) / len(values),
}
_CONSTANTS = {"_pi": math.pi, "_e": math.e}
_SYNTAX_ERROR = f"is not a number, or a formula of + - * / ^, brackets and {', '.join(_FUNCTIONS)}"


class FormulaError(InputError):
    """An invalid formula. The text is a predicate, for the caller to put after the quoted formula."""

    default_code = "invalid_formula"


class Formula:
    """A parsed formula. Python's parser sees only operators, functions and placeholders such as x0."""

    def __init__(self, text: str) -> None:
        if len(text) > FORMULA.maximum:
            raise FormulaError(f"has {len(text):,} characters; the limit is {FORMULA}", code="limit_exceeded")
        self._terms: dict[str, str | float] = {}
        try:
            self._tree = ast.parse(" ".join(map(self._translate_token, _TOKEN.finditer(text))), mode="eval").body
        except (SyntaxError, RecursionError, MemoryError):
            raise FormulaError(_SYNTAX_ERROR) from None

    @property
    def variable_names(self) -> list[str]:
        """The measurements that the formula refers to."""
        return [term for term in self._terms.values() if isinstance(term, str)]

    def compute_value(self, variables: Mapping[str, float]) -> float:
        """Return the formula's value, given a value for each of `variable_names`."""
        terms = {key: variables[term] if isinstance(term, str) else term for key, term in self._terms.items()}
        try:
            if math.isfinite(value := _evaluate_node(self._tree, terms)):
                return value
        except (ArithmeticError, ValueError):
            pass
        except (TypeError, RecursionError):
            raise FormulaError(_SYNTAX_ERROR) from None
        raise FormulaError("does not evaluate to a finite number", code="not_finite")

    def _translate_token(self, token: re.Match[str]) -> str:
        """Return the Python source for `token`, registering a placeholder for a number or a name."""
        text = token[0]
        if text == ",":
            raise FormulaError('contains a comma; use "." as the decimal separator and ";" between function arguments')
        if token["symbol"] and text not in _SYMBOLS:
            raise FormulaError(f"has {quote(text)}, so it {_SYNTAX_ERROR}")
        if token["symbol"] or text in _FUNCTIONS:
            return _SYMBOLS.get(text, text)
        placeholder = f"x{len(self._terms)}"
        self._terms[placeholder] = float(text) if token["number"] else _CONSTANTS.get(text, text)
        return placeholder


def _evaluate_node(node: Any, terms: Mapping[str, float]) -> float:
    """Evaluate the `ast` expression `node`, with `terms` as the values of its placeholders.

    Raise a `FormulaError` for anything but arithmetic and calls to `_FUNCTIONS`.
    """
    match node:
        case ast.Name(id=key) if key in terms:
            return terms[key]
        case ast.UnaryOp(op=op, operand=operand):
            function, operands = _OPERATORS[type(op)], [operand]
        case ast.BinOp(op=op, left=left, right=right):
            function, operands = _OPERATORS[type(op)], [left, right]
        case ast.Call(func=ast.Name(id=name), args=operands, keywords=[]) if name in _FUNCTIONS:
            function = _FUNCTIONS[name]
        case _:
            raise FormulaError(_SYNTAX_ERROR)
    return float(function(*[_evaluate_node(operand, terms) for operand in operands]))


class EvaluatedValue(NamedTuple):
    """A number in the file's unit, and whether it is or depends on an estimate."""

    magnitude: float
    is_estimated: bool


class FormulaEvaluator:
    """A memoising evaluator of the `<m>` elements of the file named `file`."""

    def __init__(self, file: str, entries: Iterable[Element]) -> None:
        self.file = file
        self.entries: dict[str, Element] = {}
        self._cache: dict[str, EvaluatedValue | None] = {}
        for entry in entries:
            if (name := entry.get("name", "").strip()) in self.entries:
                raise self.make_error(name, "it is defined twice.", "duplicate_value", "Remove one definition.")
            self.entries[name] = entry

    def make_error(self, name: str, problem: str, code: str, hint: str) -> InputError:
        """Return an error located at the file's measurement `name`."""
        text = f"{self.file}, measurement {quote(name)}: {problem}"
        return InputError(text, code=code, hint=hint, file=self.file, measurement=name)

    def evaluate_measurement(self, name: str, call_stack: tuple[str, ...] = ()) -> EvaluatedValue | None:
        """Return the value of `name`, or None if it or any dependency was not measured."""
        if name not in self._cache:
            text = self.entries[name].get("value", "").strip() or "0"
            try:
                self._cache[name] = self._evaluate_formula(name, Formula(text), (*call_stack, name))
            except FormulaError as error:
                raise self.make_error(name, f"{quote(text)} {error}.", error.code, "Correct its value.") from None
        return self._cache[name]

    def _evaluate_formula(self, name: str, formula: Formula, call_stack: tuple[str, ...]) -> EvaluatedValue | None:
        """Return the value of `formula`, which defines measurement `name`, or None if it or a dependency is unmeasured.

        `call_stack` holds the names being evaluated, to detect circular references.
        """
        for variable in formula.variable_names:
            if variable not in self.entries:
                raise FormulaError(f"refers to the undefined name {quote(variable)}", code="unknown_measurement")
            if variable in call_stack:
                raise FormulaError("depends on itself", code="circular_reference")
            if len(call_stack) >= FORMULA_CHAIN.maximum:
                raise FormulaError(f"exceeds the reference depth limit of {FORMULA_CHAIN}", code="limit_exceeded")
        names = formula.variable_names
        inputs = {key: value for key in names if (value := self.evaluate_measurement(key, call_stack))}
        if not inputs.keys() >= set(names):
            return None
        magnitude = formula.compute_value({key: value.magnitude for key, value in inputs.items()})
        if magnitude == 0 and not name.startswith("@"):  # 0 means not measured, but a custom value may be a zero offset
            return None
        estimate = parse_estimate_note(self.entries[name].get("description", ""))
        is_estimate = estimate is not None and math.isclose(estimate, magnitude)
        return EvaluatedValue(magnitude, is_estimate or any(value.is_estimated for value in inputs.values()))

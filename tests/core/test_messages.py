import copy
import pickle
from pathlib import Path
from typing import Literal

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st
from pydantic import Field, ValidationError, model_validator

from sloper.core import errors
from sloper.core.errors import CellError, InputError, OptionError, SloperError
from sloper.core.fit import Tolerance
from sloper.core.messages import Message, Option, Text, add_prefix, join_text, rename_options, render_text
from sloper.core.provenance import Provenance
from sloper.core.spec import CommaList, MeasureList, Share, Spec, UnitOption
from sloper.core.validation import describe_validation_error

PATH = Path("uploads") / "people.csv"
COPIERS = {"pickle": lambda value: pickle.loads(pickle.dumps(value)), "copy": copy.copy, "deepcopy": copy.deepcopy}
parametrize_copier = pytest.mark.parametrize("make_copy", COPIERS.values(), ids=COPIERS)


class ExampleSpec(Spec):
    sizes: int = Field(3, ge=1, le=2000)
    method: Literal["graded", "grid"] = "graded"
    keys: CommaList = Field((), max_length=2)
    measures: MeasureList = ()
    coverage: Share | None = None
    unit: UnitOption = "cm"

    @model_validator(mode="after")
    def _check_conflicts(self):
        if self.coverage and "sizes" in self.model_fields_set:
            raise OptionError(Text("{@coverage} conflicts with {@sizes}."), code="conflicting_options")
        return self


def render_marked(text):
    """Render options as <name>, and paths as [base name]."""
    return render_text(text, lambda option: f"<{option.name}>", lambda path: f"[{path.name}]")


def build_message():
    return Message(Text("{}: {@sizes} is 0.", PATH), code="out_of_range", hint=Text("Set {@coverage}."), value=0)


def test_text_is_a_string_with_options_in_backticks():
    text = Text("{@sizes} must be at most {:,} in {}.", 2000, PATH)
    assert text == f"`sizes` must be at most 2,000 in {PATH}."
    assert render_marked(text) == "<sizes> must be at most 2,000 in [people.csv]."
    assert type(render_text(text)) is str


def test_references_survive_concatenation_nesting_and_joining():
    text = Text("{@sizes}")
    assert render_marked("a " + text + " b " + Text("{}", PATH)) == "a <sizes> b [people.csv]"
    assert render_marked(Text("({}, {})", text, Option("keys"))) == "(<sizes>, <keys>)"
    assert render_marked(join_text(", ", [text, "plain", PATH])) == "<sizes>, plain, [people.csv]"
    assert join_text(", ", []) == ""


def test_add_prefix_keeps_references_code_hint_and_fields():
    message = add_prefix(Text("{@map}: "), build_message(), row=4)
    assert render_marked(message) == "<map>: [people.csv]: <sizes> is 0. Set <coverage>."
    assert (message.code, message.fields) == ("out_of_range", {"value": 0, "row": 4})
    assert render_marked(message.hint) == "Set <coverage>."
    assert render_marked(add_prefix("a ", Text("{@sizes}"))) == "a <sizes>"


def test_rename_options_updates_text_hint_and_option_field():
    message = rename_options(OptionError(build_message()).message, {"sizes": "count", "coverage": "target"})
    assert render_marked(message) == "[people.csv]: <count> is 0. Set <target>."
    assert message.fields == {"option": "count", "value": 0}


@parametrize_copier
def test_copied_message_keeps_references_and_fields(make_copy):
    message = make_copy(build_message())
    assert type(message) is Message
    assert render_marked(message) == "[people.csv]: <sizes> is 0. Set <coverage>."
    assert render_marked(message.hint) == "Set <coverage>."
    assert (message.code, message.fields) == ("out_of_range", {"value": 0})


@parametrize_copier
@pytest.mark.parametrize("error_type", [SloperError, OptionError, CellError])
def test_copied_error_keeps_type_references_and_fields(make_copy, error_type):
    original = error_type(build_message(), row=4)
    error = make_copy(original)
    assert (type(error), error.code, error.row, error.option) == (error_type, "out_of_range", 4, original.option)
    assert str(error) == str(original)
    assert render_marked(error.message) == render_marked(original.message)


def test_rich_text_field_keeps_message_and_serialises_as_string():
    provenance = Provenance(notes=(build_message(), "plain"))
    assert provenance.notes[0].code == "out_of_range"
    assert Provenance.model_validate_json(provenance.model_dump_json()) == provenance


@pytest.mark.parametrize("user_text", ["{}", "{@sizes}", "{0.__class__}", "}{", "`sizes`", "--sizes", "100%s"])
def test_user_text_is_never_interpreted(user_text):
    error = OptionError(user_text)
    assert error.option is None
    for text in (Text("{}", user_text), Text("") + user_text, add_prefix(user_text, ""), error.message):
        assert render_marked(text) == user_text


@seed(0)
@given(st.lists(st.text("{}@`-_ :!asé") | st.sampled_from([Option("sizes"), PATH])), st.text("{}@`- a"))
def test_composition_and_copying_preserve_every_part(parts, prefix):
    markers = {Option("sizes"): "<sizes>", PATH: "[people.csv]"}
    expected = prefix + "".join(markers.get(part, part) for part in parts)
    text = Text("{}" * len(parts), *parts)
    for combined_text in (prefix + text, add_prefix(prefix, Message(text, code="example"))):
        assert combined_text == prefix + "".join(map(str, parts))
        assert {render_marked(make_copy(combined_text)) for make_copy in COPIERS.values()} == {expected}


def test_error_has_default_code_and_no_fields():
    error = InputError("Invalid.")
    assert (str(error), error.code) == ("Invalid.", "invalid_input")
    assert {error.option, error.value, error.file, error.row, error.column, error.measurement} == {None}


def test_error_arguments_override_wrapped_message():
    error = InputError(build_message(), code="other", hint="Retry.", value=1)
    assert (error.code, error.value) == ("other", 1)
    assert render_marked(error.message) == "[people.csv]: <sizes> is 0. Retry."


def test_option_defaults_to_first_reference_outside_hint():
    assert OptionError(Text("{@keys} needs {@measures}.")).option == "keys"
    assert OptionError(Text("{@keys} needs {@measures}."), option="measures").option == "measures"
    assert OptionError("Invalid.", hint=Text("Set {@keys}.")).option is None


def test_cell_error_has_location_and_keeps_code():
    error = CellError.from_location("a.csv", 4, "Chest", build_message())
    assert (error.code, error.file, error.row, error.column, error.value) == ("out_of_range", "a.csv", 4, "Chest", 0)
    assert render_marked(error.message).startswith('a.csv, row 4, column "Chest": [people.csv]: <sizes>')
    assert CellError.from_location("a.csv", 4, "Chest", "Invalid.").code == "invalid_cell"


def test_user_text_is_truncated_and_stripped_of_control_characters():
    assert errors.quote("a\x1b[0m\nb") == '"a [0m b"'
    assert errors.quote("abcd", max_length=3) == '"abc…"'
    assert errors.format_names("abc", max_count=2) == '"a", "b" and 1 more'


def test_suggestion_requires_a_close_match():
    assert '"Stature"' in errors.suggest_name("STATRUE", ["Stature", "weight"])
    assert errors.suggest_name("colour", ["Stature", "weight"]) == ""


@pytest.mark.parametrize(
    ("options", "code", "option", "value"),
    [
        ({"sizes": 0}, "out_of_range", "sizes", 0),
        ({"sizes": "{many}"}, "invalid_type", "sizes", "{many}"),
        ({"method": "other"}, "invalid_choice", "method", "other"),
        ({"keys": "a,b,c"}, "invalid_length", "keys", 3),
        ({"measures": "chest,bust"}, "duplicate_value", "measures", None),
        ({"coverage": "120%"}, "out_of_range", "coverage", "120%"),
        ({"coverage": "all"}, "invalid_type", "coverage", "all"),
        ({"unit": "ell"}, "unknown_unit", "unit", "ell"),
        ({"sizes": 3, "coverage": 0.9}, "conflicting_options", "coverage", None),
    ],
)
def test_invalid_option_has_code_fields_and_reference(options, code, option, value):
    with pytest.raises(OptionError) as raised:
        ExampleSpec.from_options(**options)
    assert (raised.value.code, raised.value.option, raised.value.value) == (code, option, value)
    assert render_marked(raised.value.message).startswith(f"<{option}>")


def test_unknown_option_is_rejected():
    with pytest.raises(OptionError) as raised:
        ExampleSpec.from_options(size=3)
    assert (raised.value.code, raised.value.option) == ("unknown_option", "size")


def test_from_arguments_ignores_none_and_other_names():
    assert ExampleSpec.from_arguments({"sizes": None, "unit": "in", "survey": 1}).model_fields_set == {"unit"}


def test_validation_message_states_constraint_and_value():
    with pytest.raises(ValidationError) as raised:
        ExampleSpec(sizes=2001)
    message = describe_validation_error(raised.value.errors()[0], "sizes", file="a.toml")
    assert message == 'sizes must be at most 2,000, got "2001".'
    assert message.fields == {"value": 2001, "file": "a.toml"}


def test_integer_bound_of_float_field_has_no_decimal_point():
    with pytest.raises(ValidationError) as raised:
        Tolerance(tight=-1, loose=1)
    assert describe_validation_error(raised.value.errors()[0], "tight") == 'tight must be at least 0, got "-1".'

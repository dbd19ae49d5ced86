"""Each parser must accept its input or raise `SloperError`. SLOPER_FUZZ=5000 runs that many random examples."""

import io
import json
import os
import tomllib
from contextlib import suppress
from functools import reduce
from math import isfinite
from operator import getitem
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import sloper
from sloper.core.errors import SloperError
from sloper.core.units import CM, to_base_units
from sloper.files.rosters import read_roster_chunks
from sloper.files.seamly.formulas import Formula, FormulaError
from sloper.files.tabular.headers import parse_header
from sloper.tasks.draft.outputs import render_pattern

STORED_DIRECTORY = Path(__file__).parents[1] / "files" / "stored"
RANDOM_EXAMPLE_COUNT = int(os.environ.get("SLOPER_FUZZ", 0))
fuzz_settings = settings(max_examples=RANDOM_EXAMPLE_COUNT or 60, derandomize=not RANDOM_EXAMPLE_COUNT)


def sample_words(words):
    return st.sampled_from(words.split(" "))


def join_samples(parts, max_size=5):
    return st.lists(parts, max_size=max_size).map("".join)


NUMBERS = sample_words(
    "0 1 5 7 38 96 102 170 1750 -1 -999 0.5 1,72 1.72 1,750 1/2 1/0 ½ ² ٣ 1e9 1e308 1e999 1e-320 nan inf"
)
PUNCTUATION = st.sampled_from([*" ,;.|\t\n\r\"'″-–+<>=!#%()[]/\\\0\ufeff", "..", " to ", " and ", "9" * 30])
UNITS = sample_words("cm mm m in ft kg lb st years")
NAMES = sample_words(
    "id sex size Size chest Chest_cm hip_in waist height weight age qty total from to min max S M F NA share"
)
TOKENS = NUMBERS | PUNCTUATION | UNITS | NAMES | st.characters(codec="utf-8")
TEXTS = join_samples(TOKENS)
CELLS = NUMBERS | NAMES | TEXTS

SURVEY = [["id", "sex", "chest_cm", "height", "weight"], ["a", "F", "96", "170", "60"], ["b", "M", "102", "180", "80"]]
CHARTS = [
    [["Size", "Chest (cm)", "Waist (in)"], ["S", "86-94", "28"], ["M", "94-102", "31"], ["L", "102+", "34"]],
    [["Size", "S", "M"], ["Chest from cm", "86", "94"], ["Chest to cm", "94", "102"]],
]
STOCKS = [[["Size", "Qty"], ["S", "10"], ["M", "1,200"], ["Total", "1210"]], [["Size", "S", "M"], ["Qty", "1", "2"]]]
SEAMLY = (
    "<smis><unit>cm</unit><personal><birth-date>1990-01-01</birth-date><gender>female</gender></personal>"
    '<body-measurements><m name="hip_circ" value="@a+90"/><m name="@a" value="6"/></body-measurements></smis>'
)


@st.composite
def splice_text(draw, original, replacements):
    """Draw `original`, text or bytes, with up to three ranges replaced by `replacements`."""
    for _ in range(draw(st.integers(0, 3))):
        index = draw(st.sampled_from(range(len(original) + 1)))
        original = original[:index] + draw(replacements) + original[index + draw(st.integers(0, 6)) :]
    return original


@st.composite
def mutate_table(draw, *valid_tables):
    """Draw one of `valid_tables` with some cells changed, as the bytes of a file that may also be corrupt."""
    rows = [list(row) for row in draw(st.sampled_from(valid_tables))]
    for _ in range(draw(st.integers(0, 4))):
        row = draw(st.sampled_from(rows))
        row[draw(st.sampled_from(range(len(row))))] = draw(CELLS)
    rows.insert(draw(st.integers(0, len(rows))), draw(st.lists(CELLS, max_size=4)))
    separator = draw(st.sampled_from(",;\t|"))
    text = draw(splice_text("\n".join(map(separator.join, rows)), TOKENS))
    return text.encode(draw(sample_words("utf-8 utf-16 cp1252")), errors="replace")


def list_key_paths(fields, prefix=()):
    """Return the key path of every value nested in `fields`, including only the first three items of a list."""
    if not isinstance(fields, dict | list):
        return []
    members = fields.items() if isinstance(fields, dict) else enumerate(fields[:3])
    return [path for key, item in members for path in [(*prefix, key), *list_key_paths(item, (*prefix, key))]]


EXTREME_VALUES = st.sampled_from([0, -1, 1e-300, 9.9, 9999, 1e29, 1.7e308, -1.7e308, 10**400, float("nan"), True])
VALUES = EXTREME_VALUES | CELLS | st.sampled_from([[], {}, [[]], [0], {"": 0}])


@st.composite
def mutate_fields(draw, text, parse, values):
    """Draw the parsed fields of `text` with one or two replaced, renamed or removed."""
    fields = parse(text)
    for _ in range(draw(st.integers(1, 2))):
        *path, key = draw(st.sampled_from(list_key_paths(fields)))
        parent = reduce(getitem, path, fields)
        change = draw(sample_words("replace replace replace remove rename"))
        if change == "replace":
            parent[key] = json.loads(json.dumps(draw(values)))
        elif change == "rename" and isinstance(parent, dict):
            parent[draw(CELLS)] = parent.pop(key)
        else:
            del parent[key]
    return fields


def format_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{format_toml(key)} = {format_toml(item)}" for key, item in value.items()) + "}"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


@pytest.fixture(scope="module")
def write_input(tmp_path_factory):
    directory = tmp_path_factory.mktemp("fuzz")

    def write_file(content, name="table.csv"):
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return directory / name

    return write_file


@fuzz_settings
@given(TEXTS)
def test_quantity_is_read_or_rejected(text):
    with suppress(SloperError):
        assert isinstance(to_base_units(text, CM), float | int)


@fuzz_settings
@given(TEXTS)
def test_header_is_read_or_rejected(text):
    assert parse_header(text)[0] in (None, "id", "sex", *sloper.MEASUREMENTS)


@fuzz_settings
@given(st.tuples(NAMES | TEXTS, sample_words("= != < >= =="), CELLS).map("".join) | TEXTS)
def test_condition_is_read_or_rejected(write_input, text):
    with suppress(SloperError):
        assert len(sloper.read_survey(write_input("\n".join(map(",".join, SURVEY))), where=text))


@fuzz_settings
@given(mutate_table(SURVEY), st.booleans())
def test_survey_is_read_or_rejected(write_input, content, skip_invalid):
    with suppress(SloperError):
        chests = sloper.read_survey(write_input(content), measures=["chest"], skip_invalid=skip_invalid)["chest_girth"]
        assert not ((chests < 100) | (chests > 5_000)).any()


@fuzz_settings
@given(mutate_table(SURVEY), st.sampled_from([40, 2**20]))
def test_roster_is_read_or_rejected(write_input, content, chunk_size):
    with suppress(SloperError), pytest.MonkeyPatch.context() as patch:
        patch.setattr("sloper.files.tabular.chunks.BYTES_PER_CHUNK", chunk_size)
        list(read_roster_chunks(write_input(content)))


@fuzz_settings
@given(mutate_table(*CHARTS))
def test_chart_table_is_read_or_rejected(write_input, content):
    with suppress(SloperError):
        assert (sloper.read_chart(write_input(content)).to_matrix() > 0).all()


@fuzz_settings
@given(mutate_table(*STOCKS))
def test_stock_table_is_read_or_rejected(write_input, content):
    with suppress(SloperError):
        assert all(quantity >= 0 for quantity in sloper.read_stock(write_input(content)).values())


@pytest.fixture(scope="module")
def binary_files():
    parquet = io.BytesIO()
    workbook = io.BytesIO()
    pl.DataFrame({"id": ["a", "b"], "chest_cm": [96, 102]}).write_parquet(parquet)
    with xlsxwriter.Workbook(workbook) as book:
        book.add_worksheet().write_column("A1", ["chest_cm", 96, 102])
    return {"parquet": parquet.getvalue(), "workbook": workbook.getvalue()}


@pytest.mark.parametrize("kind", ["parquet", "workbook"])
@fuzz_settings
@given(st.data())
def test_corrupt_binary_file_is_read_or_rejected(write_input, binary_files, kind, data):
    content = bytearray(binary_files[kind])
    # Skip the value count of each Parquet data page: see test_negative_parquet_page_value_count_is_rejected.
    indices = [index for index in range(4, len(content)) if content[index - 2 : index] != b"\x2c\x15"]
    for index in data.draw(st.lists(st.sampled_from(indices), min_size=1, max_size=3)):
        content[index] = data.draw(st.integers(0, 255))
    with suppress(SloperError):
        sloper.read_survey(write_input(bytes(content)))


@fuzz_settings
@given(
    join_samples(NUMBERS | sample_words("+ - * / ^ ( ) ( ) ; a _pi abs( sqrt( rint( min( avg( sum max()") | TOKENS, 9)
)
def test_seamly_formula_is_read_or_rejected(text):
    with suppress(FormulaError):
        formula = Formula(text)
        assert isfinite(formula.compute_value(dict.fromkeys(formula.variable_names, 2.0)))


@fuzz_settings
@given(splice_text(SEAMLY, TOKENS | sample_words("<a> </a> <m/> &#0; &a; <![CDATA[ <?xml?> @a hip_circ")))
def test_seamly_file_is_read_or_rejected(write_input, text):
    with suppress(SloperError):
        assert all(map(isfinite, sloper.read_body(write_input(text, "a.smis")).measurements.values()))


@pytest.mark.parametrize("stored_path", sorted(STORED_DIRECTORY.glob("*.toml")), ids=lambda path: path.name)
@fuzz_settings
@given(st.data())
def test_settings_file_is_read_or_rejected(write_input, stored_path, data):
    edited_texts = mutate_fields(stored_path.read_text(), tomllib.loads, VALUES).map(
        lambda fields: "".join(f"{format_toml(key)} = {format_toml(item)}\n" for key, item in fields.items())
    )
    path = write_input(data.draw(edited_texts | splice_text(stored_path.read_text(), TOKENS)), "a.toml")
    with suppress(SloperError):
        getattr(sloper, f"read_{stored_path.name.partition('-')[0]}")(path)


def use_chart(path):
    chart = sloper.read_chart(path)
    sloper.save(chart, path.with_suffix(".xlsx"))
    sloper.assign_sizes(chart, sloper.read_roster({"sex": ["f"], "stature_cm": [165], "weight_kg": [60]}))


def use_model(path):
    body = sloper.estimate_body(stature=165, hip=100, model=sloper.read_model(path))
    assert all(0 < value < 10_000 for value in body.measurements.values())


def use_pattern(path):
    pattern = sloper.read_pattern(path)
    for format_name in ("json", "svg", "smis"):
        render_pattern(pattern, format_name)


CONSUMERS = {"chart": use_chart, "model": use_model, "pattern": use_pattern}
STORED_JSON = sorted(
    path for kind in CONSUMERS for path in STORED_DIRECTORY.glob(f"{kind}-*.json") if len(path.suffixes) == 1
)


@pytest.mark.parametrize("stored_path", STORED_JSON, ids=lambda path: path.name)
@fuzz_settings
@given(st.data())
def test_stored_json_is_read_or_rejected(write_input, stored_path, data):
    fields = data.draw(mutate_fields(stored_path.read_text(), json.loads, VALUES | st.sampled_from([None, "\ud800"])))
    with suppress(SloperError):
        CONSUMERS[stored_path.name.partition("-")[0]](write_input(json.dumps(fields), "a.json"))


@pytest.mark.parametrize(
    ("name", "key_path", "value", "code", "key"),
    [
        ("chart-v1", ("sizes", 0, "steps", 0), 10**400, "out_of_range", "sizes.0.steps.0"),
        ("chart-v1", ("surveyed", "female", "mean", 0), 0, "invalid_value", ""),
        ("chart-v1", ("surveyed", "female", "covariance", 0, 0), 9.9, "invalid_value", ""),
        ("chart-v1", ("surveyed", "female", "covariance"), [[0.01] * 5] * 5, "invalid_value", "surveyed.female"),
        ("chart-v1-ranges", ("sizes", 0, "ranges", "chest_girth", 1), 1.7e308, "invalid_value", ""),
        (
            "model-v1-adapted",
            ("parts", "female", "population", "covariance", 0, 0),
            0,
            "invalid_value",
            "parts.female.population",
        ),
        ("pattern-v1", ("pieces", "front", "grain"), [[0, 0], [0, 1e9]], "out_of_range", "pieces.front.grain.1.1"),
        ("pattern-v1", ("pieces", "front", "plies"), 10**9, "out_of_range", "pieces.front.plies"),
        (
            "pattern-v1",
            ("pieces", "front", "notches"),
            [{"edge": "side", "at": 9}] * 50_000,
            "invalid_length",
            "pieces.front.notches",
        ),
        ("pattern-v1", ("notes",), ["Press."] * 50_000, "invalid_length", "notes"),
        ("chart-v1", ("sizes",), [{"name": "S", "body": {"measurements": {}}}] * 5_001, "invalid_length", "sizes"),
        ("pattern-v1", ("name",), "\ud800", "invalid_json", None),
    ],
    ids=lambda item: item if isinstance(item, str) and item.isascii() else "",
)
def test_extreme_stored_value_is_rejected_with_its_key(write_input, name, key_path, value, code, key):
    fields = json.loads((STORED_DIRECTORY / f"{name}.json").read_text())
    reduce(getitem, key_path[:-1], fields)[key_path[-1]] = value
    with pytest.raises(SloperError) as raised:
        CONSUMERS[name.partition("-")[0]](write_input(json.dumps(fields), "a.json"))
    assert (raised.value.code, raised.value.message.fields.get("key")) == (code, key)

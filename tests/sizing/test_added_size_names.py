"""Names for the sizes that a revision adds."""

import numpy as np
import pytest

import sloper
from sloper.core.body import Body
from sloper.core.chart import Size, SizeChart
from sloper.core.errors import OptionError
from sloper.core.size_naming import SizeNaming, normalise_size_name
from sloper.sizing.naming.interpretation import names_identify_bodies
from sloper.sizing.naming.labels import continue_labels
from sloper.sizing.naming.request import NamingRequest

MEASURES = ("chest_girth", "sleeve_length")
HOUSE_NAMING = SizeNaming(
    scheme="house", coded_measures=MEASURES[:1], appended_measures=MEASURES[1:], house_names={"8": 900, "10": 980}
)


def build_chart(rows, naming=None):
    bodies = {name: dict(zip(MEASURES, 10.0 * np.array(row), strict=True)) for name, row in rows.items()}
    return SizeChart(sizes=[Size(name=name, body=Body(measurements=bodies[name])) for name in rows], naming=naming)


def build_run(names):
    return build_chart({name: (90 + 8 * index, 85 + index) for index, name in enumerate(names.split(","))})


def name_added_sizes(chart, rows, names=()):
    return NamingRequest(tuple(names), None, "cm").name_added_sizes(chart, 10.0 * np.array(rows))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("S,M,L,XL", ["XS", "2XL", "3XL"]),
        ("M,L,XL,XXL", ["S", "3XL", "4XL"]),
        ("XXS,XS,S,M", ["3XS", "L", "XL"]),
        ("L,XL,XXL,XXXL", ["M", "XXXXL", "XXXXXL"]),
        ("Small,Medium,Large,X-Large", ["X-Small", "2X-Large", "3X-Large"]),
        ("8,10,12,14", ["6", "16", "18"]),
        ("UK 8,UK 10,UK 12,UK 14", ["UK 6", "UK 16", "UK 18"]),
        ("0,2,4,6", ["XS 82 sleeve 84", "8", "10"]),
        ("Ash,Elm,Oak,Yew", ["XS 82 sleeve 84", "2XL 122 sleeve 89", "3XL 130 sleeve 90"]),
    ],
)
def test_table_sequence_is_continued(names, expected):
    assert name_added_sizes(build_run(names), [(82, 84), (122, 89), (130, 90)]) == (expected, None)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["M Regular", "M Long", "L Regular", "L Long"], ["XL Long", "M Short", "L X-Long"]),
        (["38R", "38L", "40R", "40L"], ["42L", "38S", "40XL"]),
        (["38 x 32", "38 x 34", "40 x 32", "40 x 34"], ["42 x 34", "38 x 30", "40 x 36"]),
    ],
)
def test_both_parts_of_a_name_are_continued(names, expected):
    chart = build_chart(dict(zip(names, [(98, 86), (98, 91), (106, 88), (106, 93)], strict=True)))
    assert name_added_sizes(chart, [(114, 95), (98, 81), (106, 98)])[0] == expected


def test_name_in_use_is_qualified_by_what_differs():
    assert name_added_sizes(build_run("S,M,L"), [(98, 93), (102, 86)])[0] == ["M sleeve 93", "M 102 sleeve 86"]


def test_stored_house_list_is_extended():
    chart = build_chart({"8 sleeve 85": (90, 85), "10 sleeve 85": (98, 85)}, HOUSE_NAMING)
    names, naming = name_added_sizes(chart, [(98, 90), (106, 90)])
    assert names == ["10 sleeve 90", "12 sleeve 90"]
    assert naming.house_names == {"8": 900, "10": 980, "12": 1060}
    assert name_added_sizes(chart, [(106, 90)], ["6", "8", "10", "12+"])[0] == ["12+ sleeve 90"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [(["Fir", "Ash", "Elm", "Oak"], ["Oak", "Fir"]), (["Ash", "Tiny", "Big"], ["Big", "Tiny"]),
     (["numbers"], ["106 x 87", "82 x 84"])],
)  # fmt: skip
def test_names_option_overrides_chart_style(names, expected):
    assert name_added_sizes(build_run("Ash,Elm"), [(106, 87), (82, 84)], names)[0] == expected


@pytest.mark.parametrize(("names", "code"), [(["3XL"], "too_few_names"), (["leters"], "invalid_choice")])
def test_invalid_names_for_added_sizes_are_rejected(names, code):
    with pytest.raises(OptionError) as raised:
        name_added_sizes(build_run("S,M"), [(106, 87), (114, 88)], names)
    assert (raised.value.code, raised.value.option) == (code, "names")


@pytest.mark.parametrize("names", ["S,M,L", "8,10,12", "M", "M 98 sleeve 86,b", "100,104,110"])
def test_added_names_are_never_in_use(names):
    chart = build_run(names)
    rows = np.random.default_rng(0).integers([40, 40], [65, 48], (60, 2)) * 2
    all_names = [*chart.names, *name_added_sizes(chart, rows)[0]]
    assert len(set(map(normalise_size_name, all_names))) == len(chart) + len(rows)


@pytest.mark.parametrize("scheme", ["collar-sleeve", "letters"])
def test_revision_continues_stored_scheme(men, scheme):
    chart = sloper.design_chart(men, garment="shirt", sizes=4, names=scheme)
    revised_chart = sloper.design_chart(men, revise=chart, sizes=7)
    assert set(chart.names) < set(revised_chart.names)
    assert revised_chart.naming == chart.naming
    assert names_identify_bodies(revised_chart)


def test_house_list_with_uneven_values_is_continued_at_both_ends(men):
    values = "chest_girth=98,102,107,113"
    chart = sloper.design_chart(men, garment="shirt", sizes=4, single_run=True, values=values, names="8,10,12,14")
    revised = sloper.design_chart(men, revise=chart, sizes=8)
    assert [revised[name].body["chest_girth"] for name in ("6", "16")] == [940, 1190]


LABELLED_TABLE = """Size,UK,EU,US,SKU,Chest cm
S,8,36,2,1001,94-100
M,10,38,4,1002,100-106
L,12,40,8,1003,106-112
"""


def test_only_arithmetic_size_labels_are_continued(write_file):
    chart = sloper.read_chart(write_file(LABELLED_TABLE, "chart.csv"))
    labels = continue_labels(chart, np.array([[910.0], [1000.0], [1210.0]]))
    assert labels == [{"UK": "6", "EU": "34"}, {}, {"UK": "16", "EU": "44"}]


def test_revision_labels_added_sizes(men, write_file):
    chart = sloper.read_chart(write_file(LABELLED_TABLE, "chart.csv"))
    revised = sloper.design_chart(men, revise=chart, sizes=5)
    assert revised["XL"].labels == {"UK": "14", "EU": "42"}
    assert revised["M"].labels == chart["M"].labels

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sloper.core.errors import OptionError
from sloper.core.units import CM, KG, UNITS, parse_quantity, to_base_units


@pytest.mark.parametrize(
    ("text", "mm"),
    [
        ("96", 960),
        ("96,5", 965),
        ("1.72 m", 1720),
        ("39 in", 990.6),
        ("39in.", 990.6),
        ("5'7\"", 1701.8),
        ("5’ 7”", 1701.8),
        ("5 ft 7", 1701.8),
        ("5 feet 7 1/2 inches", 1714.5),
        ("6'", 1828.8),
        ('15½"', 393.7),
        ("15-1/2 in", 393.7),
        ("９６ cm", 960),  # noqa: RUF001
    ],
)
def test_length_notations_are_parsed(text, mm):
    assert to_base_units(text, CM) == pytest.approx(mm)


def test_stones_and_pounds_are_parsed():
    assert to_base_units("11 st 4", KG) == pytest.approx(158 * 0.45359237)


@pytest.mark.parametrize("text", ["", "tall", "96-104", "70 kg", "5 cm 7", "1/0", "96 furlongs", "1.2.3"])
def test_invalid_length_is_rejected(text):
    with pytest.raises(OptionError) as raised:
        to_base_units(text, CM)
    assert (raised.value.code, raised.value.value) == ("invalid_quantity", text)


@given(st.floats(1, 3000), st.sampled_from(list(UNITS.values())))
def test_formatted_quantity_round_trips(value, unit):
    assert to_base_units(unit.format(value, 6), unit) == pytest.approx(value, abs=1e-5 * unit.factor)


@given(st.text("0123456789.,/'\" -efticm½", max_size=12))
def test_parse_quantity_never_raises(text):
    quantity = parse_quantity(text)
    assert quantity is None or isinstance(quantity[0], float)

"""Regression tests for inputs that fuzzing found."""

import io
import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import sloper
from sloper.core.errors import InputError


def test_overflowing_number_is_rejected_with_its_row(write_file):
    with pytest.raises(InputError) as raised:
        sloper.read_survey(write_file("chest_cm\n96\n1e308\n"), measures=["chest"])
    assert (raised.value.code, raised.value.message.fields["row"]) == ("not_a_number", 3)


def test_chart_with_only_a_zero_is_rejected(write_file):
    with pytest.raises(InputError) as raised:
        sloper.read_chart(write_file("Size,Chest cm\nS,0\n"))
    assert raised.value.code == "no_measurements"


def test_double_notch_at_corner_renders(write_file, tmp_path):
    fields = json.loads((Path(__file__).parents[1] / "files" / "stored" / "pattern-v1.json").read_text())
    fields["pieces"]["front"]["notches"][0] |= {"at": 0, "double": True}
    sloper.save(sloper.read_pattern(write_file(json.dumps(fields), "pattern.json")), tmp_path / "pattern.svg")
    assert "front" in (tmp_path / "pattern.svg").read_text().lower()


@pytest.mark.xfail(strict=True, reason="polars aborts the process when it allocates for a negative value count")
def test_negative_parquet_page_value_count_is_rejected(write_file):
    buffer = io.BytesIO()
    pl.DataFrame({"chest_cm": [96, 102]}).write_parquet(buffer)
    # In the data page's header, change num_values from 2 to -27, zigzag encoded.
    path = write_file(buffer.getvalue().replace(b"\x2c\x15\x04", b"\x2c\x15\x35"), "people.parquet")
    assert subprocess.run([sys.executable, "-m", "sloper", "check", path], capture_output=True).returncode == 1

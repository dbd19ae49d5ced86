"""The forms that size names take in CAD files and on disk."""

import re
from collections.abc import Sequence

from sloper.files.directory_names import make_directory_names
from sloper.files.patterns.formatting import make_size_codes

_MEASURE_LABEL = re.compile(r"\b([a-z])[a-z]{2,} (?=\d)")


def make_cad_codes(names: Sequence[str]) -> dict[str, str]:
    """Return each name's code. If one would be truncated, "sleeve 89" becomes "s89" in all, to keep every value."""
    codes = make_size_codes(names)
    short_names = [_MEASURE_LABEL.sub(r"\1", name) for name in names]
    if all(len(code) >= len(name) for name, code in codes.items()) or len(set(short_names)) < len(names):
        return codes
    return dict(zip(names, make_size_codes(short_names).values(), strict=True))


def make_size_directories(names: Sequence[str]) -> dict[str, str]:
    """Return each name's directory. "40.5/89" is "40_5-89", and needs no hash unless that is another size's too."""
    stems = [re.sub(r"(?<=\d)\.(?=\d)", "_", re.sub(r"(?<=\d)/(?=\d)", "-", name)) for name in names]
    return dict(zip(names, make_directory_names(stems if len(set(stems)) == len(names) else names), strict=True))

"""Decoding the values of a sex column."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from sloper.core.body import Sex, find_sex
from sloper.core.errors import format_names
from sloper.core.messages import Message, Text
from sloper.files.tabular.number_formats import is_missing_value


def decode_sexes(values: Iterable[str], header: str, sex_codes: Mapping[str, Sex]) -> dict[str, Sex | None]:
    """Return the sex for each of `values`, or None if it is ambiguous. Missing values, such as "NA", are omitted.

    `sex_codes` override any codes in `header`.
    """
    codes = _parse_header_codes(header) | {code.casefold(): sex for code, sex in sex_codes.items()}
    keys = {value: re.sub(r"([.,]0+|\.)$", "", unicodedata.normalize("NFKC", value).casefold()) for value in values}
    is_spanish = {"h", "m"} <= set(keys.values()) and "f" not in keys.values()  # M may be "mujer"
    sexes = {
        value: codes.get(value.casefold()) or codes.get(key) or (None if is_spanish and key == "m" else find_sex(key))
        for value, key in keys.items()
    }
    return {value: sex for value, sex in sexes.items() if sex or not is_missing_value(value)}


def describe_unknown_codes(codes: list[str]) -> Message:
    """Return the message for values that `decode_sexes` found ambiguous."""
    hint = Text('Define them in {@sex_codes}, as in "1=male,2=female".')
    return Message(f"{format_names(codes, 4)} could be either sex.", code="unknown_sex_code", hint=hint, value=codes)


def _parse_header_codes(header: str) -> dict[str, Sex]:
    """Return the codes in a header such as "Sex (1=male, 2=female)" or "Sex (M=1, F=2)"."""
    text = header.casefold()
    reversed_pairs = [(code, word) for word, code in re.findall(r"([a-z]+)\s*=\s*(\d+)", text)]
    pairs = re.findall(r"(\d+)\s*[=:]\s*([a-z]+)", text) or reversed_pairs
    return {code: sex for code, word in pairs if (sex := find_sex(word))}

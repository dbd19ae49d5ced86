"""Conversion of people's ids to directory names that are valid and distinct on every file system."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256

_MAX_LENGTH = 50  # characters, of up to four bytes each
_WINDOWS_RESERVED_NAME = re.compile(r"(?i)con|prn|aux|nul|(com|lpt)[\d¹²³]")


def make_directory_names(ids: Sequence[str]) -> list[str]:
    """Return a name for each id: the id if it is safe and collides with no other, else a safe stem, "~" and a hash."""
    folded_counts = Counter(map(_fold_name, set(ids)))

    def make_name(person_id: str) -> str:
        """Return `person_id` if it is a safe and unique directory name, or else a safe stem, "~" and its hash."""
        stem = _sanitise_name(person_id)
        if stem == person_id and folded_counts[_fold_name(stem)] == 1 and not _WINDOWS_RESERVED_NAME.fullmatch(stem):
            return stem
        return f"{stem}~{sha256(person_id.encode(errors='replace')).hexdigest()[:10]}"

    return list(map(make_name, ids))


def _sanitise_name(text: str) -> str:
    """Replace unsafe characters. With no dot, a name can neither traverse directories nor match an output file."""
    characters = unicodedata.normalize("NFC", text)[:_MAX_LENGTH]
    safe_characters = (char if char in "-_ " or unicodedata.category(char)[0] in "LNM" else "_" for char in characters)
    return "".join(safe_characters).strip(" -") or "_"


def _fold_name(text: str) -> str:
    """Return the form in which a case-insensitive or normalising file system compares names."""
    return unicodedata.normalize("NFKC", text).upper().casefold()

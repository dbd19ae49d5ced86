"""Reading a file's bytes and decoding them as text."""

from pathlib import Path

from charset_normalizer import from_bytes

from sloper.core.errors import InputError, OptionError, quote
from sloper.core.messages import Text
from sloper.files.limits import InputLimit


def read_bytes(path: Path, limit: InputLimit) -> bytes:
    """Return the content of `path`. Raise an `InputError` if it is unreadable or exceeds `limit`."""
    try:
        if path.stat().st_size <= limit.maximum:
            with path.open("rb") as file:
                # A pipe has no size to check in advance. On a regular file, `read(n)` would allocate all n bytes.
                data = file.read(-1 if path.is_file() else limit.maximum + 1)
            if len(data) <= limit.maximum:
                return data
    except FileNotFoundError:
        raise InputError(Text("{}: no such file.", path), code="file_not_found", file=path.name) from None
    except OSError as error:
        text = Text("{} cannot be read: {}.", path, error.strerror)
        raise InputError(text, code="unreadable_file", file=path.name) from None
    raise limit.make_error(path, "is larger")


def decode_text(data: bytes, name: str, encoding: str | None = None) -> str:
    """Return `data` as text with LF line endings. Without `encoding`, detect UTF-8, UTF-16 or Windows-1252."""
    hint = Text("If it is text, set {@encoding} to its code page.")
    if encoding:
        try:
            text = data.decode(encoding)
        except UnicodeError:
            raise InputError(f"{name} is not valid {encoding} text.", code="wrong_encoding", file=name) from None
        except (LookupError, ValueError):
            message = Text("{@encoding} must be a text encoding, such as utf-8 or cp1252, got {}.", quote(encoding))
            raise OptionError(message, code="invalid_choice", value=encoding) from None
    elif matches := from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1):
        # Prefer UTF-8 to the detector's language score: other encodings are almost never valid UTF-8.
        text = str(max(matches, key=lambda match: match.encoding == "utf_8" and b"\0" not in data))
    else:
        raise InputError(f"{name} is not UTF-8, UTF-16 or Windows-1252 text.", code="not_text", file=name, hint=hint)
    if "\0" in text:
        raise InputError(f"{name} is not text: it contains null characters.", code="not_text", file=name, hint=hint)
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

"""The manifest in each output directory of a batch, which lets a rerun skip completed jobs."""

import json
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

MANIFEST_FILENAME = ".receipt.json"


def render_manifest(fingerprint: str, files: Mapping[str, bytes], summary: Mapping[str, str]) -> bytes:
    """Return the JSON of a job's input `fingerprint`, the SHA-256 digests of its `files`, and its `summary`."""
    digests = {name: sha256(content).hexdigest() for name, content in files.items()}
    return json.dumps({"from": fingerprint, "files": digests, "summary": dict(summary)}).encode()


def read_cached_summary(directory: Path, fingerprint: str) -> dict[str, str] | None:
    """Return the stored summary if `directory` holds the complete, unmodified output for `fingerprint`, else None."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):  # a corrupt manifest is a cache miss
        manifest = json.loads((directory / MANIFEST_FILENAME).read_bytes())
        files = manifest["files"].items() if manifest["from"] == fingerprint else ()
        matches = (sha256((directory / Path(name).name).read_bytes()).hexdigest() == digest for name, digest in files)
        if files and all(matches):
            return {str(key): str(value) for key, value in manifest["summary"].items()}
    return None

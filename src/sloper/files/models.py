"""model.json: a trained estimator."""

from os import PathLike
from pathlib import Path

from sloper.estimation.estimator import Estimator
from sloper.files.stored_formats import StoredFormat

MODEL_FORMAT = StoredFormat("sloper-model", Estimator)


def read_model(path: str | PathLike[str]) -> Estimator:
    """Read the trained estimator in the JSON file `path`, as written by `save`."""
    return MODEL_FORMAT.load(Path(path))

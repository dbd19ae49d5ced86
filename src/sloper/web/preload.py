"""Initialisers for new workers, so that the first request has the same latency as later ones."""

import gc
from contextlib import suppress
from importlib import import_module

from sloper.blocks.catalogue import BLOCKS
from sloper.core.errors import SloperError
from sloper.tasks import FEATURES, load_commands
from sloper.tasks.draft.outputs import render_pattern
from sloper.tasks.draft.run import draft
from sloper.tasks.estimate.run import estimate_body


def preload_drafting() -> None:
    """Import the drafting code, and fill its caches by drafting each garment once."""
    import_module("sloper.web.job_manager")
    load_commands("draft")
    for garment in BLOCKS:
        with suppress(SloperError):  # a third-party garment may reject these measurements
            render_pattern(draft(garment, estimate_body(sex="female", stature=165)), "svg")
    gc.freeze()


def preload_all_tasks() -> None:
    """Import the code of every task, then exclude the loaded objects from garbage collection."""
    import_module("sloper.web.job_manager")
    for feature in FEATURES:
        load_commands(feature)
    gc.freeze()

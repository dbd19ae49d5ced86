"""Progress reporting for long tasks."""

from collections.abc import Callable

ProgressCallback = Callable[[str, int, int | None], None]  # stage name, completed steps, total steps if known


class Progress:
    """Counts the steps of each stage, and reports them to an optional callback."""

    def __init__(self, callback: ProgressCallback | None) -> None:
        self._callback = callback
        self._stage = ""
        self._step_count = 0
        self._total_steps: int | None = None

    def start_stage(self, stage: str, total_steps: int | None = None) -> None:
        """Start the stage named `stage`, and report 0 of `total_steps` completed. None means an unknown total."""
        self._stage = stage
        self._total_steps = total_steps
        self._step_count = -1
        self.advance_step()

    def advance_step(self) -> None:
        """Report one more completed step."""
        self._step_count += 1
        if self._callback:
            self._callback(self._stage, self._step_count, self._total_steps)

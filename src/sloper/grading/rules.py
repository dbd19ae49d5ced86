"""Grade rules: a number for each point, and its offset from the sample size in every size."""

from collections.abc import Iterable

import numpy as np

from sloper.core.geometry import Complexes
from sloper.grading.stacks import PieceStack


class GradeRuleTable:
    """A rule for each distinct grade point, which is one point's position in every size.

    Attributes:
        offsets: The offsets from the sample size in mm, shape (rules, sizes). Row 0 is rule 1.
    """

    def __init__(self, stacks: Iterable[PieceStack], sample_index: int) -> None:
        grade_points = {point.tobytes(): point for stack in stacks for point in stack.iter_grade_points()}
        self._rule_numbers = {key: rule_number for rule_number, key in enumerate(grade_points, 1)}
        positions = np.array(list(grade_points.values()))
        self.offsets: Complexes = positions - positions[:, sample_index, None]

    def get_rule_number(self, grade_point: Complexes) -> int:
        """Return the 1-based number of the rule for `grade_point`, shape (sizes,)."""
        return self._rule_numbers[grade_point.tobytes()]

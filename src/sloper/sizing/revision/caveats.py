"""The warnings of a revision."""

from collections.abc import Iterator

from sloper.core.chart import SizeChart
from sloper.core.measurements import format_labels
from sloper.core.messages import Message, Text
from sloper.core.survey import NOT_STATED, Survey


def iter_revision_warnings(
    previous: SizeChart, revised: SizeChart, survey: Survey, size_count: int | None
) -> Iterator[Message]:
    """Yield the reasons to distrust `revised`, which was asked to have `size_count` sizes and scored on `survey`."""
    if previous.sex and set(survey.sexes.names) - {previous.sex, NOT_STATED}:
        text = f"The chart in service is for {previous.sex} wearers, but the survey includes people of another sex."
        yield Message(text, code="sex_mismatch")
    if previous.evidence and set(previous.evidence.people_digests) & set(survey.compute_digests()):
        text = "The chart in service was designed from these same people, so the figures for its sizes are "
        yield Message(text + "slightly optimistic.", code="same_people")
    checked_names = dict.fromkeys([*previous.sizes[0].ranges, *(previous.fit.tolerances if previous.fit else ())])
    if unchecked_names := [name for name in checked_names if name not in survey.columns]:
        text = f"The chart keeps its limits on {format_labels(unchecked_names)}, but these figures ignore them."
        yield Message(text, code="unchecked_measurements", measurements=unchecked_names)
    if size_count and len(revised) < size_count:
        text = Text("{@sizes} is {}, but the chart has only {}: ", size_count, len(revised))
        text += "no other size that continues its grade would improve the fit of one surveyed person."
        yield Message(text, code="fewer_sizes", value=len(revised))

"""The summary of size assignments, accumulated over the chunks of a roster."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sloper.core.arrays import Ints
from sloper.core.chart import SizeChart
from sloper.core.errors import InputError
from sloper.core.fit import FitClass
from sloper.core.messages import Message, Text, add_prefix
from sloper.files.duplicate_ids import DuplicateIdDetector, format_duplicates
from sloper.files.report_table import ReportColumn, ReportTable
from sloper.reports.summary import Summary
from sloper.sizing.assignment.choices import NO_CLASS
from sloper.sizing.assignment.results import AssignmentStatus, Issue
from sloper.sizing.assignment.stock_issue import IssuableStock
from sloper.tasks.batch.streaming import MessageLog, RosterTally


class AssignmentTally:
    """Counts by size, fit class and status. `stock` is None unless stock is being allocated."""

    def __init__(self, chart: SizeChart, stock: IssuableStock | None, allow_invalid: bool) -> None:
        self.roster_tally = RosterTally()
        self._chart = chart
        self._stock = stock
        self._old_chart = stock.old_chart if stock else None
        self._old_names = self._old_chart.names if self._old_chart else ()
        self._allow_invalid = allow_invalid
        self._ids = DuplicateIdDetector()
        self._duplicate_count = 0
        self._special_orders = MessageLog()
        self._size_counts = np.zeros(len(chart) + len(self._old_names), int)  # by `Issue.all_sizes`
        self._good_counts = np.zeros_like(self._size_counts)
        self._class_counts = np.zeros(len(FitClass), int)
        self._status_counts = np.zeros(len(AssignmentStatus), int)
        self._estimated_special_count = 0
        self._probability_sums = np.zeros(2)  # of a good fit and of an acceptable or good one, over estimated people

    def add_chunk(self, issue: Issue) -> None:
        """Add the size assignments of one chunk of the roster to the counts."""
        self.roster_tally.add_chunk(issue)
        self._ids.add_chunk(issue.roster)
        self._size_counts += issue.size_counts
        self._status_counts += np.bincount(issue.statuses, minlength=len(AssignmentStatus))
        if issue.has_fit_criteria:
            self._add_fit_classes(issue)
        locations = (f"  {issue.roster.format_location(int(row_index))}" for row_index in issue.special_orders)
        self._special_orders.add_messages(len(issue.special_orders), locations)

    def check_ids(self, file_name: str) -> None:
        """Raise an `InputError` if an id is duplicated, or record warnings if invalid rows are allowed."""
        duplicates = self._ids.find_duplicates()
        messages = format_duplicates(file_name, duplicates)
        if duplicates and not self._allow_invalid:
            text = f"{next(messages)} Rows with a duplicate id: {len(duplicates):,}."
            hint = Text("Correct the ids, or accept them with {@skip_invalid}.")
            raise InputError(text, code="duplicate_id", hint=hint, file=file_name, row=duplicates[0][0])
        self._duplicate_count = len(duplicates)
        self.roster_tally.warnings.add_messages(len(duplicates), messages)

    def build_summary(self, output_name: str) -> Summary:
        """Return the summary of everything accumulated."""
        warnings = list(self._stock.warnings) if self._stock else []
        size_counts, old_counts = np.split(self._size_counts, [len(self._chart)])
        if unserved_count := int(self._status_counts[AssignmentStatus.OUT_OF_STOCK]):
            text = f"People with no good or acceptable size in stock: {unserved_count:,}."
            warnings.append(Message(text, code="out_of_stock", value=unserved_count))
        class_counts = {item.label: int(self._class_counts[item]) for item in FitClass}
        metrics = {
            "repeated_ids": self._duplicate_count,
            "special_orders": self._special_orders.total_count,
            "fit_classes": class_counts,
            "sizes": dict(zip(self._chart.names, size_counts.tolist(), strict=True)),
            "old_sizes": dict(zip(self._old_names, old_counts.tolist(), strict=True)),
        }
        roster_summary = self.roster_tally.build_summary("Sized", output_name, self._allow_invalid)
        roster_summary = replace(roster_summary, notes=[note for note in roster_summary.notes if note not in warnings])
        if self._class_counts.any():
            counts = [f"{count:,} {label}" for label, count in class_counts.items()]
            counts += [f"{unserved_count:,} out of stock"] if unserved_count else []
            headline = f"{roster_summary.messages[0]} Fit: {', '.join(counts)}."
            roster_summary = replace(roster_summary, messages=[headline])
        messages = self._build_messages(output_name)
        tables = [self._build_table("", self._chart.names, 0, self._stock.counts if self._stock else None)]
        notes = list(self._chart.notes)
        if self._stock and self._old_chart:
            messages.insert(
                0, f"Issued from old stock: {old_counts.sum():,} of {self._stock.old_counts.sum():,} items."
            )
            tables.append(self._build_table("Old stock", self._old_names, len(self._chart), self._stock.old_counts))
            notes += (add_prefix("The old chart: ", note) for note in self._old_chart.notes)
        return roster_summary + Summary(
            metrics=metrics, messages=messages, warnings=warnings, tables=tables, notes=notes
        )

    def _add_fit_classes(self, issue: Issue) -> None:
        """Add the fit classes and probabilities of `issue` to the counts."""
        choices = issue.choices
        self._class_counts += np.bincount(choices.fit_classes[0], minlength=NO_CLASS)[:NO_CLASS]
        self._good_counts += np.bincount(choices.size_indices[0][issue.fits], minlength=len(self._good_counts))
        is_estimated = issue.statuses == AssignmentStatus.ESTIMATED
        self._probability_sums += choices.class_probabilities[:, 0, is_estimated].sum(axis=1, dtype=float)
        rows = issue.special_orders
        self._estimated_special_count += int(np.any([mask[rows] for mask in issue.estimated.values()], axis=0).sum())

    def _build_messages(self, output_name: str) -> list[str]:
        """Return the findings about estimated people and special orders."""
        messages = []
        if self._probability_sums.any():
            estimated_count = self._status_counts[AssignmentStatus.ESTIMATED]
            good, acceptable, poor = np.diff([0, *self._probability_sums / estimated_count, 1])
            shares = f"{good:.0%} good, {acceptable:.0%} acceptable and {poor:.0%} poor"
            messages.append(f"Sized from estimates: {estimated_count:,}. When they try it on, expect about {shares}.")
        if self._special_orders.total_count:
            text = f"Special orders, whose best size is a poor fit: {self._special_orders.total_count:,}."
            if self._estimated_special_count:
                text += f" Measure the {self._estimated_special_count:,} sized from estimates before ordering."
            messages += [text, *self._special_orders.list_messages(output_name)]
        return messages

    def _build_table(self, title: str, names: Sequence[str], first_index: int, stock: Ints | None) -> ReportTable:
        """Return the number of people issued each of the sizes `names`, whose indices start at `first_index`."""
        indices = slice(first_index, first_index + len(names))
        size_counts, good_counts = self._size_counts[indices], self._good_counts[indices]
        counts_by_title = {"People": size_counts}
        if self._class_counts.any():
            counts_by_title |= {"Good": good_counts, "Acceptable": size_counts - good_counts}
        if stock is not None:
            counts_by_title["Left in stock"] = stock - size_counts
        rows = list(zip(names, *(counts.tolist() for counts in counts_by_title.values()), strict=True))
        return ReportTable(title, "", [ReportColumn("Size", "text"), *map(ReportColumn, counts_by_title)], rows)

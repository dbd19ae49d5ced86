"""The fields of a task that alters patterns."""

from collections.abc import Collection
from dataclasses import dataclass

from sloper.blocks.assembly import parse_alterations
from sloper.blocks.catalogue import BLOCKS
from sloper.core.errors import InputError, OptionError, format_names, quote
from sloper.core.messages import Message, Text, add_prefix
from sloper.core.spec import KeyValuePairs, Quantity
from sloper.core.units import UNITS
from sloper.files.styles import Alterations, read_alterations
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.garment import GarmentTask
from sloper.tasks.base.sources import FileInput
from sloper.tasks.base.task import CommandOnly


@dataclass(frozen=True)
class AlterationTable:
    """Alterations in mm: the `default`, and those of the people whom `file_name` lists."""

    default: dict[str, float]
    by_person: dict[str, dict[str, float]]
    file_name: str

    def get_amounts(self, person: str) -> dict[str, float]:
        """Return the alterations for the person with this id or name."""
        return self.by_person.get(person, self.default)

    def check_person(self, name: str) -> list[Message]:
        """Return a warning if the file lists other people only. Raise an `OptionError` if `name` is then empty."""
        if not self.by_person or name in self.by_person:
            return []
        if not name:
            text = Text("{@name} is required: {} has alterations for {}.", self.file_name, format_names(self.by_person))
            raise OptionError(text, code="missing_option")
        return [Message(f"{self.file_name} has no alterations for {quote(name)}.", code="no_alterations", value=name)]

    def check_roster(self, ids: Collection[str]) -> list[Message]:
        """Return a warning if the file lists people who are not among `ids`."""
        absent_ids = format_names(sorted(self.by_person.keys() - ids))
        text = f"{self.file_name} has alterations for people who are not in the roster: {absent_ids}."
        return [Message(text, code="unmatched_alterations", file=self.file_name)] if absent_ids else []


class AlterationsTask(GarmentTask):
    """A task that drafts with alterations."""

    alter: KeyValuePairs[Quantity] = {}
    """Let the pattern out, or take it in with a negative amount: "calf=1,back_rise=2"."""

    alterations: CommandOnly[FileInput | None] = None
    """A TOML file of alterations, for everyone or by id. `alter` adds to them."""

    def read_alteration_table(self, context: TaskContext) -> AlterationTable:
        """Return each person's alterations: the sum of the file's and `alter`."""
        block = BLOCKS[self.garment]
        unit = UNITS[self.style.unit]
        extra_amounts = parse_alterations(self.alter, block, unit)
        path = context.paths[self.alterations.file] if self.alterations else None
        contents = read_alterations(path) if path else Alterations({}, {})
        file_name = path.name if path else ""

        def sum_amounts(person: str) -> dict[str, float]:
            """Return the file's alterations for `person` ("" for everyone) plus `alter`, in mm by alteration name."""
            try:
                amounts = parse_alterations(contents.get_amounts(person), block, unit)
            except OptionError as error:
                prefix = f"{file_name}, for {quote(person or 'everyone')}: "
                raise InputError(add_prefix(prefix, error.message), file=file_name, option="alterations") from None
            return {name: amounts.get(name, 0) + extra_amounts.get(name, 0) for name in amounts | extra_amounts}

        return AlterationTable(sum_amounts(""), {person: sum_amounts(person) for person in contents.people}, file_name)

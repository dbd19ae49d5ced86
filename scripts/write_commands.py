"""Print docs/commands.md from the commands' help, describing each flag once."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from cyclopts import App

from sloper.blocks.catalogue import BLOCKS
from sloper.cli.app import app
from sloper.core.measurements import MEASUREMENTS
from sloper.files.charts.spec import ChartSpec
from sloper.files.surveys.spec import SurveySpec, TableSpec
from sloper.sizing.published.settings import PublishedSettings
from sloper.tasks.batch.task import BatchSpec

INTRODUCTION = """# Commands

Each usage line shows what is required, and a command's own flag overrides a shared one of the same name.
`sloper COMMAND --help` gives the same descriptions. The exit status is 0 on success, 1 after an error, and 130 after an
interrupt. In [Python](library.md) and over [HTTP](api.md), an option has its flag's name, with underscores.
"""
COMMON_TITLE = "Common flags"
# By section title: a command that has the whole group of flags, and their field names.
FLAG_GROUPS: dict[str, tuple[str, Collection[str]]] = {
    "Reading people": ("sizes", TableSpec.model_fields.keys()),
    "Selecting people": ("sizes", SurveySpec.model_fields.keys() - TableSpec.model_fields.keys()),
    "Reading a chart": ("audit", {"ease", *(f"chart_{name}" for name in ChartSpec.model_fields)}),
    "Published methods": ("sizes", PublishedSettings.model_fields.keys()),
    "One person": ("estimate", {"known", *MEASUREMENTS}),
    "Running a roster": ("draft shirt", BatchSpec.model_fields.keys()),
    **{
        f"{garment.capitalize()} style": (f"draft {garment}", block.style.model_fields.keys() - {"unit"})
        for garment, block in BLOCKS.items()
    },
}


@dataclass(frozen=True)
class Flag:
    """A flag or a positional argument. Two are equal if their names and descriptions are."""

    names: tuple[str, ...]
    description: str
    field_name: str = field(compare=False)
    usage: str = field(compare=False)  # its text in the usage line, or "" for an optional flag


@dataclass
class CommandSection:
    """The documentation of a command, or of one subcommand for each garment.

    Attributes:
        name: The command, such as "sizes" or "draft".
        garments: Its subcommands.
        summary: The first line of its help.
        flags: The flags that are not in one of `group_titles`.
        group_titles: The keys of `FLAG_GROUPS` that it accepts.
    """

    name: str
    garments: list[str]
    summary: str
    flags: list[Flag]
    group_titles: list[str]

    @property
    def title(self) -> str:
        """The heading, such as "sloper draft GARMENT"."""
        subcommand = "GARMENT" if len(self.garments) > 1 else "".join(self.garments)
        return f"sloper {self.name} {subcommand}".strip()


def iter_commands(parent: App, prefix: str = "") -> Iterator[tuple[str, App]]:
    """Yield each visible, runnable command below `parent` with its full name, such as "draft shirt"."""
    for name in parent:
        if not name.startswith("-") and (command := parent[name]).show:
            if command.default_command:
                yield prefix + name, command
            yield from iter_commands(command, f"{prefix}{name} ")


def list_flags(command: App) -> list[Flag]:
    """Return the flags and positional arguments of `command`."""
    flags = []
    for argument in command.assemble_argument_collection(parse_docstring=True):
        name = argument.names[0]
        if name.startswith("-"):
            usage = f"{name} {argument.parameter.metavar}" if argument.required else ""
        elif argument.is_var_positional():
            usage = f"{name}..."
        else:
            usage = name if argument.required else f"[{name}]"
        description = " ".join((argument.parameter.help or "").split())
        flags.append(Flag(argument.names, description, argument.field_info.name, usage))
    return flags


def build_sections(commands: dict[str, App], groups: dict[str, list[Flag]]) -> list[CommandSection]:
    """Return a section for each command, merging garment subcommands that differ only in their `groups`."""
    sections: list[CommandSection] = []
    for full_name, command in commands.items():
        name, *garments = full_name.split()
        flags = list_flags(command)
        # A command may override some of a group's flags, so a majority suffices.
        titles = [title for title, group in groups.items() if len({*flags} & {*group}) > len(group) / 2]
        flags = [flag for flag in flags if not any(flag in groups[title] for title in titles)]
        previous = sections[-1] if sections else None
        if previous and previous.garments and (previous.name, previous.flags) == (name, flags):
            previous.garments += garments
            previous.group_titles += [title for title in titles if title not in previous.group_titles]
        else:
            summary = (command.default_command.__doc__ or command.help).strip().splitlines()[0]
            sections.append(CommandSection(name, garments, summary, flags, titles))
    return sections


def find_common_flags(sections: list[CommandSection]) -> list[Flag]:
    """Return the flags that several sections share, sorted. Of those with the same name, keep the most frequent."""
    flags_by_names: dict[tuple[str, ...], Flag] = {}
    for flag, use_count in Counter(flag for section in sections for flag in section.flags).most_common():
        if use_count > 1:
            flags_by_names.setdefault(flag.names, flag)
    return sorted(flags_by_names.values(), key=lambda flag: (flag.names[0].startswith("-"), flag.names))


def format_link(title: str) -> str:
    """Return a Markdown link to the heading `title`."""
    return f"[{title.lower()}](#{title.lower().replace(' ', '-')})"


def format_names(names: Collection[str]) -> str:
    """Return `names` as comma-separated code spans."""
    return ", ".join(f"`{name}`" for name in names)


def format_flags(flags: list[Flag]) -> str:
    """Return a Markdown list of `flags` with their descriptions."""
    return "\n".join(f"- {format_names(flag.names)}: {flag.description}" for flag in flags)


def render_section(section: CommandSection, title_by_flag: dict[Flag, str]) -> Iterator[str]:
    """Yield the paragraphs of `section`. `title_by_flag` names the section that describes each flag."""
    command = " ".join(filter(None, ["sloper", section.name, "|".join(section.garments)]))
    usage_line = " ".join([command, *(flag.usage for flag in section.flags if flag.usage)])
    yield f"## {section.title}"
    yield f"`{usage_line}`"
    yield section.summary
    flags_by_title: dict[str, list[Flag]] = {}
    for flag in section.flags:
        flags_by_title.setdefault(title_by_flag[flag], []).append(flag)
    if described_flags := flags_by_title.pop(section.title, None):
        yield format_flags(described_flags)
    references = [
        f"{format_link(title)} ({format_names([flag.names[0] for flag in flags])})"
        for title, flags in flags_by_title.items()
    ]
    references += map(format_link, section.group_titles)
    if references:
        yield f"Shared: {', '.join(references)}."


def render_page() -> Iterator[str]:
    """Yield the paragraphs of the page."""
    commands = dict(iter_commands(app))
    groups = {
        title: [flag for flag in list_flags(commands[name]) if flag.field_name in field_names]
        for title, (name, field_names) in FLAG_GROUPS.items()
    }
    sections = build_sections(commands, groups)
    groups = {COMMON_TITLE: find_common_flags(sections), **groups}
    title_by_flag: dict[Flag, str] = {}
    for title, flags in [*groups.items(), *((section.title, section.flags) for section in sections)]:
        for flag in flags:
            title_by_flag.setdefault(flag, title)
    yield INTRODUCTION.strip()
    for section in sections:
        yield from render_section(section, title_by_flag)
    yield "## Shared flags"
    for title, flags in groups.items():
        yield f"### {title}"
        yield format_flags(flags)


if __name__ == "__main__":
    print(*render_page(), sep="\n\n")

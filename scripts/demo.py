"""Run both of Sloper's workflows on synthetic people, and write a page that links to the results."""

import shlex
import sys
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass
from importlib.resources import files
from io import StringIO
from pathlib import Path

from jinja2 import Environment

from sloper.cli.app import run

PERSON_FLAGS = "--sex female --stature 168 --waist-girth 72 --abdomen-girth 80 --hip-girth 99"


@dataclass(frozen=True)
class Step:
    """One command of the demo, with the output files that the page links to and displays."""

    title: str
    command: str
    links: tuple[str, ...]
    images: tuple[str, ...] = ()


WORKFLOWS = {
    "Many people, few sizes": [
        Step("A synthetic survey", "sample --people 4000 --sex male --out men.csv", ("men.csv",)),
        Step(
            "A graded chart, cross-validated",
            "sizes men.csv --garment shirt --sizes 20 --out chart",
            ("chart/report.html", "chart/chart.xlsx"),
        ),
        Step("A size for each wearer", "assign chart/chart.json men.csv --out assigned.csv", ("assigned.csv",)),
        Step(
            "How many to buy",
            "order chart/chart.json men.csv --quantity 10000 --out order",
            ("order/order.html", "order/order.xlsx"),
        ),
        Step(
            "Shirts in every size",
            "grade shirt chart/chart.json --out shirts",
            ("shirts/nest.pdf", "shirts/nest.dxf", "shirts/nest.rul", "shirts/specification.xlsx"),
        ),
    ],
    "One person, one pattern": [
        Step(
            "Leggings from four measurements",
            f"draft leggings {PERSON_FLAGS} --out leggings",
            ("leggings/pattern.pdf", "leggings/pattern.svg", "leggings/pattern.dxf"),
        ),
        Step(
            "Sewn and tried on",
            "tryon --pattern leggings/pattern.json --out tryon",
            ("tryon/tryon.html", "tryon/tryon.glb"),
            ("tryon/front.png", "tryon/side.png", "tryon/back.png"),
        ),
    ],
}

PAGE_TEMPLATE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Sloper demo</title>
<style>{{ style | safe }}
pre { margin: 4px 0; padding: 8px 12px; border-radius: 6px; background: var(--tint); white-space: pre-wrap; }
a { margin-right: 16px; color: #2b6cb0; } img { height: min(420px, 55vw); }
</style>
<main>
<h1>Sloper demo</h1>
<p class="lead">Each step is one command. The people are synthetic.</p>
{% for workflow, steps in workflows.items() %}<h2>{{ workflow }}</h2>
{% for step in steps %}<h3>{{ step.title }}</h3>
<pre>sloper {{ step.command }}</pre>
<p>{% for link in step.links %}<a href="{{ link }}">{{ link.rpartition("/")[2] }}</a> {% endfor %}</p>
{% for image in step.images %}<img src="{{ image }}" alt="The leggings on the body: {{ image }}"> {% endfor %}
{% endfor %}{% endfor %}
<h2>With your own people</h2>
<p>This runs both workflows in a browser, and prints the address to open. Until you install Sloper, the command is
<code>.venv/bin/sloper</code>.</p>
<pre>sloper serve</pre>
</main>
</html>
"""


def main(output_directory: Path) -> None:
    """Run each step in `output_directory`, and write index.html there."""
    output_directory.mkdir(parents=True, exist_ok=True)
    with chdir(output_directory):
        for step in (step for steps in WORKFLOWS.values() for step in steps):
            print(f"sloper {step.command}", flush=True)
            with redirect_stdout(StringIO()):
                exit_status = run(shlex.split(step.command))
            if exit_status or not all(Path(name).is_file() for name in (*step.links, *step.images)):
                sys.exit(f"The demo failed at this step: {step.title}.")
    style = files("sloper.reports").joinpath("templates/page.css").read_text(encoding="utf-8")
    page = Environment(autoescape=True).from_string(PAGE_TEMPLATE).render(workflows=WORKFLOWS, style=style)
    index_path = output_directory.resolve() / "index.html"
    index_path.write_text(page, encoding="utf-8")
    print(f"\nOpen {index_path}\nThe chart's report is {index_path.parent / 'chart' / 'report.html'}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Simulating a pattern on an avatar, and reporting its fit."""

from dataclasses import dataclass
from typing import Any

from sloper.avatar.model import Avatar
from sloper.cloth import verdict
from sloper.cloth.dressing import DrapedGarment, dress_avatar
from sloper.cloth.verdict import FitFinding
from sloper.cloth.zones import VertexFields, ZoneMetrics, compute_rise_strain, compute_vertex_fields, compute_zones
from sloper.core.body import Body
from sloper.core.errors import SloperError
from sloper.core.fabric import Fabric
from sloper.core.messages import Message, Text
from sloper.core.pattern import OpeningCheck, Pattern
from sloper.core.records import ByMeasure, ByName, Record
from sloper.core.units import Unit


class ConvergenceError(SloperError):
    """The cloth solver did not reach equilibrium."""

    default_code = "not_converged"


class DrapeReport(Record):
    """The contents of tryon.json. Unless `converged`, the fields from `verdict` onwards keep their defaults."""

    garment: str
    name: str
    fabric: Fabric
    mesh_mm: float
    estimated: tuple[str, ...]  # the names of the estimated body measurements
    avatar_misses_mm: ByMeasure[float]
    converged: bool
    iterations: int
    verdict: str | None = None
    fits: bool | None = None
    findings: tuple[FitFinding, ...] = ()
    zones: ByName[ZoneMetrics] = {}
    drafted_strain: float | None = None
    rise_strain: float | None = None
    pull_on: tuple[OpeningCheck, ...] = ()

    @property
    def failure_message(self) -> str:
        """A `Message` that reports non-convergence, or "" if the solver converged."""
        text = f"The simulation did not converge in {self.iterations} iterations, so there is no verdict."
        hint = Text("Increase {@iterations}, or change {@mesh}.")
        return "" if self.converged else Message(text, code=ConvergenceError.default_code, hint=hint)


@dataclass(frozen=True, eq=False, repr=False)
class Drape:
    """The result of a try-on: the simulated garment, its per-vertex `fields`, and the `fitting` report."""

    pattern: Pattern
    avatar: Avatar
    simulation: DrapedGarment
    fields: VertexFields
    fitting: DrapeReport

    def __repr__(self) -> str:
        return f"<Drape of {self.pattern.garment}: {self.fitting.verdict or self.fitting.failure_message}>"


def simulate_drape(
    pattern: Pattern,
    body: Body,
    avatar: Avatar,
    fabric: Fabric,
    *,
    name: str,
    unit: Unit,
    mesh_spacing: float,
    max_iterations: int,
) -> Drape:
    """Simulate `pattern`, made in `fabric`, on the `avatar` of `body`, and evaluate its fit.

    `name` labels the report, `unit` is used in its findings, and `mesh_spacing` is the maximum stitch length in mm.
    """
    simulation = dress_avatar(pattern, fabric, avatar, mesh_spacing, max_iterations)
    fields = compute_vertex_fields(simulation.garment, simulation.solution, simulation.body.distance_field)
    evaluation: dict[str, Any] = {}
    if simulation.solution.converged:
        zones = compute_zones(simulation, fields, avatar.levels)
        rise_strain = compute_rise_strain(simulation)
        drafted_strain = verdict.compute_drafted_strain(pattern)
        checks = verdict.compute_pull_on_checks(simulation, body, fabric)
        findings = [
            *verdict.evaluate_pull_on(checks),
            *verdict.evaluate_zones(zones, rise_strain, drafted_strain, fabric, unit),
            *verdict.evaluate_leg_length(simulation, pattern, body, unit),
        ]
        evaluation = {
            "verdict": verdict.format_verdict(findings),
            "fits": not findings,
            "findings": findings,
            "zones": zones,
            "drafted_strain": round(drafted_strain, 4),
            "rise_strain": round(rise_strain, 4),
            "pull_on": checks,
        }
    report = DrapeReport(
        garment=pattern.garment,
        name=name,
        fabric=fabric,
        mesh_mm=mesh_spacing,
        estimated=body.estimated,
        avatar_misses_mm={key: round(error, 1) for key, error in avatar.misses.items()},
        converged=simulation.solution.converged,
        iterations=simulation.solution.iterations,
        **evaluation,
    )
    return Drape(pattern, avatar, simulation, fields, report)

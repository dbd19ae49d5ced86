"""Fit findings from zone metrics. The thresholds are our own, and have not been validated in a wear trial."""

from collections.abc import Iterator, Mapping
from typing import Literal

import numpy as np

from sloper.blocks.leggings.style import WEARING_TENSION
from sloper.cloth.dressing import DrapedGarment
from sloper.cloth.zones import ZoneMetrics
from sloper.core.body import Body
from sloper.core.fabric import Fabric
from sloper.core.pattern import OpeningCheck, Pattern
from sloper.core.records import Record
from sloper.core.units import Unit

MAX_PRESSURE_KPA = 2.4  # the lower limit of light medical compression
MAX_STRETCH_FRACTION = 0.6  # of the fabric's maximum strain, when standing; more leaves too little for movement
STRAIN_TOLERANCE = 0.07  # relative to the drafted stretch: about one size
CALF_RADIUS = 55.0  # mm. The crotch is tight if its pressure exceeds the drafted pressure on a calf.
SLACK_STRAIN, SLACK_GAP = 0.01, 2.0  # cloth below this strain is slack, which is visible above this gap in mm
MAX_GAP = 10.0  # mm, even for taut cloth
LEG_LENGTH_TOLERANCE = 40.0  # mm


class FitFinding(Record):
    """A fit problem in one zone. `words` describes it in a sentence."""

    zone: str
    kind: Literal["cannot_pull_on", "tight", "loose", "short", "long"]
    words: str


def compute_drafted_strain(pattern: Pattern) -> float:
    """Return the circumferential strain that the pattern's ease implies on the body it was drafted for."""
    return 1 / (1 + float(np.clip(pattern.ease.get("round", 0), -0.9, 0))) - 1


def compute_pull_on_checks(simulation: DrapedGarment, body: Body, fabric: Fabric) -> list[OpeningCheck]:
    """Return the strain that the hem and the waist need to pass the largest girth below each of them."""

    def check_opening(opening: str, length: float, girths: Mapping[str, float]) -> OpeningCheck:
        """Return the strain that an opening of `length` mm needs to pass the largest of `girths`, by body part."""
        body_part = max(girths, key=girths.__getitem__)
        strain = round(girths[body_part] / length - 1, 4)
        return OpeningCheck(opening=opening, passes_over=body_part, strain=strain, most_strain=fabric.round.most_strain)

    def get_girths_below(height: float, *body_parts: str) -> dict[str, float]:
        """Return the girth in mm of each of `body_parts` that lies below `height` mm."""
        return {
            body_part: body[f"{body_part}_girth"] for body_part in body_parts if body[f"{body_part}_height"] < height
        }

    top_length = float(simulation.garment.compute_rest_distances(simulation.openings.top)[-1])
    hem_length = float(simulation.garment.compute_rest_distances(simulation.openings.hem)[-1])
    leg_girths = {"heel": body["heel_girth"], **get_girths_below(simulation.hem_height, "calf", "knee")}
    trunk_girths = {"hip": body["hip_girth"], **get_girths_below(simulation.top_height, "abdomen")}
    return [check_opening("hem", hem_length, leg_girths), check_opening("waist", 2 * top_length, trunk_girths)]


def evaluate_pull_on(checks: list[OpeningCheck]) -> Iterator[FitFinding]:
    """Yield a finding for each of `checks` that fails."""
    for check in checks:
        if not check.passes:
            requirement = f"The {check.opening} must stretch {check.strain:.0%} to pass the {check.passes_over}"
            text = f"{requirement}, and the cloth allows {check.most_strain:.0%}."
            yield FitFinding(zone=check.opening, kind="cannot_pull_on", words=text)


def evaluate_zones(
    zones: Mapping[str, ZoneMetrics], rise_strain: float, drafted_strain: float, fabric: Fabric, unit: Unit
) -> Iterator[FitFinding]:
    """Yield a finding for each zone that is tight or loose, with lengths in `unit`."""
    for name, zone in zones.items():
        is_girth = name != "crotch"
        if is_girth:
            tightness = _describe_tight_girth(zone, drafted_strain, fabric)
        else:
            tightness = _describe_tight_crotch(zone, rise_strain, drafted_strain, fabric)
        is_slack = is_girth and zone.strain < SLACK_STRAIN and zone.gap_mm > SLACK_GAP
        if tightness:
            yield FitFinding(zone=name, kind="tight", words=f"The {name} {tightness}.")
        elif is_slack or zone.gap_mm > MAX_GAP:
            text = f"The {name} bags: the cloth stands {unit.format(zone.gap_mm, 1)} off the body."
            yield FitFinding(zone=name, kind="loose", words=text)
        elif is_girth and (1 + zone.strain) / (1 + drafted_strain) < 1 - STRAIN_TOLERANCE:
            comparison = f"it stretches {max(zone.strain, 0):.0%}, and was drafted for {drafted_strain:.0%}"
            yield FitFinding(zone=name, kind="loose", words=f"The {name} is loose: {comparison}.")


def evaluate_leg_length(simulation: DrapedGarment, pattern: Pattern, body: Body, unit: Unit) -> Iterator[FitFinding]:
    """Yield a finding if the hem passes the ankle bone, or is not as far down the leg as on the pattern's body.

    A length alteration may be a style choice or a correction for leg length, so the smaller of both errors is used.
    """
    inseam = simulation.inseam_length
    drafted_height = pattern.body.measurements.get("crotch_height", body["crotch_height"])
    error = 0.0
    if drafted_height > 0:
        drafted_inseams = (inseam, inseam - pattern.alterations.get("length", 0))
        error = min((inseam - length * body["crotch_height"] / drafted_height for length in drafted_inseams), key=abs)
    if simulation.excess_length:
        error = max(error, simulation.excess_length)
    if abs(error) > LEG_LENGTH_TOLERANCE:
        kind: Literal["long", "short"] = "long" if error > 0 else "short"
        yield FitFinding(zone="leg", kind=kind, words=f"The leg is {unit.format(abs(error), 1)} too {kind}.")


def format_verdict(findings: list[FitFinding]) -> str:
    """Return one sentence that summarises `findings`."""
    if any(finding.kind == "cannot_pull_on" for finding in findings):
        return "It is too tight to pull on."
    clauses = []
    for kind in dict.fromkeys(finding.kind for finding in findings):
        *other_zones, last_zone = (finding.zone for finding in findings if finding.kind == kind)
        zones = f"{', '.join(other_zones)} and {last_zone}" if other_zones else last_zone
        clauses.append(f"{kind} at the {zones}" if kind in ("tight", "loose") else f"{kind} in the leg")
    return f"It is {', and '.join(clauses)}." if clauses else "It fits: nothing pinches, and nothing bags."


def _describe_tight_girth(zone: ZoneMetrics, drafted_strain: float, fabric: Fabric) -> str | None:
    """Return the predicate of a sentence about the first tightness limit that `zone` exceeds, or None."""
    max_strain = fabric.round.most_strain
    if zone.pressure_kpa > MAX_PRESSURE_KPA:
        return f"pinches: it presses {zone.pressure_kpa:.1f} kPa, and medical compression begins at {MAX_PRESSURE_KPA}"
    if zone.strain > MAX_STRETCH_FRACTION * max_strain:
        return f"is tight: standing still, it stretches {zone.strain:.0%} of the {max_strain:.0%} that the cloth allows"
    if (1 + zone.strain) / (1 + drafted_strain) > 1 + STRAIN_TOLERANCE:
        return f"is tight: it stretches {zone.strain:.0%}, and was drafted for {drafted_strain:.0%}"
    return None


def _describe_tight_crotch(zone: ZoneMetrics, rise_strain: float, drafted_strain: float, fabric: Fabric) -> str | None:
    """Return the predicate of a sentence about a rise that is too short, or None."""
    calf_pressure = max(drafted_strain * fabric.round.stiffness, WEARING_TENSION) / CALF_RADIUS
    pressure = zone.pressure_kpa
    if pressure > min(calf_pressure, MAX_PRESSURE_KPA) or rise_strain > MAX_STRETCH_FRACTION * fabric.along.most_strain:
        return f"bites: the rise is too short, so its seam stretches {rise_strain:.0%} and presses {pressure:.2f} kPa"
    return None

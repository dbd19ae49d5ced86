"""Time try-on on synthetic people, or validate it on surveyed ones.

python -m benchmarks.tryon SURVEY_DIRECTORY [bodies] [styles] [defects] [estimation] [meshes]
"""

import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial import KDTree

import sloper
from benchmarks import avatar, workloads
from benchmarks.harness import Result, measure_call, measure_command
from sloper.cloth.drape import Drape, DrapeReport
from sloper.core.body import SEXES

BODY_COUNT = 100
ESTIMATION_BODY_COUNT = 60
PAPER_INPUTS = ("stature", "waist_girth", "abdomen_girth", "hip_girth")
STYLES = (
    {},
    {"gusset": True},
    {"one_piece": True},
    {"rise": "low"},
    {"length": "short"},
    {"fabric": "light"},
    {"fabric": "firm"},
)
ROSTER_SIZE = 10
_NEAREST_FACE_COUNT = 8
_ZONE_METRICS = ("strain", "pressure_kpa", "gap_mm")


def run_benchmarks() -> Iterator[Result]:
    """Yield this suite's results."""
    survey = sloper.sample_people(people=ROSTER_SIZE, sex="female", seed=31)
    people = sloper.estimate_people(survey)
    patterns = [sloper.draft("leggings", people.body(row)) for row in range(len(people))]
    roster_case = f"{ROSTER_SIZE} people"
    yield Result("`make_avatar`", "", measure_call(sloper.make_avatar, people.body(0)))
    yield Result("`try_on`", "one person", measure_call(sloper.try_on, patterns[0]), max_seconds=2)
    yield Result(
        "`try_on`", roster_case, measure_call(workloads.try_on_patterns, patterns), max_seconds=2 * ROSTER_SIZE
    )
    with tempfile.TemporaryDirectory() as directory:
        operation = "`sloper tryon`, with images and HTML"
        arguments = ("tryon", "leggings", "--out", Path(directory, "out"))
        person_flags = ("--sex", "female", "--stature", 168, "--hip-girth", 99)
        yield Result(operation, "one person", measure_command(*arguments, *person_flags))
        roster_path = Path(directory, "roster.csv")
        sloper.save(survey, roster_path)
        yield Result(operation, roster_case, measure_command(*arguments, roster_path, "--afresh"))


def measure_penetration_mm(drape: Drape) -> float:
    """Return the greatest depth of the cloth's vertices, edge midpoints and face centres inside the avatar.

    It uses the avatar's triangles, and so is independent of the solver's signed distance field.
    """
    corners = drape.simulation.solution.positions[drape.simulation.garment.faces]
    midpoints = np.unique((corners + np.roll(corners, 1, axis=1)).reshape(-1, 3) / 2, axis=0)
    points = np.vstack([drape.simulation.solution.positions, midpoints, corners.mean(axis=1)])
    body = trimesh.Trimesh(drape.avatar.vertices, drape.avatar.faces, process=False)
    face_indices = KDTree(body.triangles_center).query(points, _NEAREST_FACE_COUNT)[1]
    repeated_points = np.repeat(points, _NEAREST_FACE_COUNT, axis=0)
    closest_points = trimesh.triangles.closest_point(body.triangles[face_indices.ravel()], repeated_points)
    offsets = (repeated_points - closest_points).reshape(*face_indices.shape, 3)
    nearest = np.arange(len(points)), np.linalg.norm(offsets, axis=2).argmin(axis=1)
    return float(-(offsets[nearest] * body.face_normals[face_indices[nearest]]).sum(axis=1).min())


@cache
def select_bodies(directory: Path) -> list[sloper.Body]:
    """Return `BODY_COUNT` bodies, half of each sex: the extremes of all three surveys, and the rest at random."""
    selected_bodies = []
    for sex in SEXES:
        pool = avatar.select_bodies(directory, sex)
        rows = avatar.find_extreme_rows(
            {
                name: np.array([body[name] for body in pool])
                for name in pool[-1].measurements
                if all(name in body for body in pool)
            }
        )
        rows += [row for row in np.random.default_rng(1).permutation(len(pool)) if row not in rows]
        selected_bodies += [pool[row] for row in rows[: BODY_COUNT // 2]]
    return selected_bodies


def report_bodies(directory: Path) -> None:
    """Print the convergence, cost and fit of default leggings on the surveyed bodies."""
    fittings = []
    statistics = []
    for body in select_bodies(directory):
        try:
            pattern = sloper.draft("leggings", body)
            cpu_start = time.process_time()
            wall_start = time.perf_counter()
            drape = sloper.try_on(pattern)
        except sloper.SloperError as error:
            print(f"Rejected: {error}")
            continue
        durations = (time.process_time() - cpu_start, time.perf_counter() - wall_start)
        fittings.append(drape.fitting)
        statistics.append(
            (*durations, drape.fitting.iterations, measure_penetration_mm(drape), drape.fitting.rise_strain or np.nan)
        )
    print(
        f"{sum(fitting.converged for fitting in fittings)} of {BODY_COUNT} converged. {_summarise_fittings(fittings)}"
    )
    names = ("CPU seconds", "wall seconds", "iterations", "deepest penetration (mm)", "strain of the rise")
    percentiles = np.nanpercentile(statistics, [0, 50, 95, 100], axis=0).T
    _print_table(
        ["", "Minimum", "Median", "95%", "Maximum"],
        ([name, *row] for name, row in zip(names, percentiles, strict=True)),
    )
    _print_table(
        ["Zone", "Strain: 5%", "median", "95%", "kPa: 5%", "median", "95%", "Gap (mm): 5%", "median", "95%"],
        (
            [
                zone,
                *np.ravel(
                    [
                        np.nanpercentile(_get_zone_metric(fittings, zone, metric), [5, 50, 95])
                        for metric in _ZONE_METRICS
                    ]
                ),
            ]
            for zone in fittings[-1].zones
        ),
    )


def report_styles(directory: Path) -> None:
    """Print the fit of each of `STYLES` on every tenth surveyed body."""
    people = select_bodies(directory)[4::10]
    rows = []
    for options in STYLES:
        fittings = [sloper.try_on(sloper.draft("leggings", body, **options)).fitting for body in people]
        rise_strains = [fitting.rise_strain for fitting in fittings]
        crotch_pressures = _get_zone_metric(fittings, "crotch", "pressure_kpa")
        rows.append([str(options), np.median(rise_strains), np.median(crotch_pressures), _summarise_fittings(fittings)])
    _print_table(["Style", "Median strain of the rise", "Median kPa at the crotch", "Verdicts"], rows)


def report_defects(directory: Path) -> None:
    """Print how often a short rise and a narrow thigh are detected.

    The narrow thigh comes from enlarging the body's, because the block rejects a crotch extension that is too small.
    """
    short_rise_fittings = []
    narrow_thigh_fittings = []
    for body in select_bodies(directory)[1::3]:
        enlarged_body = sloper.Body(
            measurements={**body.measurements, "thigh_girth": 1.12 * body["thigh_girth"]}, sex=body.sex
        )
        try:
            short_rise_fittings.append(
                sloper.try_on(sloper.draft("leggings", body, alter="front_rise=-3,back_rise=-3")).fitting
            )
            narrow_thigh_fittings.append(sloper.try_on(sloper.draft("leggings", body), enlarged_body).fitting)
        except sloper.SloperError as error:
            print(f"Rejected: {error}")
    print(f"A rise 6 cm short: {_summarise_fittings(short_rise_fittings)}")
    print(f"A thigh 12% fuller than the pattern's: {_summarise_fittings(narrow_thigh_fittings)}\n")


def report_estimation(directory: Path) -> None:
    """Compare drafts from all of a person's measurements and from `PAPER_INPUTS`, worn by people of ANSUR I."""
    measured_fittings = []
    estimated_fittings = []
    for sex in SEXES:
        survey = sloper.read_survey(directory / f"ansur1_{sex}.csv")
        for row in np.random.default_rng(2).choice(len(survey), ESTIMATION_BODY_COUNT // 2, replace=False):
            body = survey.get_body(int(row))
            partial_body = sloper.Body(measurements={name: body[name] for name in PAPER_INPUTS}, sex=sex)
            measured_fittings.append(sloper.try_on(sloper.draft("leggings", body), body).fitting)
            estimated_fittings.append(sloper.try_on(sloper.draft("leggings", partial_body), body).fitting)
    print(f"From all: {_summarise_fittings(measured_fittings)}\nFrom four: {_summarise_fittings(estimated_fittings)}")

    def compute_change_percentiles(zone: str, metric: str) -> np.ndarray:
        return np.nanpercentile(
            np.abs(
                _get_zone_metric(estimated_fittings, zone, metric) - _get_zone_metric(measured_fittings, zone, metric)
            ),
            [50, 95],
        )

    _print_table(
        ["Zone", "Change in strain: median", "95%", "in kPa: median", "95%", "in gap (mm): median", "95%"],
        (
            [zone, *np.ravel([compute_change_percentiles(zone, metric) for metric in _ZONE_METRICS])]
            for zone in measured_fittings[0].zones
        ),
    )


def report_meshes(_: Path) -> None:
    """Print each zone's strain and pressure for one person at four mesh spacings."""
    pattern = sloper.draft("leggings", sloper.estimate_body(sex="female", stature=168, hip_girth=99))
    rows = []
    for mesh in (26, 18, 13, 9):
        start = time.process_time()
        zones = sloper.try_on(pattern, mesh=mesh).fitting.zones
        rows.append(
            [
                str(mesh),
                time.process_time() - start,
                *(f"{zone.strain:.1%}, {zone.pressure_kpa:.2f}" for zone in zones.values()),
            ]
        )
    _print_table(["Mesh (mm)", "CPU seconds", *zones], rows)


def _get_zone_metric(fittings: list[DrapeReport], zone: str, metric: str) -> np.ndarray:
    """Return `metric` in `zone` for each of `fittings`, or NaN where it has no such zone."""
    return np.array([getattr(fitting.zones.get(zone), metric, np.nan) for fitting in fittings])


def _summarise_fittings(fittings: list[DrapeReport]) -> str:
    finding_counts = Counter(f"{finding.zone} {finding.kind}" for fitting in fittings for finding in fitting.findings)
    unconverged_count = sum(not fitting.converged for fitting in fittings)
    fit_count = sum(bool(fitting.fits) for fitting in fittings)
    summary = f"{fit_count} of {len(fittings)} fit, {unconverged_count} did not converge."
    return f"{summary} Findings: {dict(finding_counts.most_common())}"


def _print_table(headings: list[str], rows: Iterable[list[object]]) -> None:
    lines = [
        headings,
        ["---"] * len(headings),
        *([cell if isinstance(cell, str) else f"{cell:.3f}" for cell in row] for row in rows),
    ]
    print("", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n", flush=True)


if __name__ == "__main__":
    reports = {
        "bodies": report_bodies,
        "styles": report_styles,
        "defects": report_defects,
        "estimation": report_estimation,
        "meshes": report_meshes,
    }
    for name in sys.argv[2:] or reports:
        reports[name](Path(sys.argv[1]))

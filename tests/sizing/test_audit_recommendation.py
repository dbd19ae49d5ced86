from dataclasses import replace

import numpy as np
import pytest

import sloper
from sloper.core.metrics import MIN_REPORTED_COUNT
from sloper.tasks.audit.overview import build_bar_groups, iter_tiles
from sloper.tasks.audit.summary import build_audit_summary

FIT = sloper.Fit.from_cm(chest_girth=(2, 2))


def make_chart(*chests_cm):
    return sloper.read_chart({"size": [f"C{value}" for value in chests_cm], "chest_cm": list(chests_cm)})


def run_audit(survey, old_chart, new_chart, **options):
    return sloper.audit_charts(survey, {"old": old_chart, "new": new_chart}, **{"fit": FIT} | options)


@pytest.mark.parametrize(
    ("old_chests", "new_chests", "verdict"),
    [
        ((88, 96, 120), (96, 104, 112), "adopt"),
        ((96, 104, 112), (88, 96, 120), "keep"),
        ((96, 104, 112), (96, 104, 112), "no_difference"),
        ((96, 104, 112), (96, 104, 112, 190), "no_difference"),
        ((92, 100, 108, 116), (99, 103, 107, 111), "trade_off"),  # more good fits, and more poor ones
        ((96, 104, 112), (104, 112), "trade_off"),  # worse, with fewer sizes
    ],
)
def test_verdict_follows_the_paired_tests(men, old_chests, new_chests, verdict):
    summary = build_audit_summary(run_audit(men, make_chart(*old_chests), make_chart(*new_chests)))
    assert summary.metrics["recommendation"]["verdict"] == verdict


def test_headline_names_a_size_whose_wearers_all_lose_their_fit(men):
    audit = run_audit(men, make_chart(96, 104, 124), make_chart(96, 104, 112))
    impact = audit.comparisons["old", "new"].size_impacts[0]
    wearer_share = (np.abs(men["chest_girth"] - 1240) <= 40).mean()
    assert (impact.size, impact.newly_poor_share, impact.wearer_share) == ("C124", 1, pytest.approx(wearer_share))
    headline = build_audit_summary(audit).messages[0]
    assert headline.startswith("Adopt new, with reservations")
    assert "100% of size C124 wearers move to a poor fit" in headline


def test_size_impact_of_few_people_is_suppressed(men):
    is_wearer = np.abs(men["chest_girth"] - 1240) <= 40
    for wearer_count in (MIN_REPORTED_COUNT - 1, MIN_REPORTED_COUNT):
        survey = men.take(~is_wearer | (np.cumsum(is_wearer) <= wearer_count))
        audit = run_audit(survey, make_chart(104, 124), make_chart(104))
        is_reported = wearer_count == MIN_REPORTED_COUNT
        assert len(audit.comparisons["old", "new"].size_impacts) == is_reported
        assert ("(under 5 surveyed) a worse one" in " ".join(build_audit_summary(audit).messages)) != is_reported


def test_report_leads_with_own_criteria_if_common_ones_flatter(men):
    open_ended = sloper.read_chart({"size": ["S", "M", "L"], "chest_cm": ["<98", "98-102", "102+"]})
    audit = run_audit(men, open_ended, make_chart(96, 106, 116), fit=None, garment="shirt")
    assert audit.recommendations[0].verdict == "criteria_disagree"
    headline = build_audit_summary(audit).messages[0]
    assert headline.index("own criteria") < headline.index("like for like")
    assert list(iter_tiles(audit))[2][0] == f"{1 - audit.scores['new'].fitted.value:.1%}"
    assert ["own criteria" in caption for caption in build_bar_groups(audit)] == [True, False]


@pytest.mark.parametrize("fit", [FIT, None])
def test_wider_ranges_alone_are_not_recommended(men, fit):
    narrow, wide = (
        sloper.read_chart({"size": ["M", "L"], "chest_cm": ranges})
        for ranges in (["96-100", "106-110"], ["93-103", "103-113"])
    )
    audit = run_audit(men, narrow, wide, fit=fit)
    assert audit.comparisons["old", "new"].own_coverage.change.low > 0
    assert audit.recommendations[0].verdict == "no_difference"


def test_best_of_several_candidates_is_recommended(men):
    charts = {"old": make_chart(96), "worse": make_chart(80), "better": make_chart(104), "best": make_chart(100, 108)}
    for fit in (FIT, None):
        audit = sloper.audit_charts(men, charts, fit=fit)
        verdicts = [(item.chart, item.verdict) for item in audit.recommendations]
        assert verdicts == [("best", "adopt"), ("better", "adopt"), ("worse", "keep")]
        assert "better (1 size) ranks below best, but also beats old" in build_audit_summary(audit).messages[-2]


def test_group_that_loses_is_a_reservation(both_sexes):
    charts = (sloper.read_chart({"size": ["M"], "stature_cm": [stature]}) for stature in (162, 176))
    audit = run_audit(both_sexes, *charts, fit=sloper.Fit.from_cm(stature=(4, 4)))
    item = audit.recommendations[0]
    assert (item.verdict, item.worse_groups, audit.find_worst_group("new")) == ("adopt", ("female",), "female")
    assert "worse for women" in build_audit_summary(audit).messages[0]


def test_cost_counts_special_orders_and_is_shown_only_with_prices(men):
    audit = run_audit(men, make_chart(96), make_chart(104), people=1000, unit_cost=20, special_cost=70)
    poor_share = (np.abs(men["chest_girth"] - 1040) > 40).mean()
    expected = 1000 * (20 * (1 - poor_share) + 70 * poor_share)
    summary = build_audit_summary(audit)
    assert summary.metrics["charts"]["new"]["cost"] == pytest.approx(expected)
    assert f"{expected:,.0f} after" in " ".join(summary.messages)
    assert "cost" not in " ".join(build_audit_summary(replace(audit, intake=None)).messages)


@pytest.mark.parametrize(
    ("options", "missing_option"),
    [({"unit_cost": 20, "special_cost": 60}, "people"), ({"people": 10, "unit_cost": 0}, "special_cost")],
)
def test_incomplete_cost_options_are_rejected(men, options, missing_option):
    with pytest.raises(sloper.SloperError) as raised:
        sloper.audit_charts(men, make_chart(100), **options)
    assert (raised.value.code, raised.value.option) == ("missing_option", missing_option)

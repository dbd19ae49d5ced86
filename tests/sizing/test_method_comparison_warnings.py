from dataclasses import replace

import sloper
from sloper.core.messages import Message


def test_existing_chart_with_method_name_prefix_keeps_its_warnings(men):
    chart = sloper.design_chart(men, garment="shirt", sizes=2).model_copy(update={"sex": "female"})
    comparison = sloper.compare_methods(men, {"graded 2019": chart}, garment="shirt", sizes=2, methods="graded")
    assert ("sex_mismatch", "graded 2019") in [
        (warning.code, warning.fields["chart"]) for warning in comparison.warnings
    ]
    assert {warning.fields["chart"] for warning in comparison.warnings} == {"graded 2019"}


def test_warnings_about_designed_charts_are_omitted(men):
    comparison = sloper.compare_methods(men, garment="shirt", sizes=2, methods="graded")
    warning = Message("Designed from the same survey.", code="same_survey", chart="graded")
    audit = replace(comparison.test_audit, warnings=(warning,))
    assert replace(comparison, test_audit=audit).warnings == []

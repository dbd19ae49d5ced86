import sloper


def test_age_conditional_outlier_gives_no_empty_warning():
    assert sloper.estimate_body(stature=205, age=80, sex="male").warnings == ()


def test_warning_has_code_and_measurement():
    (warning,) = sloper.estimate_body(stature=215, sex="male").warnings
    assert (warning.code, warning.fields) == ("extreme_value", {"measurement": "stature"})

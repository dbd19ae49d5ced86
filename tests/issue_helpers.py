"""What the tests of issue measurements share."""

from dataclasses import replace

ISSUE_BY = ("stature", "weight")


def select_columns(survey, names):
    return replace(survey, columns={name: survey[name] for name in names})


def list_codes(result):
    return [warning.code for warning in result.warnings]

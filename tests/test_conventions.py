"""Rules for the whole source tree: errors are data, and each task's options are declared consistently."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import sloper
from sloper.core import errors
from sloper.tasks import FEATURES, load_commands

PACKAGE = Path(sloper.__file__).parent
TREES = {path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in sorted(PACKAGE.rglob("*.py"))}
ERROR_NAMES = {name for name in vars(errors) if name.endswith("Error")}
OPEN_KEYWORD_FUNCTIONS = {"estimate_body", "find_size", "draft", "grade_chart", "plan_marker"}  # measurements, styles
PUBLIC_FUNCTIONS = [name for name in sloper.__all__ if inspect.isfunction(getattr(sloper, name))]
FEATURE_BY_FUNCTION = {
    "design_chart": "sizes",
    "study_chart": "sizes",
    "audit_charts": "audit",
    "compare_methods": "compare",
    "assign_sizes": "assign",
    "plan_order": "order",
    "simulate_stock": "simulate",
    "estimate_people": "estimate",
    "train_model": "train",
    "study_model": "train",
    "sample_people": "sample",
    "grade_chart": "grade",
    "plan_marker": "marker",
}


def iter_nodes(node_type):
    return ((path, node) for path, tree in TREES.items() for node in ast.walk(tree) if isinstance(node, node_type))


def iter_calls(names):
    return ((path, call) for path, call in iter_nodes(ast.Call) if getattr(call.func, "id", None) in names)


def test_errors_with_literal_text_have_a_code():
    uncoded_errors = [
        f"{path}:{call.lineno}"
        for path, call in iter_calls(ERROR_NAMES)
        if re.match(r"""f?["']|Text\(""", ast.unparse(call.args[0]))
        and "code" not in {item.arg for item in call.keywords}
    ]
    assert uncoded_errors == []


def test_only_the_command_line_names_flags():
    locations = [
        f"{path}:{node.lineno}"
        for path, node in iter_nodes(ast.Constant)
        if path.parts[0] != "cli" and isinstance(node.value, str) and re.search(r"(?<![\w(-])--[a-z]{2}", node.value)
    ]
    assert locations == []


def test_text_templates_are_literals_that_match_their_arguments():
    """An interpolated template would interpret the braces in a user's text."""
    invalid_templates = []
    for path, call in iter_calls({"Text"}):
        if path == Path("cli/terminal.py"):  # there, Text is rich's
            continue
        template, *arguments = call.args
        is_variadic = any(isinstance(argument, ast.Starred) for argument in arguments)
        placeholder_count = len(re.findall(r"\{(?::[^}]*)?\}", ast.unparse(template)))
        if not isinstance(template, ast.Constant) or not (is_variadic or placeholder_count == len(arguments)):
            invalid_templates.append(f"{path}:{call.lineno}")
    assert invalid_templates == []


def test_every_feature_has_a_command():
    directories = {path.parent.name for path in (PACKAGE / "tasks").glob("*/task.py")} - {"base", "batch"}
    assert directories == FEATURES.keys()
    assert all(load_commands(feature) for feature in FEATURES)


@pytest.mark.parametrize("name", PUBLIC_FUNCTIONS)
def test_public_function_has_explicit_documented_parameters(name):
    function = getattr(sloper, name)
    parameters = inspect.signature(function).parameters.values()
    assert any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters) == (name in OPEN_KEYWORD_FUNCTIONS)
    assert [item.name for item in parameters if not re.search(rf"\b{item.name}\b", function.__doc__)] == []


@pytest.mark.parametrize(("name", "feature"), FEATURE_BY_FUNCTION.items())
def test_public_function_accepts_every_option_of_its_task(name, feature):
    spec_type = load_commands(feature)[0].tasks[0].__bases__[0]
    assert spec_type.model_fields.keys() - inspect.signature(getattr(sloper, name)).parameters.keys() == set()


def test_library_error_names_the_keyword(men):
    with pytest.raises(errors.OptionError) as raised:
        sloper.design_chart(men, garment="shirt", sizes=6, least_share=7)
    assert (raised.value.code, raised.value.option) == ("out_of_range", "least_share")
    assert "--" not in str(raised.value)

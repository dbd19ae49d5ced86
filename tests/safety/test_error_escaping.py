"""Error messages must not pass terminal escape sequences through."""

import pytest

CLEAR_SCREEN = "\x1b[2J"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (f"{CLEAR_SCREEN}.toml", "version = 9"),
        ("a.toml", '[everyone]\n"\\u001b[2J" = "much"'),
    ],
    ids=["in a file's name", "in a key"],
)
def test_error_strips_terminal_escape_sequence(name, text, run_command, write_file, tmp_path):
    exit_status, _, stderr = run_command(
        "draft", "leggings", "--stature", 168, "--alterations", write_file(text, name), "--out", tmp_path
    )
    assert (exit_status, "[2J" in stderr, CLEAR_SCREEN in stderr) == (1, True, False)

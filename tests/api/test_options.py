"""One declaration serves the command line, Python and pytest."""

import inspect
import subprocess
import sys

import pytest
import typer

import turnproof
from turnproof.cli import build_app
from turnproof.errors import InputError

NAMES = typer.main.get_command(build_app()).commands
COMMANDS = {name: typer.main.get_command(build_app(name)).commands[name] for name in NAMES}
FUNCTIONS = {
    "replay": turnproof.replay_log,
    "compare": turnproof.compare_logs,
    "record": turnproof.record,
    "sample": turnproof.sample,
    "simulate": turnproof.simulate_suite,
    "judge": turnproof.judge_dialogs,
}


@pytest.mark.parametrize("command", FUNCTIONS)
def test_every_flag_is_a_keyword_with_the_same_default(command):
    keywords = inspect.signature(FUNCTIONS[command]).parameters
    flags = [flag for flag in COMMANDS[command].params if not flag.required and not flag.hidden]
    # Python has functions of their own for the last two.
    apart = "out", "candidate", "dry_run"
    defaults = {flag.name: () if flag.multiple else flag.default for flag in flags if flag.name not in apart}
    assert defaults == {name: keywords[name].default for name in defaults}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_second_value_is_refused(turnproof, command):
    flag = next(p for p in COMMANDS[command].params if p.opts[0].startswith("-") and not p.multiple)
    value = [] if flag.is_flag else ["1"]
    code, *output = turnproof(command, flag.opts[0], *value, flag.opts[-1], *value)
    assert (code, "is given 2 times" in str(output)) == (2, True)


def test_pytest_refuses_a_second_value_but_overrides_its_ini_file(pytester):
    pytester.makeini(
        "[pytest]\nasyncio_default_fixture_loop_scope = function\nturnproof =\n  confirm=1\n  varies=a"
    )
    pytester.makepyfile("""
        from turnproof.api.session import session_options

        def test_it():
            assert (session_options["confirm"], session_options["varies"]) == ("3", ["a", "b", "c"])
    """)
    given = ["--turnproof=confirm=3", "--turnproof=varies=b", "--turnproof=varies=c"]
    pytester.runpytest(*given).assert_outcomes(passed=1)
    pytester.runpytest(*given, "--turnproof=confirm=4").stderr.fnmatch_lines(["*confirm is given twice*"])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"confrim": 1}, "confrim: there is no such option"),
        ({"confirm": -1}, "confirm: .* greater than or equal to 0"),
        ({"timeout": float("nan")}, "timeout: .* finite"),
        ({"varies": 5}, "varies"),
    ],
)
def test_a_bad_keyword_is_named(given, message):
    with pytest.raises(InputError, match=message):
        turnproof.compare_turns(expected="a", actual="a", **given)


def test_a_type_checker_sees_the_keywords(tmp_path):
    lines = [
        "import turnproof",
        "turnproof.replay_log('gt', 'demo:v1', confirm=1, varies=['a'], baseline='old', out='new')['notes']",
        "turnproof.record('scripts', 'gt', lambda messages: 'Hi', samples=3)",
        "turnproof.replay_log('gt', confrim=1)",
        "turnproof.compare_logs('gt', 'test', gate='vibes')",
        "turnproof.simulate_suite('suite.yaml', repeats='many')",
    ]
    command = [
        sys.executable,
        "-m",
        "mypy",
        "--config-file=",
        f"--cache-dir={tmp_path}",
        "-c",
        "\n".join(lines),
    ]
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    assert [line.split(":")[1] for line in output.splitlines() if ": error:" in line] == ["4", "5", "6"], (
        output
    )

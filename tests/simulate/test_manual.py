"""The examples in the two pages on simulations."""

from pathlib import Path

from tests.test_docs import blocks, commands
from turnproof.api.simulations import simulate_suite
from turnproof.suite import parse_suite


def test_the_commands_and_the_python_example_run(turnproof):
    for arguments, code in commands("docs/simulations.md"):
        assert turnproof(*arguments)[0] == code, arguments
    (example,) = blocks("docs/simulations.md", "python")
    exec(example, {})
    assert Path("report/simulations.json").exists()


def test_the_suites_are_valid_and_the_keyless_one_passes():
    (with_models, *_), (keyless, *parts) = (
        blocks(f"docs/{page}.md", "yaml") for page in ("simulations", "suites")
    )
    assert parse_suite(with_models).simulations[0].needs_simulator
    assert simulate_suite(parse_suite(keyless))["overall"]["passed"] == 2
    assert all(map(parse_suite, parts))

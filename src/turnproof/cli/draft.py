from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from turnproof.cli import options as o
from turnproof.cli import suite_options as s
from turnproof.errors import InputError

if TYPE_CHECKING:
    from turnproof.suite import Suite


def command(
    suite: s.SuiteFile,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Write the whole suite with the drafts."),
    ] = None,
    count: Annotated[int | None, typer.Option(min=1, help="Propose at most this many.")] = None,
    dialogs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Make a simulation of each recorded dialog instead.")
    ] = None,
    no_model: Annotated[
        bool, typer.Option("--no-model", help="Draft from the tools' schemas alone.")
    ] = False,
    simulator_endpoint: s.SimulatorEndpoint = None,
    simulator_model: s.SimulatorModel = None,
    simulator_api_key_env: s.SimulatorApiKeyEnv = None,
    prompts: s.Prompts = None,
    concurrency: o.Concurrency = 8,
    timeout: o.Timeout = 120,
    retries: o.Retries = 3,
    force: o.Force = False,
    out: o.Out = Path("turnproof-report/draft"),
) -> None:
    """Propose simulations from the agent's definition, and show what no simulation covers."""
    given = {name: value for name, value in locals().items() if name not in _OWN_OPTIONS}
    from turnproof.api.simulations import draft_simulations
    from turnproof.files import refuse_to_overwrite
    from turnproof.simulate.suite_file import load_suite
    from turnproof.suite import Suite, dump_suite

    proposals = out / "drafts.yaml"
    refuse_to_overwrite(filter(None, [suite, dialogs]), filter(None, [proposals, output]))
    if output and output.exists() and not force:
        raise InputError(f"{output} already exists. Choose another name, or pass --force.")
    before = load_suite(suite)
    source = before.model_copy(update={"simulator": None, "arbiter": None}) if no_model else before
    drafted = draft_simulations(source, **given)
    after = before.model_copy(update={"simulations": [*before.simulations, *drafted.simulations]})
    # Remarks are comments, so that all of the output can be pasted into a suite.
    text = dump_suite(Suite(simulations=drafted.simulations)) if drafted.simulations else "simulations: []\n"
    text += _comments([*_review(before, after), *drafted.notes])
    _write(proposals, text)
    if output:
        _write(output, dump_suite(after))
    text += _comments([f"Drafted: {len(drafted.simulations)}, in {output or proposals}"])
    typer.echo(text.encode(), nl=False)


_OWN_OPTIONS = ("suite", "output", "no_model", "force", "out")


def _review(before: "Suite", after: "Suite") -> list[str]:
    from turnproof.simulate.drafting.coverage import uncovered
    from turnproof.simulate.drafting.goals import goal_warnings

    gaps, left = uncovered(before), uncovered(after)
    return [
        *(f"Warning, {warning.simulation}: {warning.text}" for warning in goal_warnings(after)),
        *(f"Tool not covered{'' if t in left.tools else ' until now'}: {t}" for t in gaps.tools),
        *(f"Rule not covered{'' if r in left.rules else ' until now'}: {r}" for r in gaps.rules),
    ]


def _comments(lines: list[str]) -> str:
    from turnproof.report.text import one_line

    return "".join(f"# {one_line(line, 1000)}\n" for line in lines)


def _write(path: Path, text: str) -> None:
    from turnproof.files import replacing

    with replacing(path) as file:
        file.write(text.encode())

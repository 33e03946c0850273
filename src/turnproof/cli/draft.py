import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from turnproof.cli.options import SuiteFile, takes
from turnproof.files import refuse_existing, refuse_to_overwrite, replacing
from turnproof.messages import msg
from turnproof.messages.printable import printable
from turnproof.options.common import Limits, Output, Overwriting
from turnproof.options.simulations import Drafts, Prompts, Simulator

if TYPE_CHECKING:
    from turnproof.simulate.drafting.proposals import Draft


@takes(Drafts, Simulator, Limits, Output, Overwriting, prompts=Prompts)
def command(
    suite: SuiteFile,
    out: Path,
    force: bool,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Write the whole suite with the drafts."),
    ] = None,
    dialogs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Make a simulation of each recorded dialog instead.")
    ] = None,
    no_model: Annotated[
        bool, typer.Option("--no-model", help="Draft from the tools' schemas alone.")
    ] = False,
    **flags: Any,
) -> None:
    from turnproof.api.simulations import draft_simulations
    from turnproof.simulate.suite_file import load_suite
    from turnproof.suite import Suite, dump_suite, suite_to_json

    proposals = out / "drafts.yaml"
    refuse_to_overwrite(filter(None, [suite, dialogs]), filter(None, [proposals, output]))
    if output:
        refuse_existing(output, force)
    before = load_suite(suite)
    source = before.model_copy(update={"simulator": None, "arbiter": None}) if no_model else before
    drafted = draft_simulations(source, dialogs=dialogs, **flags)
    after = before.model_copy(update={"simulations": [*before.simulations, *drafted.simulations]})
    # Remarks are comments, so that all of the output can be pasted into a suite.
    text = dump_suite(Suite(simulations=drafted.simulations)) if drafted.simulations else "simulations: []\n"
    text += _comments([*_review(drafted), *drafted.notes])
    _write(proposals, text)
    if output and output.suffix.lower() == ".json":  # such a file is read as JSON only
        _write(output, json.dumps(suite_to_json(after), ensure_ascii=False, indent=2) + "\n")
    elif output:
        _write(output, dump_suite(after))
    text += _comments([msg("Drafted: {count}, in {output}", len(drafted.simulations), output or proposals)])
    typer.echo(printable(text).encode(), nl=False)


def _review(drafted: "Draft") -> list[str]:
    gaps, left = drafted.gaps, drafted.left
    until = msg(" until now")
    return [
        *(
            msg("Warning, {simulation}: {text}", warning.simulation, warning.text)
            for warning in drafted.warnings
        ),
        *(msg("Tool not covered{until}: {tool}", "" if t in left.tools else until, t) for t in gaps.tools),
        *(msg("Rule not covered{until}: {rule}", "" if r in left.rules else until, r) for r in gaps.rules),
    ]


def _comments(lines: list[str]) -> str:
    from turnproof.report.text import one_line

    return "".join(f"# {one_line(line, 1000)}\n" for line in lines)


def _write(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())

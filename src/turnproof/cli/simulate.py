from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from turnproof.cli import options as o
from turnproof.cli import suite_options as s
from turnproof.cli.interrupt import resumable

if TYPE_CHECKING:
    from turnproof.simulate.results import Results


def command(
    suite: s.SuiteFile,
    agent_endpoint: o.AgentEndpoint = None,
    model: o.Model = None,
    protocol: o.Protocol = None,
    api_key_env: o.ApiKeyEnv = None,
    header: o.Header = None,
    option: o.ProtocolOption = None,
    temperature: o.Temperature = None,
    system_prompt: Annotated[
        str | None,
        typer.Option(
            rich_help_panel="Agent", metavar="FILE|none", help="In place of the suite's instructions."
        ),
    ] = None,
    tools: o.Tools = None,
    simulator_endpoint: s.SimulatorEndpoint = None,
    simulator_model: s.SimulatorModel = None,
    simulator_api_key_env: s.SimulatorApiKeyEnv = None,
    arbiter_endpoint: s.ArbiterEndpoint = None,
    arbiter_model: s.ArbiterModel = None,
    arbiter_api_key_env: s.ArbiterApiKeyEnv = None,
    votes: s.Votes = None,
    prompts: s.Prompts = None,
    only: s.Only = None,
    repeats: Annotated[int | None, typer.Option(help="In place of each simulation's own number.")] = None,
    seed: Annotated[int | None, typer.Option(help="Each repeat's seed is derived from this one.")] = None,
    stop_early: Annotated[
        bool, typer.Option("--stop-early", help="Stop repeating once a status can no longer change.")
    ] = False,
    token_budget: s.TokenBudget = None,
    take_over: Annotated[
        Path | None, typer.Option(metavar="REPORT", help="Continue a replay's degraded dialogs instead.")
    ] = None,
    save_reference: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the passed runs as a reference for replay.")
    ] = None,
    force: o.Force = False,
    concurrency: o.Concurrency = 8,
    timeout: o.Timeout = 120,
    retries: o.Retries = 3,
    baseline: o.Baseline = None,
    resume: o.Resume = False,
    out: o.Out = Path("turnproof-report/simulate"),
) -> None:
    """Let simulated users pursue their goals with the agent, and judge each dialog."""
    given = dict(locals())
    from turnproof.api.simulations import simulate_suite

    run_and_exit(simulate_suite, given)


def run_and_exit(function: Callable[..., "Results"], given: dict[str, Any]) -> None:
    from turnproof.report.terminal import progress, show_simulations
    from turnproof.simulate.results import EXIT_CODES

    with resumable():
        results = function(**given, progress=progress)
    show_simulations(results, given["out"])
    raise typer.Exit(EXIT_CODES[results["status"]])

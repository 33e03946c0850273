from pathlib import Path
from typing import Annotated

import typer

from turnproof.cli import options as o
from turnproof.cli import suite_options as s
from turnproof.cli.simulate import run_and_exit


def command(
    suite: s.SuiteFile,
    dialogs: Annotated[Path, typer.Option(metavar="FILE", help="Dialogs that each name their `simulation`.")],
    arbiter_endpoint: s.ArbiterEndpoint = None,
    arbiter_model: s.ArbiterModel = None,
    arbiter_api_key_env: s.ArbiterApiKeyEnv = None,
    votes: s.Votes = None,
    prompts: s.Prompts = None,
    only: s.Only = None,
    token_budget: s.TokenBudget = None,
    format: o.Format = None,
    columns: o.Columns = None,
    roles: o.Roles = None,
    concurrency: o.Concurrency = 8,
    timeout: o.Timeout = 120,
    retries: o.Retries = 3,
    baseline: o.Baseline = None,
    resume: o.Resume = False,
    out: o.Out = Path("turnproof-report/judge"),
) -> None:
    """Judge recorded dialogs by a suite's checks and criteria."""
    given = dict(locals())
    from turnproof.api.simulations import judge_dialogs

    run_and_exit(judge_dialogs, given)

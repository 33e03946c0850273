from pathlib import Path
from typing import Annotated

import typer

from turnproof.cli import options as o


def command(
    gt: Annotated[Path, typer.Argument(metavar="GT", help="The reference dialogs.")],
    test: Annotated[Path, typer.Argument(metavar="TEST", help="The same dialogs with new answers.")],
    tools: o.Tools = None,
    gate: o.Gate = "meaning",
    max_degraded: o.MaxDegraded = 0,
    varies: o.Varies = None,
    meaning_threshold: o.MeaningThreshold = None,
    turn_threshold: o.TurnThreshold = 0.8,
    dialog_threshold: o.DialogThreshold = 0.85,
    embedding_model: o.EmbeddingModel = None,
    no_cache: o.NoCache = False,
    confirm: Annotated[int, typer.Option(hidden=True)] = 0,  # taken so that one set of gate options fits both
    judge_endpoint: o.JudgeEndpoint = None,
    judge_model: o.JudgeModel = None,
    judge_api_key_env: o.JudgeApiKeyEnv = None,
    concurrency: o.Concurrency = 8,
    timeout: o.Timeout = 120,
    retries: o.Retries = 3,
    format: o.Format = None,
    columns: o.Columns = None,
    roles: o.Roles = None,
    baseline: o.Baseline = None,
    out: o.Out = Path("turnproof-report/compare"),
) -> None:
    """Compare two logs by dialog and turn, with no agent."""
    given = dict(locals())
    from turnproof.api.runs import compare_logs
    from turnproof.replay.results import exit_code
    from turnproof.report.terminal import progress, show_replay

    report = compare_logs(**given, progress=progress)
    show_replay(report, out)
    raise typer.Exit(exit_code(report))

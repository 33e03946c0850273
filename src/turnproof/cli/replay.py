from pathlib import Path
from typing import Annotated

import typer

from turnproof.cli import options as o
from turnproof.cli.interrupt import resumable


def command(
    gt: Annotated[Path, typer.Option(metavar="FILE", help="The reference dialogs.")],
    agent_endpoint: o.AgentEndpoint = None,
    agent: o.Agent = None,
    model: o.Model = None,
    protocol: o.Protocol = None,
    api_key_env: o.ApiKeyEnv = None,
    header: o.Header = None,
    option: o.ProtocolOption = None,
    system_prompt: o.SystemPrompt = None,
    tools: o.Tools = None,
    history: o.History = "recorded",
    temperature: o.Temperature = None,
    seed: o.Seed = None,
    max_tokens: o.MaxTokens = None,
    stream: o.Stream = None,
    keeps_history: o.KeepsHistory = None,
    gate: o.Gate = "meaning",
    confirm: Annotated[
        int, typer.Option(rich_help_panel="Gate", min=0, help="How many more times a flagged turn is asked.")
    ] = 2,
    max_degraded: o.MaxDegraded = 0,
    varies: o.Varies = None,
    meaning_threshold: o.MeaningThreshold = None,
    turn_threshold: o.TurnThreshold = 0.8,
    dialog_threshold: o.DialogThreshold = 0.85,
    embedding_model: o.EmbeddingModel = None,
    no_cache: o.NoCache = False,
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
    resume: o.Resume = False,
    out: o.Out = Path("turnproof-report/replay"),
) -> None:
    """Play recorded dialogs to the agent and report what changed."""
    given = dict(locals())
    from turnproof.api.runs import replay_log
    from turnproof.replay.results import exit_code
    from turnproof.report.terminal import progress, show_replay

    with resumable():
        report = replay_log(**given, progress=progress)
    show_replay(report, out)
    raise typer.Exit(exit_code(report))

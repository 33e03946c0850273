"""Declared options as flags."""

import inspect
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import Field
from importlib import import_module
from keyword import iskeyword
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

import typer
from typer.core import TyperCommand

from turnproof.messages import Reader, reader, tr
from turnproof.options import Group, Texts
from turnproof.options.common import Watched, Wording

F = TypeVar("F", bound=Callable[..., None])

SuiteFile = Annotated[Path, typer.Argument(metavar="SUITE", help="A suite file, YAML or JSON.")]


def takes(
    *groups: type[Group], without: tuple[str | type[Group], ...] = (), **single: type[Group]
) -> Callable[[F], F]:
    """Give a command the flags of whole groups and of those that they inherit, and `single` ones of others.

    Each arrives in the command's parameter of its name, or else in its `**flags`.
    """
    declaring: list[Any] = [each for group in groups for each in group.__mro__ if Group in each.__bases__]
    flagged = [group for group in declaring if group not in (*without, Watched, Wording)]

    def decorate(command: F) -> F:
        chosen = {name: g for g in flagged for name in g.declared() if name not in without} | single
        flags = [_flag(group.declared()[name], group.__name__) for name, group in chosen.items()]
        parameters = inspect.signature(command).parameters.values()
        own = [each for each in parameters if each.name not in chosen and each.kind != each.VAR_KEYWORD]
        command.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
        return command

    return decorate


def as_command(name: str) -> Callable[..., None]:
    """Add `--lang`, which holds until `main` ends so that errors are in it too, and advice on Ctrl-C."""
    command = import_module(f"turnproof.cli.{name}{'_' if iskeyword(name) else ''}").command

    def run(**flags: Any) -> None:
        reader.set(Reader(flags.pop("lang") or "en"))
        try:
            command(**flags)
        except KeyboardInterrupt:
            if "resume" in flags:
                print(tr("\nInterrupted. What was finished is kept: add --resume to go on."), file=sys.stderr)
            raise typer.Exit(130) from None

    own = [
        each.replace(default=Path("turnproof-report", name))
        if each.name == "out" and not each.default
        else each
        for each in inspect.signature(command).parameters.values()
    ]
    run.__signature__ = inspect.Signature([*own, _flag(Wording.declared()["lang"], "Options")])  # type: ignore[attr-defined]
    return run


def _flag(option: Field[Any], heading: str) -> inspect.Parameter:
    about, kind, default = option.metadata, option.type, option.default
    name, text = option.name.replace("_", "-"), about["help"]
    if kind == Texts:
        kind, default, text = list[str] | None, None, f"{text} Repeatable."
    elif about["metavar"] == "DIR":
        kind = Path | None
    elif str in get_args(kind):
        kind = str | None
    flag = typer.Option(
        *about.get("flags", [f"--{name}/--no-{name}" if kind == bool | None else f"--{name}"]),
        help=text,
        metavar=about["metavar"],
        min=about.get("ge"),
        max=about.get("le"),
        file_okay=False,
        case_sensitive=False,
        rich_help_panel=heading,
    )
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(option.name, keyword, default=default, annotation=Annotated[kind, flag])


class Command(TyperCommand):
    """Refuses a second value for an option that takes one, where the parser would drop the first."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            *_, given = self.make_parser(ctx).parse_args(list(args))
            for option, times in Counter(given).items():
                if times > 1 and not option.multiple:
                    ctx.fail(f"Option {' / '.join(option.opts)} is given {times} times. Give it once.")
            return super().parse_args(ctx, list(args))
        except typer.TyperException:
            self._withdraw_verdict(ctx, args)
            raise

    def _withdraw_verdict(self, ctx: Any, args: list[str]) -> None:
        """A run that fails on its very options must not leave the last one's verdict either."""
        from turnproof.report.stale import withdraw_verdict

        if any(option.name == "baseline" for option in self.params):  # the commands that give a verdict
            ctx.resilient_parsing = ctx.ignore_unknown_options = True
            flags, *_ = self.make_parser(ctx).parse_args(list(args))
            default = next(option.default for option in self.params if option.name == "out")
            if not flags.get("dry_run"):
                withdraw_verdict(Path(flags.get("out") or str(default)))

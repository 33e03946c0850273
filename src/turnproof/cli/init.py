import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from turnproof.cli.options import takes
from turnproof.messages import tr
from turnproof.options.common import Overwriting


@takes(Overwriting)
def command(
    force: bool,
    folder: Annotated[Path, typer.Argument(metavar="DIR", file_okay=False, help="Where to write.")] = Path(),
    install: Annotated[
        str | None,
        typer.Option(
            metavar="SPEC",
            help="What the workflow gives to pip, such as 'turnproof @ git+URL@COMMIT'. "
            "By default, the source of this copy.",
        ),
    ] = None,
    ci: Annotated[
        Literal["github", "gitlab"], typer.Option(case_sensitive=False, help="Which workflow to write.")
    ] = "github",
) -> None:
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    from turnproof.demo.pin import VENDORED_WHEEL, checked_pin, installed_from, pin_for
    from turnproof.demo.starter_folder import (
        WORKFLOWS,
        ignore_reports,
        repository_root,
        starter_files,
        write_files,
    )
    from turnproof.messages.printable import printable

    origin, root = installed_from(), repository_root(folder)
    pin = pin_for(origin) if install is None else checked_pin(install)
    place, workflow = folder.resolve().relative_to(root), WORKFLOWS[ci]
    files = starter_files(pin, place.as_posix(), ci)
    write_files(files, folder, force=force)
    ignore_reports(folder)

    lines = [
        tr("Wrote {count} files to {folder}. Try them on the demo agent:", len(files) + 1, folder.resolve()),
        "",
    ]
    lines += [f"  cd {shlex.quote(str(folder))}"] if folder != Path() else []
    lines += [
        tr("  python run_test.py --gt gt_dialogs.jsonl --agent-endpoint demo:v1   # no change"),
        tr("  python run_test.py --gt gt_dialogs.jsonl --agent-endpoint demo:v2   # a regression"),
        "  turnproof simulate suite.yaml",
        "",
        tr("README.md has a checklist for your own agent."),
        tr("The workflow installs {pin}", pin),
    ]
    if pin == VENDORED_WHEEL:
        source = urlsplit(origin.get("url", ""))
        local = url2pathname(source.path) if source.scheme == "file" else "TURNPROOF_CHECKOUT"
        lines += [
            tr("This copy has no address that CI could install from, so build that wheel and commit it:"),
            f"  pip wheel --no-deps -w vendor {shlex.quote(local)}",
        ]
    if ci == "gitlab":
        lines += [tr("For the comment on merge requests, add the token that {workflow} describes.", workflow)]
    if place.parts and ci == "gitlab":
        lines += [tr("Add {path} to `include` in {root}", (place / workflow).as_posix(), root / workflow)]
    elif place.parts:
        lines += [
            tr(
                "GitHub reads workflows only at a repository's root: move {workflow} to {root}",
                workflow,
                root / workflow,
            )
        ]
    print("\n".join(map(printable, lines)))

import shlex
from pathlib import Path
from typing import Annotated

import typer

from turnproof.cli import options as o


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", file_okay=False, help="Where to write.")] = Path(),
    install: Annotated[
        str | None,
        typer.Option(
            metavar="SPEC",
            help="What the workflow gives to pip, such as 'turnproof @ git+URL@COMMIT'. "
            "By default, the source of this copy.",
        ),
    ] = None,
    force: o.Force = False,
) -> None:
    """Write a starter folder: dialogs, a suite, scripts, a pytest file and a GitHub workflow."""
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    from turnproof.demo.pin import VENDORED_WHEEL, checked_pin, installed_from, pin_for
    from turnproof.demo.starter_folder import WORKFLOW, repository_root, starter_files, write_files
    from turnproof.report.text import printable

    origin, root = installed_from(), repository_root(folder)
    pin = pin_for(origin) if install is None else checked_pin(install)
    files = starter_files(pin, folder.resolve().relative_to(root).as_posix())
    write_files(files, folder, force=force)

    lines = [f"Wrote {len(files)} files to {folder.resolve()}. Try them on the demo agent:", ""]
    lines += [f"  cd {shlex.quote(str(folder))}"] if folder != Path() else []
    lines += [
        "  python run_test.py --gt gt_dialogs.jsonl --agent-endpoint demo:v1   # no change",
        "  python run_test.py --gt gt_dialogs.jsonl --agent-endpoint demo:v2   # a regression",
        "  turnproof simulate suite.yaml",
        "",
        "README.md has a checklist for your own agent.",
        f"The GitHub workflow installs {pin}",
    ]
    if pin == VENDORED_WHEEL:
        source = urlsplit(origin.get("url", ""))
        local = url2pathname(source.path) if source.scheme == "file" else "TURNPROOF_CHECKOUT"
        lines += [
            "This copy has no address that CI could install from, so build that wheel and commit it:",
            f"  pip wheel --no-deps -w vendor {shlex.quote(local)}",
        ]
    if root != folder.resolve():
        lines += [f"GitHub reads workflows only at a repository's root: move {WORKFLOW} to {root / WORKFLOW}"]
    print("\n".join(map(printable, lines)))

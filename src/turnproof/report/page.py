"""report.html: the results, the stylesheets and the modules that draw them, in one offline file."""

import base64
import hashlib
import re
from pathlib import Path
from typing import Any, get_args

from turnproof.files import replacing
from turnproof.messages import Language, localized, reader, reading_in, tr
from turnproof.messages.stored import messages_in
from turnproof.report.json_file import chunks
from turnproof.report.text import markup

#: The web app serves the same folder, so both look alike.
ASSETS = Path(__file__).with_name("assets")

_IMPORT = re.compile(r'^import [^;]*? from "\./([\w.-]+)";\n', re.MULTILINE)

_HEAD = """<!doctype html>
<html lang="{language}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{title} · Turnproof</title>
<link rel="icon" href="data:image/svg+xml;base64,{icon}">
<style>{style}</style>
</head>
<body>
<noscript><h1>{title}</h1><p>{summary}</p><p>{advice}</p></noscript>
<script type="application/json" id="results">"""


def write_page(path: Path, title: str, summary: str, results: dict[str, Any]) -> None:
    """`results` are what assets/standalone.js draws. Their messages go along in every language."""
    style = "".join((ASSETS / name).read_text("utf-8") for name in ("base.css", "widgets.css", "chat.css"))
    script = _joined("standalone.js", set())
    head = _HEAD.format(
        policy=f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}",
        language=reader.get().language,
        title=localized(title),
        summary=markup(localized(summary)),
        advice=tr("Turn JavaScript on to read the dialogs."),
        icon=base64.b64encode((ASSETS / "icon.svg").read_bytes()).decode(),
        style=style,
    )
    wordings = [
        [place, {each: _in(each, text) for each in get_args(Language)}]
        for place, text in messages_in(results)
    ]
    pieces = chunks({"wordings": wordings, **results}, "dialogs")
    with replacing(path) as file:
        file.write(head.encode())
        # With no "<" in the data, no dialog can end the element that holds it.
        file.writelines(piece.replace(b"<", rb"\u003c") for piece in pieces)
        file.write(f'</script>\n<script type="module">{script}</script>\n</body>\n</html>\n'.encode())


def _in(language: Language, text: str) -> str:
    with reading_in(language):
        return localized(text)


def _joined(module: str, seen: set[str]) -> str:
    """`module` after all that it imports. They share one scope, so their top-level names must differ."""
    if module in seen:
        return ""
    seen.add(module)
    source = (ASSETS / module).read_text("utf-8")
    return "".join(_joined(name, seen) for name in _IMPORT.findall(source)) + _IMPORT.sub("", source)


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"

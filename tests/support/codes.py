"""Every code that the source holds, and the catalogues' entries."""

import ast
from functools import cache
from pathlib import Path

from babel.messages.pofile import read_po

import turnproof

SOURCE = Path(turnproof.__file__).parent


@cache
def _nodes():
    paths = sorted(SOURCE.rglob("*.py"))
    return [(p.relative_to(SOURCE), node) for p in paths for node in ast.walk(ast.parse(p.read_bytes()))]


def _name(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)


def message_calls():
    """Each call of `msg`, `tr`, `say` or an exception that takes a code, with its file."""
    classes = {node.name: node for _, node in _nodes() if isinstance(node, ast.ClassDef)}

    def takes_code(name):
        bases = classes[name].bases if name in classes else []
        return name in ("msg", "tr", "say", "Worded") or any(takes_code(_name(base)) for base in bases)

    calls = ((path, node) for path, node in _nodes() if isinstance(node, ast.Call) and node.args)
    return [(path, call) for path, call in calls if takes_code(_name(call.func))]


def codes():
    """Each code, with the files that use it."""
    found = {}
    for path, call in message_calls():
        if isinstance(call.args[0], ast.Constant):
            found.setdefault(call.args[0].value, []).append(path)
    return found


def entries(language):
    with (SOURCE / "messages" / f"{language}.po").open("rb") as file:
        return [entry for entry in read_po(file) if entry.id]

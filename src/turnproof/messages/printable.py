"""Users' and agents' text, made safe for a terminal and for a CI job's log."""

import re

# Controls drive terminals, mark GitLab's sections and break XML; bidirectional overrides reorder words.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# GitHub's and Azure's runners compare by culture, which skips invisible characters. So those
# neither hide a command nor serve to break one.
_INVISIBLE = r"[^\w\0-~]*"
_COMMAND = re.compile(
    rf"""\#(?={_INVISIBLE}\#[^\0-\ \#\[]*\[)  # anywhere in a line: ##[error], ##vso[, ##teamcity[
    | ^[^\w!-~\n]*:(?={_INVISIBLE}:)          # at its start: GitHub's ::error::
    | ^(?=(?:---|\+\+\+|~~~|\^\^\^)[ ])       # and Buildkite's groups
    """,
    re.VERBOSE | re.MULTILINE,
)


def printable(text: str) -> str:
    """`text` with each control character spelled out, as in `\\x1b`, and `_` put into each CI command."""
    spelled = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))
    return _COMMAND.sub(r"\g<0>_", spelled)

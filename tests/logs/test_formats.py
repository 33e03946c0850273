"""What holds for every format: the manual's examples, damaged files, and formats from other packages."""

import copy
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.log_files import exchanges, lines
from turnproof import limits
from turnproof.errors import InputError
from turnproof.logs import Source, dialog_lines, format_names, parse_log
from turnproof.logs.formats.mapped import has, mapped
from turnproof.logs.tables.headers import HEADERS, header_name
from turnproof.wire.building import numbered

MANUAL = (Path(__file__).parents[2] / "docs/logs.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"#### (\w+)\n\n```\w+\n(.*?)```", MANUAL, re.DOTALL))


@pytest.mark.parametrize("name", format_names())
def test_the_manuals_example(name):
    log = parse_log(EXAMPLES[name].encode(), "log")
    assert log.format == name
    assert [exchanges(d) for d in log.dialogs] == [[("Where is order 4471?", "It arrives tomorrow.")]]


def test_the_manuals_native_examples_headers_and_limits():
    for example in re.findall(r"```jsonl\n(.*?)```", MANUAL.partition("## Formats")[0], re.DOTALL):
        assert parse_log(example.encode(), "log").dialogs[0].turns[0].scored
    headers = MANUAL.partition("| Field for")[2].partition("\n\n")[0]
    for field, names in re.findall(r"^\| `(\w+)` \|(.*)", headers, re.MULTILINE):
        assert {header_name(name) for name in re.findall("`(.*?)`", names)} <= set(sum(HEADERS[field], ()))
    for limit in (limits.MAX_FILE_BYTES // 2**20, limits.MAX_MESSAGE_CHARACTERS, limits.MAX_DIALOG_MESSAGES):
        assert f"| {limit:,} " in MANUAL


def test_another_package_adds_a_format(tmp_path):
    (tmp_path / "helpdesk_logs.py").write_text(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1])
    package = tmp_path / "helpdesk-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: helpdesk\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[turnproof.formats]\nhelpdesk = helpdesk_logs:FORMAT\n")
    (tmp_path / "log").write_bytes(lines({"ref": "a", "problem": "q", "solution": "s"}))
    output = subprocess.check_output(
        [sys.executable, "-m", "turnproof", "import", "log"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(tmp_path)},
        text=True,
    )
    assert re.match("Wrote 1 dialog, 1 turn .* helpdesk format", output)


def test_the_manuals_mapping_in_one_line():
    scope = {"mapped": mapped, "has": has}
    exec(re.search(r"`(FORMAT = mapped.*?)`", MANUAL)[1], scope)
    source = Source(b"ref,problem,solution\n7,Late?,No.", "log")
    assert scope["FORMAT"].recognises(source)
    assert [exchanges(dialog) for dialog in scope["FORMAT"].read(source)] == [[("Late?", "No.")]]


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


def reads_or_refuses(data):
    """Whatever is accepted must also be a valid native log."""
    try:
        dialogs = parse_log(data, "log").dialogs
    except InputError as error:
        return str(error).startswith("log")
    written = b"".join(dialog_lines(numbered(dialog)) for dialog in dialogs)
    return list(map(exchanges, parse_log(written, "out").dialogs)) == list(map(exchanges, dialogs))


junk = st.sampled_from(
    [None, True, 0, -1.5, "", "x", "[", [], [None], [[]], {}, {"type": []}, {"role": "user"}]
)


@settings(max_examples=700)
@given(st.sampled_from(sorted(set(EXAMPLES) - {"table"})), junk, st.data())
def test_a_value_of_another_shape_never_crashes(name, value, data):
    text = EXAMPLES[name]
    records = [json.loads(piece) for piece in (text.splitlines() if name == "native" else [text])]
    holder, key = data.draw(st.sampled_from(list(places(records))))
    holder[key] = copy.deepcopy(value)
    assert reads_or_refuses(lines(*records))


@settings(max_examples=300)
@given(st.sampled_from(sorted(EXAMPLES)), st.integers(0, 300), st.integers(0, 20), st.binary(max_size=3))
def test_damaged_bytes_never_crash(name, start, length, inserted):
    data = EXAMPLES[name].encode()
    assert reads_or_refuses(data[:start] + inserted + data[start + length :])

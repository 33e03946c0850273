import ast
import re
from string import Formatter

import pytest

from tests.support.codes import codes, entries, message_calls
from turnproof.messages import SLOT, localized, msg, reading_in
from turnproof.messages.catalogue import has_words

CODES = codes()
#: A flag that a prompt author cannot give. Those of the server's operator are named in the web app too.
FLAG = re.compile(r"--(?!allow-|data|forget-keys|port|embedding-model)[a-z{]")
ONLY_ON_THE_COMMAND_LINE = (
    *("cli/", "api/", "demo/", "pytest_plugin/", "files.py", "journal.py", "logs/curation/selection.py"),
    *("simulate/cast.py", "money/budget.py", "report/estimate.py"),
)


def code_of(entry):
    return "|".join(dict.fromkeys(entry.id)) if entry.pluralizable else entry.id


def forms(entry):
    return entry.string if entry.pluralizable else [entry.string]


def test_every_code_has_russian():
    translated = {code_of(entry) for entry in entries("ru") if not entry.context and not entry.fuzzy}
    missing = [code for code in CODES if has_words(code) and code not in translated]
    assert not missing, "Add to ru.po:\n" + "\n".join(f"{CODES[code][0]}: {code!r}" for code in missing)


@pytest.mark.parametrize("language", ["en", "ru"])
def test_every_entry_is_a_code_with_the_same_parameters(language):
    for entry in entries(language):
        assert code_of(entry) in CODES, "no longer in the source"
        slots = set(SLOT.findall(code_of(entry)))
        assert len(forms(entry)) == ({"en": 2, "ru": 3}[language] if "n" in slots else 1), entry.id
        for form in forms(entry):
            used = set(SLOT.findall(form))
            assert form, entry.id
            assert used <= slots if entry.context else used == slots, entry.id


def test_every_call_gives_a_value_for_each_slot_and_builds_no_text_of_its_own():
    for path, call in message_calls():
        code, *values = call.args
        assert not isinstance(code, ast.JoinedStr), f"{path}, line {call.lineno}: an f-string has no code"
        if isinstance(code, ast.Constant) and not any(isinstance(each, ast.Starred) for each in values):
            assert len(values) == len(set(SLOT.findall(code.value))), f"{path}, line {call.lineno}"


@pytest.mark.parametrize("web", [False, True])
def test_every_code_renders_in_russian(web):
    for code in filter(has_words, CODES):
        slots = dict.fromkeys(SLOT.findall(code))
        specs = {name: spec for _, name, spec, _ in Formatter().parse(code)} if slots else {}
        values = [5 if specs[name] or name == "n" else "{0} <b>" for name in slots]
        with reading_in("ru", web=web):
            assert localized(msg(code, *values)) != msg(code, *values)


@pytest.mark.parametrize("language", ["en", "ru"])
def test_advice_in_the_web_app_names_no_flag(language):
    web = {code_of(entry): entry for entry in entries(language) if entry.context == "web"}
    assert web.keys() == {code_of(entry) for entry in entries("en")}
    assert not [form for entry in web.values() for form in forms(entry) if FLAG.search(form)]
    for code, paths in CODES.items():
        if FLAG.search(code) and not all(p.as_posix().startswith(ONLY_ON_THE_COMMAND_LINE) for p in paths):
            assert code in web

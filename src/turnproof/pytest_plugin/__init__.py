"""pytest support. pytest loads this in every project, so the core is imported only when a test needs it."""

import argparse
import os
import sys
from collections.abc import Generator
from contextlib import AbstractContextManager, nullcontext, suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pytest

from turnproof.api.session import latest_turns, session_options
from turnproof.errors import ServiceError
from turnproof.messages import Reader, reader
from turnproof.messages.printable import printable

_LOGS = ("*.dialogs.jsonl",)
_SUITES = ("*.suite.yaml", "*.suite.yml", "*.suite.json", "suite.yaml")
_SELECTORS = {"only": "ID", "tag": "NAME"}
_HAS_OWN_SETUP = pytest.StashKey[bool]()
_OUTER_OPTIONS = pytest.StashKey[dict[str, Any]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("turnproof")
    group.addoption("--agent-endpoint", metavar="URL", help="The agent that dialogs are replayed to.")
    about = "An option of `turnproof replay`, such as gate=similarity."
    group.addoption("--turnproof", action="append", default=[], metavar="NAME=VALUE", help=about)
    parser.addini("turnproof", f"{about} One a line.", type="linelist")


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(parser: pytest.Parser) -> Generator[None, None, None]:
    """After the project and its other plugins: a flag of theirs keeps its name, and `--turnproof` is left."""
    yield
    for name, metavar in _SELECTORS.items():
        about = f"Run the dialogs and simulations with this {'id' if name == 'only' else name}. Repeatable."
        with suppress(argparse.ArgumentError):
            parser.getgroup("turnproof").addoption(
                f"--{name}", action="append", dest=f"turnproof_{name}", metavar=metavar, help=about
            )


def settings(config: pytest.Config) -> dict[str, Any]:
    """The options of the ini file and the command line, by their Python names."""
    ini, given = _named(config.getini("turnproof")), _named(config.getoption("turnproof"))
    options = ini | given
    options |= {name: ini[name] + given[name] for name in ini.keys() & given if isinstance(ini[name], list)}
    named = {"agent", "agent_endpoint"} & set(options)
    default = None if named else os.environ.get("TURNPROOF_AGENT_ENDPOINT")
    if endpoint := config.getoption("agent_endpoint") or default:
        options["agent_endpoint"] = endpoint
    return options


def _named(lines: list[str]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for line in lines:
        from turnproof.options.replay import Options

        repeatable = {*Options.repeatable(), *_SELECTORS}
        name, equals, value = line.partition("=")
        if not equals:
            raise pytest.UsageError("Write each Turnproof option as NAME=VALUE.")
        name, value = name.strip().lstrip("-").replace("-", "_"), value.strip()
        if name in options and name not in repeatable:
            raise pytest.UsageError(f"The Turnproof option {name} is given twice. Give it once.")
        options[name] = [*options.get(name, []), value] if name in repeatable else value
    return options


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_OUTER_OPTIONS] = dict(session_options)
    session_options.clear()
    session_options.update(settings(config))
    # An unknown language is refused later, with the other options.
    token = reader.set(Reader("ru" if session_options.get("lang") == "ru" else "en"))
    config.add_cleanup(lambda: reader.reset(token))


def pytest_unconfigure(config: pytest.Config) -> None:
    session_options.clear()
    session_options.update(config.stash.get(_OUTER_OPTIONS, {}))


@pytest.fixture(scope="session")
def agent_endpoint(pytestconfig: pytest.Config) -> str | None:
    """The endpoint from --agent-endpoint or TURNPROOF_AGENT_ENDPOINT."""
    return settings(pytestconfig).get("agent_endpoint")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    named = parent.session.isinitpath(file_path)
    if any(fnmatch(file_path.name, pattern) for pattern in _LOGS) or (named and file_path.suffix == ".jsonl"):
        from turnproof.pytest_plugin.logs import LogFile

        return LogFile.from_parent(parent, path=file_path)
    if any(fnmatch(file_path.name, pattern) for pattern in _SUITES):
        from turnproof.pytest_plugin.suites import SuiteFile

        return SuiteFile.from_parent(parent, path=file_path)
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Before `-k` and `-m`, which would hide ids and tags that exist."""
    wanted = {
        name: [*session_options.get(name, ()), *(config.getoption(f"turnproof_{name}", None) or ())]
        for name in _SELECTORS
    }
    if any(wanted.values()):
        from turnproof.pytest_plugin.selecting import select_tests

        select_tests(config, items, **wanted)


def _is_dialog(value: object) -> bool:
    module = sys.modules.get("turnproof.dialog")
    return module is not None and isinstance(value, module.Dialog)


def pytest_make_parametrize_id(val: Any) -> str | None:
    return val.id if _is_dialog(val) and val.id.isprintable() and printable(val.id) == val.id else None


def pytest_fixture_setup(fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest) -> None:
    if fixturedef.scope == "function" and not _is_dialog(getattr(request, "param", None)):
        request.node.stash[_HAS_OWN_SETUP] = True


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    latest_turns.clear()
    try:
        with _ahead_of(item):
            return (yield)
    except ServiceError as error:
        # The message says what to fix; our frames above it would only bury it.
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    except AssertionError:
        if latest_turns:
            from turnproof.api.difference import describe_changes

            item.add_report_section("call", "turnproof", describe_changes(latest_turns))
        raise


def _ahead_of(item: pytest.Item) -> AbstractContextManager[None]:
    # A test with a fixture of its own may prepare the agent for its dialog, so nothing is asked ahead of it.
    if "turnproof.dialog" not in sys.modules or item.stash.get(_HAS_OWN_SETUP, False):
        return nullcontext()
    from turnproof.pytest_plugin.ahead import looking_ahead

    return looking_ahead(item)

"""Ten releases of the demo agent, each as a pull request and then on the main branch."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.app import running_server
from tests.support.browser import browser, open_page
from tests.support.forges import GitHub
from tests.support.pages import press

__all__ = ["browser", "open_page"]

LABELS = [f"v1.{minor}" for minor in range(10)]
BAD, MENDED, COSTLY = "v1.3", "v1.4", "v1.7"
CATALOGUE = "A product that the shop has, with its sizes, colours and price. " * 150
COMMANDS = {
    "replay": ["replay", "--gt", "shop/gt_dialogs.jsonl", "--agent", "shop/suite.yaml"],
    "simulate": ["simulate", "shop/suite.yaml"],
}


def released(starter, label):
    """Each edits the prompt a little. One ships the build with faults, and one pastes in the catalogue."""
    endpoint = f"python:tests.support.metered_demo:{'v2' if label == BAD else 'v1'}"
    edit = f"    This is release {label}. {CATALOGUE if label == COSTLY else ''}\n"
    suite = starter.replace("endpoint: demo:v1", f"model: gpt-4o-mini\n  endpoint: {endpoint}")
    return suite.replace("  arguments:", f"{edit}  arguments:")


@pytest.mark.forge
@pytest.mark.browser
def test_the_bad_and_the_costly_release_stand_out(turnproof, tmp_path, monkeypatch, open_page):
    turnproof("init", "shop")
    suite, comments, codes = tmp_path / "shop/suite.yaml", {}, {}
    starter = suite.read_text("utf-8")
    with running_server(tmp_path / "server") as app, GitHub(tmp_path / "shop") as github:
        monkeypatch.setenv("TURNPROOF_TOKEN", app.token)
        for label in LABELS:
            suite.write_text(released(starter, label), "utf-8")
            for name, command in COMMANDS.items():
                against_main = "--baseline", f"main/{name}", "--baseline-optional"
                codes[label, name], _ = turnproof(*command, *against_main, "--out", f"pull/{name}")
                publish = "--publish", f"{app.url}/#/agents/shop", "--label", label
                assert turnproof(*command, *publish, "--out", f"main/{name}")[0] == codes[label, name]
            github.run(reports=tmp_path / "pull")
            (comment,) = github.comments
            comments[label] = comment["body"]

        def saying(text):
            return [label for label in LABELS if text in comments[label]]

        assert {key: code for key, code in codes.items() if code} == {
            (BAD, "replay"): 1,
            (BAD, "simulate"): 1,
        }
        assert saying("## Turnproof: regression") == saying("### Newly broken") == [BAD]
        assert re.search(r"^- 3 .+ → 30 .+, 5 turns$", comments[BAD].partition("### Newly broken")[2], re.M)
        assert saying("### Fixed since the baseline") == [MENDED]
        assert saying("Cost rose by") == [COSTLY]
        assert re.search(r"## Turnproof: no regression\n\nCost rose by [\d,]{3,}%", comments[COSTLY])
        assert saying("The agent's cost: 0.0") == LABELS

        page = open_page(app.link)
        page.get_by_role("link", name="shop").click()
        for language, titles in (
            ("EN", ["Replays", "Simulations", "Cost"]),
            ("RU", ["Прогоны", "Симуляции", "Стоимость"]),
        ):
            press(page, language)
            replays, simulations, cost = (chart(page, title) for title in titles)
            expect(replays.locator(".releases span")).to_have_text(LABELS)
            assert standing_out(replays) == standing_out(simulations) == [BAD]
            assert standing_out(cost) == [COSTLY, COSTLY]
            assert extreme(replays, max) == extreme(simulations, max) == BAD
            assert extreme(cost, min) == COSTLY
        replays.locator(".point.bad").click()
        expect(page.get_by_role("heading", level=1)).to_have_text([BAD, "Регрессия"])
        expect(page.locator(".changes").first).to_contain_text("30")


def chart(page, title):
    return page.locator(".charts .card").filter(has=page.get_by_role("heading", name=title, exact=True))


def release_of(point):
    return point.get_attribute("aria-label").partition(" · ")[0]


def standing_out(chart):
    return [release_of(point) for point in chart.locator(".point.bad").all()]


def extreme(chart, choose):
    """The release of the point that is drawn lowest, with `max`, or highest."""
    return release_of(choose(chart.locator(".point").all(), key=lambda point: point.bounding_box()["y"]))

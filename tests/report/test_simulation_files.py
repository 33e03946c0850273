import json
import re
from xml.etree import ElementTree

from tests.support.reports import HOSTILE, mixed_results, simulated, simulation_results
from turnproof.logs import read_dialogs
from turnproof.messages.stored import codes_in
from turnproof.report.simulations import FILES, write_reports
from turnproof.report.terminal import show_simulations
from turnproof.simulate.summary import build_results


def problems(out):
    cases = ElementTree.parse(out / "junit.xml").iter("testcase")
    return {case.get("name"): [child.tag for child in case] for case in cases}


def test_every_file_is_written_and_reads_back(tmp_path):
    results, dialogs = mixed_results()
    write_reports(results, dialogs, tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(FILES)
    assert json.loads((tmp_path / "simulations.json").read_bytes()) == {**results, "codes": codes_in(results)}
    assert [dialog.id for dialog in read_dialogs(tmp_path / "dialogs.jsonl")] == [each.id for each in dialogs]
    assert problems(tmp_path) == {"status": [], "move": ["error"], "cancel": ["failure"]}
    summary = (tmp_path / "summary.md").read_text("utf-8")
    assert (
        summary.index("| cancel | failed | 1 of 2") < summary.index("| move |") < summary.index("| status |")
    )
    assert "not for the page" not in (tmp_path / "report.html").read_text("utf-8")


def test_falling_behind_the_baseline_is_a_failure(tmp_path):
    results, dialogs = mixed_results()
    results["simulations"][0]["baseline"] = {"change": "regressed", "passed": 9, "runs": 9, "p_value": 0.01}
    write_reports(results, dialogs, tmp_path)
    assert problems(tmp_path)["status"] == ["failure"]


def test_the_summary_tells_new_failures_from_known_ones_and_names_the_fixed(tmp_path):
    def results(**outcomes):
        return simulation_results({name: [simulated(name, outcome)] for name, outcome in outcomes.items()})

    before, _ = results(broke="passed", known="failed", mended="failed", unsure="failed")
    now, dialogs = results(broke="failed", known="failed", mended="passed", unsure="error", added="failed")
    write_reports(build_results(now["simulations"], {"baseline": "main"}, baseline=before), dialogs, tmp_path)
    comment = (tmp_path / "summary.md").read_text("utf-8").partition("\n---\n")[0]
    assert re.findall(r"^(?:### .+|- \w+)", comment, re.MULTILINE) == [
        *("### Newly broken", "- broke", "- added"),
        *("### Fixed since the baseline", "- mended"),
        *("### Already broken in the baseline", "- known"),
    ]


def test_the_terminal_says_why_a_simulation_failed(tmp_path, capsys):
    show_simulations(mixed_results()[0], tmp_path)
    output = capsys.readouterr().out
    assert (
        "failed cancel: 1 of 2 passed (95% interval 9% to 91%)\n  cancel-2, failed: The run is failed."
        in output
    )
    assert "4 runs: 2 passed, 1 failed, 1 undecided." in output
    assert output.endswith(f"Report: {tmp_path / 'report.html'}\n")


def test_hostile_text_stays_text(tmp_path, capsys):
    results, dialogs = simulation_results({"x": [simulated(HOSTILE, "failed", HOSTILE, reason=HOSTILE)]})
    write_reports(results, dialogs, tmp_path)
    show_simulations(results, tmp_path)
    assert capsys.readouterr().out.replace("\n", "").isprintable()
    assert problems(tmp_path) == {"x": ["failure"]}
    assert not any("<img" in (tmp_path / name).read_text("utf-8") for name in ("summary.md", "report.html"))

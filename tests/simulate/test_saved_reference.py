from tests.support.simulations import SCRIPT, suite
from turnproof import load_dialogs, simulate_suite


def test_a_reference_is_not_replaced_by_one_that_lacks_a_simulation(tmp_path):
    reference = tmp_path / "gt.jsonl"

    def saved(second):
        shop = suite({"script": SCRIPT}, {"name": "second", "script": second})
        notes = simulate_suite(shop, save_reference=reference, force=True)["notes"]
        return len(load_dialogs(reference)), "is left as it was" in notes[0]

    assert [saved(SCRIPT), saved(SCRIPT[:1]), saved(SCRIPT)] == [(2, False), (2, True), (2, False)]

from tests.support.app import running_server


def test_the_demo_has_a_history_dialogs_and_replays(tmp_path):
    with running_server(tmp_path, "--demo") as app:
        changed, unchanged = app.get("replays")["items"]
        assert (changed["version"], app.replayed(unchanged["id"])["conclusion"]) == (4, "unchanged")
        app.call("POST", f"replays/{changed['id']}/cancel")  # its version's status would wait for the models
        [agent] = app.get("agents")["items"]
        assert [point["status"] for point in agent["trend"]] == ["passed", "failed", "passed", "failed"]
        _, restored, broken, _ = app.get(f"agents/{agent['name']}/versions")["items"]
        assert broken["broke"] == restored["fixed"] != []
        assert app.get("dialogs", source="import")["total"] > 0

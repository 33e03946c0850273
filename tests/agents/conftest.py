import pytest

from turnproof.agents import client


@pytest.fixture(autouse=True)
def _short_backoff_and_no_proxy(monkeypatch):
    monkeypatch.setattr(client, "FIRST_BACKOFF", 0.002)
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)

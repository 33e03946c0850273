"""Downloads, against a stand-in for the hub that serves the real English model."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from turnproof.errors import InputError, ModelError
from turnproof.inference.catalog import ENGLISH_EMBEDDING_MODEL, ENTAILMENT_MODEL, REVISIONS
from turnproof.inference.embedding import FILES, embed, signature
from turnproof.inference.entailment import entailment
from turnproof.inference.hub import MODEL_FILES, WEIGHTS, model_folder

REVISION = REVISIONS[ENGLISH_EMBEDDING_MODEL]
SCORE = """
import sys
from turnproof.compare.similarity import similarities
from turnproof.errors import ModelError
try:
    score = similarities([("The refund takes 3 days.", "Refunds need three days.")], "all-MiniLM-L6-v2")[0]
except ModelError as error:
    sys.exit(str(error))
print(0.8 < score < 1, "onnxruntime" in sys.modules)
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        self.name = self.path.removeprefix(f"/{ENGLISH_EMBEDDING_MODEL}/resolve/{REVISION}/")
        if self.name not in FILES:
            self.send_error(404)
            return b""
        data = (self.server.folder / self.name).read_bytes()
        self.send_response(200)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", hashlib.sha1(self.name.encode()).hexdigest())
        if self.server.cuts and self.name == WEIGHTS and self.command == "GET":
            data = data[: len(data) // 2]
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return data

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder = model_folder(ENGLISH_EMBEDDING_MODEL, FILES)
        server.requests, server.cuts = [], False

        def score(scores="scores", **variables):
            environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
            environment |= {
                "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
                "HF_HOME": str(tmp_path / "hub"),
                "TURNPROOF_SCORE_CACHE": str(tmp_path / scores),
            }
            command = [sys.executable, "-c", SCORE]
            return subprocess.run(command, env=environment | variables, capture_output=True, text=True)

        server.score = score
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def folder(tmp_path):
    """The English model as a folder of the user's own."""
    (tmp_path / "1_Pooling").mkdir()
    for name in FILES:
        (tmp_path / name).write_bytes((model_folder(ENGLISH_EMBEDDING_MODEL, FILES) / name).read_bytes())
    return tmp_path


def test_a_model_is_downloaded_once_and_cached_scores_load_none(hub):
    first = hub.score()
    assert first.stdout == "True True\n"
    assert "Downloading" in first.stderr
    hub.requests.clear()
    offline = hub.score("other scores")
    assert (offline.stdout, offline.stderr, hub.requests) == ("True True\n", "", [])
    assert hub.score().stdout == "True False\n"


def test_a_cut_download_is_explained_and_the_next_run_recovers(hub):
    hub.cuts = True
    assert f"Could not download {WEIGHTS}" in hub.score().stderr
    hub.cuts = False
    assert hub.score().stdout == "True True\n"


def test_files_cut_on_the_disk_are_downloaded_again(hub, tmp_path):
    hub.score()
    for name in (WEIGHTS, "tokenizer.json"):
        (path,) = tmp_path.glob(f"hub/**/{name}")
        os.truncate(path, path.stat().st_size // 2)
    assert hub.score("other scores").stdout == "True True\n"


def test_no_network_and_no_model_says_what_to_do(hub):
    failed = hub.score(HF_HUB_OFFLINE="1")
    assert "--embedding-model" in failed.stderr
    assert "Traceback" not in failed.stderr


def test_a_folder_gives_the_same_embeddings(folder):
    assert np.array_equal(embed(["Hello"], str(folder)), embed(["Hello"], ENGLISH_EMBEDDING_MODEL))


def test_a_folder_gives_the_same_entailment(monkeypatch):
    pairs = [("Заказ отменён.", "Заказ не отменён.")]
    by_name = entailment(pairs)
    monkeypatch.setenv("TURNPROOF_ENTAILMENT_MODEL", str(model_folder(ENTAILMENT_MODEL, MODEL_FILES)))
    assert np.array_equal(entailment(pairs), by_name)


def test_new_weights_in_a_folder_do_not_get_old_scores(folder):
    before = signature(str(folder))
    os.utime(folder / WEIGHTS, (0, 0))
    assert signature(str(folder)) != before


def test_an_incomplete_folder_is_explained(folder):
    (folder / "tokenizer.json").unlink()
    os.truncate(folder / WEIGHTS, 1_000_000)
    with pytest.raises(ModelError, match=r"lacks tokenizer\.json, model\.safetensors"):
        embed(["Hello"], str(folder))


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("config.json", {"model_type": "mpnet"}, "cannot run"),
        ("1_Pooling/config.json", {"pooling_mode_max_tokens": True}, "cannot run"),
        ("tokenizer.json", {"model": 1}, "Could not load"),
    ],
)
def test_a_model_of_another_kind_is_refused(folder, name, settings, message):
    (folder / name).write_text(json.dumps(json.loads((folder / name).read_bytes()) | settings))
    with pytest.raises(ModelError, match=message):
        embed(["Hello"], str(folder))


def test_an_embedding_model_is_no_entailment_model(folder, monkeypatch):
    monkeypatch.setenv("TURNPROOF_ENTAILMENT_MODEL", str(folder))
    with pytest.raises(ModelError, match="not a DeBERTa-v3 classifier"):
        entailment([("a", "b")])


def test_a_path_that_does_not_exist_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="neither a folder nor a name"):
        embed(["Hello"], str(tmp_path / "missing"))

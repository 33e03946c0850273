"""Where the peers are installed, and how they are run. The other files here are their jobs."""

import os
import socket
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE

from benchmarks.timing import require, timed

HERE = Path(__file__).parent

_NO_CALLS_HOME = {
    "DO_NOT_TRACK": "1",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    "PROMPTFOO_DISABLE_SHARING": "1",
    "PROMPTFOO_DISABLE_REMOTE_GENERATION": "1",
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "DEEPEVAL_UPDATE_WARNING_OPT_IN": "0",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "SCENARIO_HEADLESS": "true",
    "SCENARIO_DISABLE_SIMULATION_REPORT_INFO": "1",
}
_FASTEST = {
    "PROMPTFOO_DISABLE_DEBUG_LOG": "1",
    "PROMPTFOO_DISABLE_ERROR_LOG": "1",
    "DEEPEVAL_DISABLE_DOTENV": "1",
    "DEEPEVAL_FILE_SYSTEM": "READ_ONLY",
}


def has_only_loopback():
    return [name for _, name in socket.if_nameindex()] == ["lo"]


@dataclass(frozen=True)
class Peers:
    folder: Path

    @property
    def sim(self):
        """The Python that has DeepEval and LangWatch Scenario."""
        return self.folder / "sim/bin/python"

    @property
    def torch(self):
        """The Python that has transformers and sentence-transformers."""
        return self.folder / "torch/bin/python"

    @property
    def presidio(self):
        """The Python that has Presidio."""
        return self.folder / "presidio/bin/python"

    @property
    def spacy_models(self):
        return self.folder / "spacy_models"

    @property
    def promptfoo(self):
        return self.folder / "node_modules/.bin/promptfoo"

    @property
    def path(self):
        """A Node.js in the folder comes before the system's."""
        return f"{self.folder / 'node/bin'}{os.pathsep}{os.environ['PATH']}"

    def timed(self, command, home, **options):
        """Run a peer in `home`, where it finds none of the user's accounts or settings."""
        require(has_only_loopback(), "Peers run only in a network namespace that has only loopback.")
        own = {
            "HOME": str(home),
            "PATH": self.path,
            "NODE_COMPILE_CACHE": str(home / "compiled"),
            "HF_HUB_CACHE": HF_HUB_CACHE,
            "NLTK_DATA": str(self.folder / "nltk_data"),
        }
        return timed(command, cwd=home, env=_NO_CALLS_HOME | _FASTEST | own, **options)

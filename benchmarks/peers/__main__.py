"""Install the peers at pinned versions. Needs micromamba, and npm with Node.js 22.22 or newer."""

import argparse
import subprocess
import sys
from pathlib import Path

from benchmarks.peers import Peers

PROMPTFOO = "promptfoo@0.126.0"
SIMULATORS = ("deepeval==4.3.1", "langwatch-scenario==1.6.0", "litellm==1.115.1", "openai==3.77.0")
MODELS = (
    "torch==2.13.0",
    "transformers==5.27.1",
    "sentence-transformers==6.3.0",
    "sentencepiece==0.2.3",
    "sacrebleu==2.6.0",
    "rouge-score==0.1.2",
    "nltk==3.10.4",
)
PRESIDIO = ("presidio-analyzer==2.2.366", "presidio-anonymizer==2.2.366", "spacy==3.8.21")
SPACY_MODELS = ("spacy-model-en_core_web_lg=3.8.0", "spacy-model-ru_core_news_lg=3.4.0")
NLTK_DATA = ("wordnet", "omw-1.4", "punkt_tab")


def install_python(python, packages):
    uv = [sys.executable, "-m", "uv", "--quiet"]
    if not python.exists():
        subprocess.run([*uv, "venv", "--python", sys.executable, python.parents[1]], check=True)
    subprocess.run([*uv, "pip", "install", "--python", python, "--compile-bytecode", *packages], check=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR")
    peers = Peers(parser.parse_args().folder.absolute())
    peers.folder.mkdir(parents=True, exist_ok=True)
    install_python(peers.sim, SIMULATORS)
    install_python(peers.torch, MODELS)
    install_python(peers.presidio, PRESIDIO)
    for model in SPACY_MODELS:
        # One at a time: they ask for different releases of spaCy, though 3.8 reads both.
        create = ["micromamba", "create", "--yes", "--no-deps", "--channel", "conda-forge"]
        subprocess.run([*create, "--prefix", peers.spacy_models / model.partition("=")[0], model], check=True)
    if not (nltk_data := peers.folder / "nltk_data").exists():
        subprocess.run([peers.torch, "-m", "nltk.downloader", "--dir", nltk_data, *NLTK_DATA], check=True)
    npm = ["npm", "install", "--prefix", peers.folder, "--save-exact", "--ignore-scripts", "--no-audit"]
    subprocess.run(["env", f"PATH={peers.path}", *npm, "--no-fund", PROMPTFOO], check=True)


if __name__ == "__main__":
    main()

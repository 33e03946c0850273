"""From a model's name to its files: a folder, the hub's local cache, or else one download."""

import sys
from pathlib import Path

from turnproof.errors import InputError, ModelError
from turnproof.inference.catalog import REVISIONS
from turnproof.inference.loading import load_once
from turnproof.messages import tr

WEIGHTS = "model.safetensors"
MODEL_FILES = ("config.json", "tokenizer.json", WEIGHTS)


def fingerprint(model: str, files: tuple[str, ...]) -> str:
    """A text that changes whenever the model does. For a pinned model it needs no file."""
    if not _is_folder(model) and (revision := REVISIONS.get(_hub_name(model))):
        return revision
    folder = model_folder(model, files).resolve()
    stats = [(folder / name).stat() for name in files]
    return f"{folder} {[(stat.st_size, stat.st_mtime_ns) for stat in stats]}"


@load_once
def model_folder(model: str, files: tuple[str, ...]) -> Path:
    """Return a folder in which each of `files` is present and whole."""
    if _is_folder(model):
        folder = Path(model).expanduser()
        if lacking := [name for name in files if not _is_whole(folder / name)]:
            raise ModelError(
                "The model folder {folder} lacks {names}, or holds a damaged copy. "
                "Copy these files from the model's page on the hub: {files}.",
                folder,
                ", ".join(lacking),
                ", ".join(files),
            )
        return folder
    return _hub_folder(_hub_name(model), files)


def _hub_folder(model: str, files: tuple[str, ...]) -> Path:
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    try:
        stored = {name: try_to_load_from_cache(model, name, revision=REVISIONS.get(model)) for name in files}
    except HFValidationError:
        raise InputError("The model {model!r} is neither a folder nor a name on the hub.", model) from None
    paths = {name: Path(path) for name, path in stored.items() if isinstance(path, str)}
    if lacking := [name for name in files if name not in paths or not _is_whole(paths[name])]:
        print(tr("Downloading the model {model}. This is needed once.", model), file=sys.stderr)
        paths |= {name: _download(model, name, again=name in paths) for name in lacking}
    return paths[WEIGHTS].parent


def _hub_name(model: str) -> str:
    return model if "/" in model else f"sentence-transformers/{model}"


def _is_folder(model: str) -> bool:
    return bool(model) and Path(model).expanduser().is_dir()


def _is_whole(path: Path) -> bool:
    from turnproof.inference.weights import map_weights

    try:
        if path.name != WEIGHTS:
            return path.read_bytes().rstrip().endswith((b"}", b"]"))  # parsing 16 MB of JSON would be slow
        map_weights(path)
    except (OSError, ValueError):
        return False
    return True


def _download(model: str, name: str, *, again: bool) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model, name, revision=REVISIONS.get(model), force_download=again))
    except Exception as error:  # the client lets through the errors of each of its transports
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(
            "Could not download {name} of the model {model}: {cause}\nCheck the name, the network and the "
            "free disk space, then run again. With no network, copy the model's folder here and name it in "
            "--embedding-model or TURNPROOF_ENTAILMENT_MODEL.",
            name,
            model,
            cause,
        ) from error

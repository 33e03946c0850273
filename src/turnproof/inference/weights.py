"""A safetensors file as arrays mapped from the disk.

The safetensors library copies each tensor whole. Most of a multilingual model is its table of 250,000
word vectors, of which a run reads a few thousand, so mapping saves both time and memory.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_TYPES = {"F32": "<f4", "F16": "<f2"}


def map_weights(path: Path) -> dict[str, Array]:
    """Return the floating-point tensors by name. Raises ValueError if the file is cut short."""
    data = np.asarray(np.memmap(path, mode="r"))
    header_end = 8 + int.from_bytes(data[:8].tobytes(), "little")
    if header_end > len(data):
        raise ValueError(f"{path.name} is not a safetensors file")
    weights = {}
    for name, entry in json.loads(data[8:header_end].tobytes()).items():
        if entry.get("dtype") in _TYPES:
            start, end = (header_end + offset for offset in entry["data_offsets"])
            if end > len(data):
                raise ValueError(f"{path.name} is cut short")
            weights[name] = data[start:end].view(_TYPES[entry["dtype"]]).reshape(entry["shape"])
    return weights

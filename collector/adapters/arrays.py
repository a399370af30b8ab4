"""Inputs and outputs, between the protocol's forms and NumPy's."""

from __future__ import annotations

import io
import math
import shutil
from pathlib import Path
from typing import Any

from .adapter import Json, require

MOST_SAMPLED_VALUES = 4000


def array_from(description: Json, content: bytes) -> Any:
    kinds = {"f": "float", "i": "int", "u": "uint", "b": "b"}
    dtype = kinds[description["dtype"][0]] + description["dtype"][1:]
    elements = require("numpy", "numpy").frombuffer(content, dtype)
    return elements.reshape(description["shape"]).copy()


def sample_of(name: str, output: Any, batch: int, most_values: int) -> Json:
    """The same places as perfdiff-worker takes, so that the two compare."""
    size = output.size // batch if output.ndim and output.shape[0] % batch == 0 else output.size
    count = min(size, most_values)
    values = output.reshape(-1)[[i * size // count for i in range(count)]].astype("f").tolist()
    values = [value if math.isfinite(value) else str(value) for value in values]
    return {"name": name, "shape": output.shape, "values": values}


def samples_of(outputs: dict[str, Any], batch: int) -> list[Json]:
    return [
        sample_of(name, output, batch, MOST_SAMPLED_VALUES // len(outputs) | 1)
        for name, output in outputs.items()
    ]


def write_all(outputs: dict[str, Any], folder: str, draft_folder: str) -> list[Json]:
    """No earlier output is replaced until all of these are whole."""
    drafts = Path(folder, draft_folder)
    files = {f"{index}.npy": output for index, output in enumerate(outputs.values())}
    drafts.mkdir(exist_ok=True)
    try:
        for name, output in files.items():
            # Given a real file, NumPy misses an error that comes only when it is closed.
            content = io.BytesIO()
            require("numpy", "numpy").save(content, output)
            (drafts / name).write_bytes(content.getbuffer())
        for name in files:
            (drafts / name).replace(Path(folder, name))
    finally:
        shutil.rmtree(drafts, ignore_errors=True)
    return [{"name": name, "shape": output.shape} for name, output in outputs.items()]

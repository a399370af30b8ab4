"""What an adapter is given, and what it provides.

To add a runtime, write for_NAME.py with `load(job) -> Model` and `survey() -> Json`.
"""

from __future__ import annotations

import importlib
import importlib.util
import json
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from abc import ABC, abstractmethod
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, Dict, Iterator

Json = Dict[str, Any]

EPOCH_NS = time.perf_counter_ns()


class InputError(Exception):
    """The user's mistake. The message names the cause and the fix."""


def now_ns() -> int:
    return time.perf_counter_ns() - EPOCH_NS


def require(module: str, package: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except (ImportError, OSError) as error:
        fix = (
            f"Run `{sys.executable} -m pip install {package}`, or set `python` to an environment "
            "that has it."
        )
        if getattr(error, "name", None) == module:
            raise InputError(f"{sys.executable} has no package {module}. {fix}") from error
        raise InputError(f"{sys.executable} cannot load {module}: {error}. {fix}") from error


@contextmanager
def blaming_input(doing: str) -> Iterator[None]:
    """For the user's own code, and for a runtime's judgement of a model or an option."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if is_users(f.filename)]
        place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
        raise InputError(f"{doing} failed{place}: {type(error).__name__}: {error}") from error


def is_users(file: str) -> bool:
    is_library = "-packages/" in file or file.startswith(str(Path(json.__file__).parents[1]))
    return file.startswith("/") and not is_library


@dataclass
class Job:
    config: dict[str, str]
    will_trace: bool = False
    model_bytes: bytes = b""
    inputs: dict[str, Any] = field(default_factory=dict)  # NumPy arrays
    variables: dict[str, str] = field(default_factory=dict)
    phases: list[Json] = field(default_factory=list)
    kernel_cache_warm: bool | None = None

    @property
    def threads(self) -> int:
        return int(self.config["threads"])

    @property
    def on_gpu(self) -> bool:
        return self.config["device"] == "cuda"

    def under(self, prefix: str) -> dict[str, str]:
        keys = self.config.items()
        return {key[len(prefix) :]: value for key, value in keys if key.startswith(prefix)}

    def typed_options(self) -> Json:
        return {name: typed(text) for name, text in self.under("option.").items()}

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        start = now_ns()
        yield
        self.phases.append({"name": name, "start_ns": start, "duration_ns": now_ns() - start})

    def call_model_function(self) -> tuple[Any, tuple[Any, ...]]:
        """Runs `model = FILE.py:FUNCTION`, which gives a model and its inputs."""
        file, _, name = self.config["model"].rpartition(":")
        spec = importlib.util.spec_from_file_location(Path(file).stem, file)
        assert spec is not None and spec.loader is not None
        module = importlib.util.module_from_spec(spec)
        sys.modules.setdefault(spec.name, module)
        sys.path.insert(0, str(Path(file).parent))
        sys.argv = [file]
        with blaming_input(f"Importing {file}"):
            spec.loader.exec_module(module)
        if not callable(getattr(module, name, None)):
            raise InputError(f"{file} has no function `{name}`. Name one that it defines.")
        with blaming_input(f"`{name}()`"):
            result = getattr(module, name)()
        if not isinstance(result, (tuple, list)) or len(result) != 2:
            raise InputError(
                f"`{name}()` gave a {type(result).__name__}. Have it return (model, inputs), "
                "where the inputs are a tuple."
            )
        model, inputs = result
        return model, tuple(inputs) if isinstance(inputs, (tuple, list)) else (inputs,)


def typed(text: str) -> object:
    switches = {"true": True, "on": True, "false": False, "off": False}
    try:
        return switches[text.lower()] if text.lower() in switches else json.loads(text)
    except ValueError:
        return text


@contextmanager
def scratch_folder() -> Iterator[str]:
    """Workers end by SIGKILL, so a process outside their family removes it once they are gone."""
    folder = tempfile.mkdtemp(prefix="perfdiff-")
    source = (
        "import os, sys; os.fork() and os._exit(0); sys.stdin.read(); "
        "import shutil; shutil.rmtree(sys.argv[1], True)"
    )
    remover = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", source, folder],
        stdin=subprocess.PIPE,
        start_new_session=True,
    )
    with remover:
        remover.wait()
        yield folder
        shutil.rmtree(folder, ignore_errors=True)


def trace_file(name: str, content: bytes) -> Json:
    return {"name": name, "hex": content.hex()}


def files_in(folder: str) -> list[Json]:
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return [trace_file(path.name, path.read_bytes()) for path in paths]


class Model(ABC):
    has_known_threads = True  # or else it is not pinned to that many cores

    @abstractmethod
    def call(self) -> None:
        """Runs the model once, and returns when its work is done."""

    @abstractmethod
    def trace(self, warmups: int, iterations: int) -> Json:
        """Makes calls under the runtime's profiler, and gives what that wrote."""

    @abstractmethod
    def outputs(self) -> dict[str, Any]:
        """Those of the last call, as NumPy arrays."""

    @abstractmethod
    def describe(self) -> Json:
        """A profile with `environment` and `batch`, and any layers that its traces say less of."""

    def run(self, calls: int) -> None:
        for _ in range(calls):
            self.call()

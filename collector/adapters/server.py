"""Answers perfdiff's requests, for any runtime."""

from __future__ import annotations

import atexit
import faulthandler
import gc
import importlib
import json
import os
import sys
import traceback
from types import ModuleType
from typing import BinaryIO, Callable

from . import arrays, host
from .adapter import InputError, Job, Json, Model, blaming_input, now_ns
from .rest import Rest, leave_process_one

PROTOCOL = 1


def text_of(value: str | list[int]) -> str:
    """Text that is not UTF-8 comes as a list of bytes."""
    return value if isinstance(value, str) else os.fsdecode(bytes(value))


def texts_of(values: Json) -> dict[str, str]:
    return {key: text_of(value) for key, value in values.items()}


def adapter_for(request: Json) -> ModuleType:
    return importlib.import_module(f".for_{request['config']['runtime']}", __package__)


def of_launch(**fields: object) -> Json:
    return {"profile": {"launches": [fields]}}


class Server:
    model: Model
    job: Job

    def __init__(self, requests: BinaryIO) -> None:
        self.requests = requests
        self.cores: list[int] = []
        self.handlers: dict[str, Callable[[Json], Json]] = {
            "hello": self.hello,
            "survey": lambda request: {"profile": adapter_for(request).survey()},
            "load": self.load,
            "first_call": self.first_call,
            "trace": self.trace,
            "describe": self.describe,
            "turn": self.turn,
            "exec": self.execute,
            "write_outputs": self.write_outputs,
        }

    def answer(self, request: Json) -> Json:
        name = request["request"]
        if name not in self.handlers:
            return {"error": {"kind": "unsupported", "message": f"adapters have no `{name}`"}}
        try:
            return self.handlers[name](request)
        except InputError as error:
            return {"error": {"kind": "input", "message": str(error)}}
        except MemoryError:
            message = "out of memory. Lower `batch` or the input's size, or free some memory"
            return {"error": {"kind": "failure", "message": message}}
        except ChildProcessError as error:
            return {"error": {"kind": "failure", "message": str(error)}}
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            return {"error": {"kind": "failure", "message": f"{type(error).__name__}: {error}"}}

    def hello(self, _: Json) -> Json:
        return {
            "greeting": {
                "protocol": PROTOCOL,
                "release": "Python " + sys.version.split()[0],
                "allowed_cores": host.ALLOWED_CORES,
                "available_memory_bytes": host.available_memory_bytes(),
                "traces": True,
            }
        }

    def load(self, request: Json) -> Json:
        job = self.job = Job(
            config=texts_of(request["config"]),
            will_trace=request.get("will_trace", False),
            variables=texts_of(request.get("variables", {})),
            model_bytes=self.requests.read(request.get("model_bytes", 0)),
        )
        contents = [(each, self.requests.read(each["bytes"])) for each in request.get("inputs", [])]
        adapter = adapter_for(request)
        job.inputs = {each["name"]: arrays.array_from(each, content) for each, content in contents}
        self.model = adapter.load(job)
        # A full collection would walk all of the runtime's objects in the middle of some call.
        gc.freeze()
        if request.get("cores") and not job.on_gpu and self.model.has_known_threads:
            self.cores = request["cores"]
            host.keep_to(self.cores)
        return of_launch(setup=job.phases, kernel_cache_warm=job.kernel_cache_warm)

    def timed_call(self) -> Json:
        start = now_ns()
        self.model.call()
        return {"duration_ns": now_ns() - start, "start_ns": start}

    def first_call(self, _: Json) -> Json:
        with blaming_input("The model's first call"):
            call = self.timed_call()
        return of_launch(first_call=call, peak_memory_bytes=host.peak_memory_bytes())

    def trace(self, request: Json) -> Json:
        return {"trace": self.model.trace(request["warmups"], request["iterations"])}

    def describe(self, _: Json) -> Json:
        profile = self.model.describe()
        profile["environment"].update(host.environment(), pinned_cores=self.cores)
        profile["outputs"] = arrays.samples_of(self.model.outputs(), profile["batch"] or 1)
        return {"profile": profile}

    def turn(self, request: Json) -> Json:
        self.model.run(request["warmups"])
        return of_launch(iterations=[self.timed_call() for _ in range(request["iterations"])])

    def execute(self, request: Json) -> Json:
        with blaming_input("A call of the model"):
            self.model.run(request["iterations"])
        return {}

    def write_outputs(self, request: Json) -> Json:
        with blaming_input("Writing the outputs"):
            folder, drafts = text_of(request["folder"]), request["drafts"]
            outputs = arrays.write_all(self.model.outputs(), folder, drafts)
        return {"profile": {"outputs": outputs}}


def take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """From here on, whatever Python or a library prints goes to the log, and reads nothing."""
    requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies


def serve(hello: Json) -> None:
    leave_process_one()
    requests, replies = take_standard_streams()
    faulthandler.enable()
    worker = os.getpid()
    rest = Rest(requests.fileno(), replies.fileno())
    # Handlers run last to first, so this spares only the slow teardown of the runtime's modules.
    atexit.register(os._exit, 0)
    server = Server(requests)
    request = hello
    while request:
        reply = {"perfdiff_reply": request["request"], **server.answer(request)}
        if os.getpid() != worker:
            os._exit(0)  # a fork of the user's, whose sys.exit() was caught
        text = json.dumps(reply, ensure_ascii=False)
        replies.write(f"\n{text}\n".encode(errors="replace"))
        replies.flush()
        rest.until_next_request()
        request = json.loads(requests.readline() or "{}")

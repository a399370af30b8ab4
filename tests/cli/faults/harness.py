"""Runs the perfdiff on PATH, and fails a test that leaves a process or a temporary file behind."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).parents[3]
RUNTIMES_PYTHON = ROOT / "build-runtimes/new/bin/python"
SMALL = "zoo:softmax(rows=4, columns=64)"
QUICKLY = ("--budget", "0")
PATIENCE = 120  # seconds, for what takes a fraction of one


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def state_of(process):
    with suppress(OSError):
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0]


class FaultTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.folder, ignore_errors=True)
        self.addCleanup(self.kill_leftovers)
        (self.folder / "tmp").mkdir()
        self.prefix = []
        self.variables = {
            "TMPDIR": str(self.folder / "tmp"),
            "PERFDIFF_CACHE": str(self.folder / "cache"),
            "GITHUB_STEP_SUMMARY": "",
            "FAULT_TEST": str(self.folder),
        }
        self.write("a.cfg", f"model = {SMALL}\nworker = {os.environ['MOCK_WORKER']}\n")
        self.script("slowly", 'MOCK_CALL_NS=14000000 exec "$@"')
        self.write("slow.cfg", self.read("a.cfg") + "launcher = ./slowly\n")

    def tearDown(self):
        self.assert_nothing_is_left()

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def read(self, name):
        return (self.folder / name).read_text()

    def script(self, name, body):
        self.write(name, f"#!/bin/sh\n{body}\n")
        (self.folder / name).chmod(0o700)
        return self.folder / name

    def start(self, *words, **streams):
        return subprocess.Popen(
            [*self.prefix, "perfdiff", *words],
            cwd=self.folder,
            env=os.environ | self.variables,
            text=True,
            # A shell's background job, or nohup, hands these down ignored.
            preexec_fn=lambda: [
                signal.signal(each, signal.SIG_DFL) for each in (signal.SIGINT, signal.SIGHUP)
            ],
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams},
        )

    def finish(self, process, status=0, says=""):
        """Returns its standard output."""
        out, errors = process.communicate(timeout=PATIENCE)
        self.assertEqual(process.returncode, status, f"{out}{errors}")
        self.assertRegex(errors or "", says or ".?")
        return out

    def perfdiff(self, *words, status=0, says="", **streams):
        return self.finish(self.start(*words, **streams), status, says)

    def report(self, *words, **expected):
        return json.loads(self.perfdiff(*words, "--json", "-", **expected))

    def processes(self):
        """All that this test started, however far they have moved from it."""
        mark = f"FAULT_TEST={self.folder}".encode()
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if mark in (process / "environ").read_bytes().split(b"\0"):
                    found[int(process.name)] = (process / "comm").read_text().strip()
        return found

    def kill_leftovers(self):
        for process in self.processes():
            with suppress(OSError):
                os.kill(process, signal.SIGKILL)

    def temporary_files(self):
        return [*self.folder.glob("tmp/perfdiff*"), *self.folder.rglob(".perfdiff-*")]

    def assert_nothing_is_left(self):
        self.assertTrue(wait_until(lambda: not self.processes()), self.processes())
        self.assertEqual(self.temporary_files(), [])

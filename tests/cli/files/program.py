"""Runs the perfdiff on PATH in a scratch folder."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SEEDS = Path(__file__).parents[2] / "fuzz"


def seed(target, name):
    """The first file in one of the fuzzers' inputs."""
    content = (SEEDS / target / "inputs" / name).read_bytes()
    return content.split(b"\n--vs\n")[0].split(b"\n--with\n")[0].decode()


class ProgramTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def perfdiff(self, *words, variables=None, **options):
        environment = {"PATH": os.environ["PATH"], "PERFDIFF_CACHE": str(self.folder / "cache")}
        return subprocess.run(
            ["perfdiff", *words],
            cwd=self.folder,
            env=environment | (variables or {}),
            capture_output=True,
            **options,
        )

    def output_of(self, *words, **options):
        outcome = self.perfdiff(*words, **options)
        self.assertEqual(outcome.returncode, 0, outcome.stderr)
        return outcome.stdout.decode()

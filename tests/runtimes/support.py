"""Runs the perfdiff on PATH against the packages that scripts/runtimes installs."""

import json
import os
import shutil
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples/runtimes"
NEW = ROOT / "build-runtimes/new"
QUICKLY = ("--budget", "0")


class WithFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder, ignore_errors=True)
        self.variables = {"PATH": f"{NEW / 'bin'}:{os.environ['PATH']}"}

    def write(self, name, text):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text))
        return file

    def program(self, *words, status=0):
        done = subprocess.run(
            words, cwd=self.folder, env=os.environ | self.variables, capture_output=True, text=True
        )
        if done.returncode and "-DPERFDIFF_COMPILER=ON" in done.stderr:
            self.skipTest("it needs the bundled compiler")
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stderr if status else done.stdout

    def perfdiff(self, *words, status=0, **keys):
        settings = [word for key, value in keys.items() for word in ("--set", f"{key}={value}")]
        return self.program("perfdiff", *words, *settings, status=status)

    def report(self, *words, **keys):
        return json.loads(self.perfdiff(*words, "--json", "-", **keys))

    def profile(self, model, *words, **keys):
        return self.report("profile", model, *QUICKLY, *words, **keys)

    def refusal(self, model, *words, status=2, **keys):
        return self.perfdiff("profile", model, *QUICKLY, *words, status=status, **keys)

    def example(self, name, *words, **keys):
        return self.report(
            "run", EXAMPLES / name / "a.cfg", EXAMPLES / name / "b.cfg", *words, **keys
        )

    def confirmed(self, report, rule):
        finding = report["findings"][0]
        self.assertEqual(
            (finding["rule"], finding["status"]), (rule, "confirmed"), report["findings"]
        )
        return finding


@unittest.skipUnless((NEW / "installed.txt").exists(), "run scripts/runtimes first")
class WithRuntimes(WithFolder):
    def python(self, source):
        return self.program(NEW / "bin/python", self.write("script.py", source))

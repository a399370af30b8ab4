"""Runs programs as an ordinary user would: not as root, with a read-only home, in odd paths."""

import json
import os
import pwd
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["BUILD_FOLDER"])
HAS_COMPILER, HAS_CUDA, HAS_GUI = (
    os.environ[f"HAS_{part}"] == "1" for part in ("COMPILER", "CUDA", "GUI")
)
QUICKLY = ("--budget", "0", "--no-verify")


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return unittest.skipIf(missing, f"not installed: {missing}")


def checked(*words, status=0, **options):
    done = subprocess.run(words, capture_output=True, text=True, **options)
    if done.returncode != status:
        raise AssertionError(f"{words} gave {done.returncode}:\n{done.stdout}{done.stderr}")
    return done


def ordinary_user():
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


class WithPrefix(unittest.TestCase):
    @classmethod
    def install(cls, folder):
        """Returns the prefix."""
        checked("cmake", "--install", BUILD, "--prefix", folder)
        return folder

    @classmethod
    def setUpClass(cls):
        os.umask(0o022)
        cls.scratch = Path(tempfile.mkdtemp(prefix="perfdiff install ")).resolve()
        cls.addClassCleanup(shutil.rmtree, cls.scratch)
        cls.scratch.chmod(0o755)
        cls.home = cls.scratch / "read only home"
        cls.home.mkdir(0o555)
        first = cls.scratch / "first place"
        first.mkdir()
        inside = cls.install(first).relative_to(first)
        cls.prefix = first.rename(cls.scratch / "moved here") / inside

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="my work ", dir=self.scratch))
        self.folder.chmod(0o777)
        self.variables = {"HOME": str(self.home), "PATH": f"{self.prefix}/bin:/usr/bin:/bin"}

    def program(self, *words, **options):
        return checked(*words, cwd=self.folder, env=self.variables, **ordinary_user(), **options)

    def perfdiff(self, *words, **options):
        return self.program("perfdiff", *words, **options)

    def report(self, *words):
        return json.loads(self.perfdiff(*words, "--json", "-").stdout)

    def write_profiles(self):
        """As trtexec writes them. The second is slower."""
        for name, ms in (("a.json", 1), ("b.json", 9)):
            rows = [
                {"count": 1},
                {"name": "stem", "timeMs": ms, "averageMs": ms, "percentage": 100},
            ]
            (self.folder / name).write_text(json.dumps(rows))
        return "a.json", "b.json"

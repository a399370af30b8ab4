"""Runs what the manual shows, each sample in a fresh copy of what make_stage.py writes."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from pages import PAGES, ROOT, commands_of, samples_in

HERE = Path(__file__).parent
STAGE = Path(os.environ["STAGE"])
PROGRAMS = Path(os.environ["PERFDIFF"]).parent
RUNTIMES = ROOT / "build-runtimes"

# These build, pack or install perfdiff itself, so they cannot run inside its tests.
SET_UP = re.compile(r"(\w+=\S+ +)*(scripts/\S+|cmake|sudo|tar|export|man|source)\b")
ON_A_GPU = re.compile(r"device ?= ?cuda|nvidia-cuda-cupti")
OTHER_TOOLS = re.compile(r"\b(nsys|trtexec|benchmark_app|benchmark_model)\b")

# What a snippet takes to be the reader's own.
PYTHON_CONTEXT = {
    "onnxruntime.": "import os, numpy, onnxruntime\ninputs = {'pixels': numpy.load('cat.npy')}\n",
    "profiler.step": "import net\nmodel, (x,) = net.build()\n",
    "relay.": "import logging, onnx, tvm\nfrom pathlib import Path\nfrom tvm import relay\n"
    "from tvm.contrib.debugger import debug_executor\n"
    "mod, params = relay.frontend.from_onnx(onnx.load('model.onnx'), {'pixels': (1, 32, 24, 24)})\n"
    "target, device, inputs = 'llvm', tvm.cpu(), {}\n",
}


def need_of(text):
    """What it takes beyond this project's tests, and whether this host has it; None for nothing."""
    if tool := OTHER_TOOLS.search(text):
        return tool[1], shutil.which(tool[1]) is not None
    if ON_A_GPU.search(text):
        return "a GPU", Path("/dev/nvidiactl").exists()
    if "relay." in text:
        return "a Relay release of TVM", any(RUNTIMES.glob("new/lib/*/site-packages/tvm/relay"))
    for command, file in [("record", "libperfdiff_inject.so"), ("gui", "perfdiff-gui")]:
        if f"perfdiff {command}" in text and not (PROGRAMS / file).exists():
            return file, False
    return None


@unittest.skipUnless((RUNTIMES / "new/installed.txt").exists(), "run scripts/runtimes first")
class OnStage(unittest.TestCase):
    def run_in(self, folder, script):
        variables = {
            "PATH": f"{HERE / 'stand_ins'}:{RUNTIMES / 'new/bin'}:{os.environ['PATH']}",
            "RUNTIMES": str(RUNTIMES),
            "XDG_CACHE_HOME": str(STAGE.with_name("cache")),
        }
        return subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", script],
            cwd=folder,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )

    def attempt(self, script, files):
        with tempfile.TemporaryDirectory() as scratch:
            folder = shutil.copytree(STAGE, Path(scratch, "work"), symlinks=True)
            for name, text in files.items():
                (folder / name).write_text(text)
            return self.run_in(folder, script)

    def check(self, kind, text):
        if kind == "ini" and not re.search(r"^model\b", text, re.MULTILINE):
            text = "model = net.onnx\n" + text
        if kind == "python":
            text = "".join(code for sign, code in PYTHON_CONTEXT.items() if sign in text) + text
        script, file = {
            "sh": (text, "shown.sh"),
            "ini": ("perfdiff profile shown.cfg", "shown.cfg"),
            "ini policy": ("perfdiff gate a.cfg a.cfg --policy shown.ini", "shown.ini"),
            "ini suite": ("perfdiff gate --suite shown.ini", "shown.ini"),
            "python": (
                "perfdiff profile shown.py:build" if "def build" in text else "python shown.py",
                "shown.py",
            ),
        }[kind]
        done = self.attempt(script, {file: text})
        self.assertEqual(done.returncode, 0, done.stdout[-2000:] + done.stderr)


class Stage(OnStage):
    def test_is_made(self):
        shutil.rmtree(STAGE, ignore_errors=True)
        STAGE.mkdir()
        done = self.run_in(STAGE, f'python -B "{HERE / "make_stage.py"}"')
        self.assertEqual(done.returncode, 0, done.stderr)


class OfOnePage(OnStage):
    def check_script(self, script):
        here = []
        for command in commands_of(script):
            need = need_of(command)
            if set_up := SET_UP.match(command):
                self.assertTrue("/" not in set_up[2] or os.access(ROOT / set_up[2], os.X_OK))
            elif need is None:
                here.append(command)
            elif need == ("a GPU", False) and command.startswith("perfdiff"):
                self.assertRegex(self.attempt(command, {}).stderr, "NVIDIA driver|CUDA toolkit")
        self.check("sh", "\n".join(here))

    def test_samples_run(self):
        for sample in samples_in(ROOT / os.environ["PAGE"]):
            with self.subTest(sample.text):
                if sample.kind == "sh":
                    self.check_script(sample.text)
                elif need_of(sample.text) is None:
                    self.check(sample.kind, sample.text)


class ThatNeedOtherTools(OnStage):
    def test_samples_run(self):
        for sample in (sample for page in PAGES for sample in samples_in(page)):
            for text in commands_of(sample.text) if sample.kind == "sh" else [sample.text]:
                if need := need_of(text):
                    with self.subTest(text):
                        what, is_here = need
                        if not is_here:
                            self.skipTest(f"it needs {what}")
                        self.check(sample.kind, text)

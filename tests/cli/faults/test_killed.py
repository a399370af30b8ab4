"""perfdiff itself is killed. Every test also checks that no process or temporary file is left."""

import os
import signal
import subprocess
import sys
import unittest

from harness import QUICKLY, RUNTIMES_PYTHON, SMALL, FaultTest, state_of, wait_until

SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
FOR_EVER = ("--repeat", "9" * 12)
# As ssh does, it leaves the worker with the pipes, but in no family or group of perfdiff's.
FAR_AWAY = """exec 3<&0; setsid -f sh -c '"$@"; true' sh "$@" <&3; exec sleep 999"""


class Killing(FaultTest):
    def kill_when(self, is_due, number, *words):
        process = self.start(*words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.assertTrue(wait_until(lambda: is_due() or process.poll() is not None))
        process.send_signal(number)
        self.finish(process, -number)
        self.assert_nothing_is_left()

    def launchers(self, flag="--set"):
        """Each comes with the signals to try it with."""
        yield (), SIGNALS
        for body in ('setsid -w "$@"; true', FAR_AWAY):
            yield (flag, f"launcher={self.script('launcher', body)}"), SIGNALS[:1]

    def has(self, name):
        return name in self.processes().values()


class Bundled(Killing):
    def test_while_its_worker_runs(self):
        for launcher, numbers in self.launchers():
            for number in numbers:
                with self.subTest(launcher=launcher, signal=number):
                    words = ("exec", SMALL, "-o", "out", *FOR_EVER, *launcher)
                    self.kill_when(lambda: self.has("perfdiff-worker"), number, *words)

    def test_at_each_request_with_a_stopped_worker_out_of_the_group(self):
        self.perfdiff("profile", "a.cfg", *QUICKLY)
        before = self.perfdiff("show", "1")
        self.write("j.xml", "earlier")
        self.script("launcher", 'setsid -w "$@"; true')

        def stop_all_if_hung(request):
            if f" {request} " not in self.read("journal"):
                return False
            for process, name in self.processes().items():
                if name == "mock_worker":
                    os.kill(process, signal.SIGSTOP)
            return True

        for index, request in enumerate(("hello", "load", "first_call", "turn", "roofline")):
            self.write("journal", "")
            self.variables |= {"MOCK_JOURNAL": "journal", "MOCK_FAULT": f"{request}:hang"}
            words = ("gate", "a.cfg", "a.cfg", "--set", "launcher=./launcher", "--junit", "j.xml")
            self.kill_when(lambda at=request: stop_all_if_hung(at), SIGNALS[index % 4], *words)
        self.assertEqual(self.read("j.xml"), "earlier")
        self.assertEqual(self.perfdiff("show"), before)

    def test_in_the_first_moment_of_a_child(self):
        self.script("killer", "kill -9 $PPID; exec sleep 999")
        words = ("exec", SMALL, "-o", "out", "--set", "launcher=./killer")
        # On a crowded core, a child can run well before its parent goes on.
        self.prefix = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
        for process in [self.start(*words) for _ in range(30)]:
            self.finish(process, -signal.SIGKILL)

    def test_while_it_writes_a_file(self):
        for _ in range(10):  # on a busy host, the moment can pass unseen
            self.write("m.onnx", "earlier")
            process = self.start("export", "zoo:resnet18", "m.onnx")
            wait_until(lambda it=process: self.temporary_files() or it.poll() is not None)
            process.send_signal(signal.SIGSTOP)
            wait_until(lambda it=process: state_of(it.pid) in ("T", "Z", None))
            is_writing = bool(self.temporary_files())
            process.kill()
            process.communicate()
            if is_writing:
                self.assertEqual(self.read("m.onnx"), "earlier")
                return
        self.fail("it was never seen writing")


class Children(Killing):
    def test_a_command_that_leaves_the_group(self):
        self.write(
            "c.cfg",
            f"runtime = command\npython = {sys.executable}\n"
            "command = timeout 999 tail -f /dev/null {profile}\n",
        )
        for launcher, numbers in self.launchers():
            for number in numbers:
                with self.subTest(launcher=launcher, signal=number):
                    self.kill_when(lambda: self.has("tail"), number, "profile", "c.cfg", *launcher)

    def test_a_recorded_program_and_its_children(self):
        probe = self.start("record", "--", "true")
        if "libperfdiff_inject.so" in probe.communicate()[1] and probe.returncode == 2:
            self.skipTest("this build cannot record")
        words = ("record", "--", "sh", "-c", "setsid sleep 999 & wait")
        self.kill_when(lambda: self.has("sleep"), signal.SIGKILL, *words)
        for number in SIGNALS[1:]:
            process = self.start("record", "--", "sleep", "999")
            self.assertTrue(wait_until(lambda: self.has("sleep")))
            process.send_signal(number)
            self.finish(process, 3, f"was ended by signal {number:d}")


@unittest.skipUnless(RUNTIMES_PYTHON.exists(), "run scripts/runtimes first")
class Adapter(Killing):
    def test_while_its_worker_is_stopped_for_the_other_side(self):
        self.write("o.cfg", f"model = {SMALL}\nruntime = onnxruntime\npython = {RUNTIMES_PYTHON}\n")
        self.variables |= {"MOCK_JOURNAL": "journal", "MOCK_FAULT": "roofline:hang"}
        self.variables["MOCK_AVAILABLE"] = str(1 << 40)  # or the sides would run one at a time

        def is_resting():
            return " roofline " in self.read("journal") and "T" in map(state_of, self.processes())

        for launcher, _ in self.launchers("--set-a"):
            with self.subTest(launcher):
                self.write("journal", "")
                self.kill_when(is_resting, signal.SIGKILL, "run", "o.cfg", "a.cfg", *launcher)

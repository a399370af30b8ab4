import os
import signal
import subprocess
import sys
import unittest

from harness import QUICKLY, SMALL, FaultTest, wait_until


class Broken(FaultTest):
    def assert_fails(self, launcher, says, *more):
        """Behind `launcher`, B's worker ends a run and a gate with 3, and the store stays whole."""
        if not (self.folder / "perfdiff.db").exists():
            self.perfdiff("profile", "a.cfg", *QUICKLY)
        before = self.perfdiff("show", "--list")
        self.write("run.json", "earlier")
        setting = f"launcher={self.script('launcher', launcher)}"
        sides = ("a.cfg", "a.cfg", *QUICKLY, "--set-b", setting, *more)
        self.perfdiff("run", *sides, "--json", "run.json", status=3, says=says)
        self.assertEqual(self.read("run.json"), "earlier")
        report = self.report("gate", *sides, "--inconclusive=pass", status=3, says=says)
        self.assertEqual(report["gate"]["outcome"], "error")
        self.assertEqual(self.perfdiff("show", "--list"), before)

    def test_a_crash_at_any_request(self):
        for request in ("hello", "load", "first_call", "describe", "turn", "counters", "roofline"):
            with self.subTest(request):
                self.assert_fails(
                    f'MOCK_FAULT={request}:crash exec "$@"', f"SIGABRT.*`{request}`.*\nlast words"
                )

    def test_a_hang(self):
        self.assert_fails(
            'MOCK_FAULT=turn:hang exec "$@"', "no reply to .* in 1 s", "--set-b", "timeout=1"
        )

    def test_endless_chatter_does_not_put_off_the_timeout(self):
        self.assert_fails("exec yes", "no reply to `hello` in 1 s", "--set-b", "timeout=1")

    def test_an_endless_line(self):
        self.assert_fails("exec cat /dev/zero", "a line is longer than 256 MB")

    def test_garbage_reaches_the_terminal_as_text(self):
        self.assert_fails(r"printf '\033[2Jgar\000bage\n' >&2", r"(?s)\A[^\x1b]*2Jgar[^\x1b]*bage")

    def test_wrong_values(self):
        cases = [
            ("turn", r"s/.\{9\}$//", "parse error"),
            ("turn", r's/"ops":\[0,/"ops":[1,/', "a sample is of op 1, of 1 ops"),
            ("turn", r's/"ops":\[0,/"ops":[4294967296,/', "a number is out of range"),
            ("turn", r"s/,7000000]/,-5]/", "something took -5 ns"),
            ("turn", r"s/,7000000]/,4000000000000000000]/", "took 4000000000000000000 ns"),
            ("turn", r"s/:7000000/:1e300/", "a number is out of range"),
            ("turn", r"s/:7000000/:0/", "an iteration took no time"),
            ("turn", r's/"start_ns":0/"start_ns":9223372036854775807/', "a time is out of range"),
            ("turn", f"s/:7000000/:{'[' * 2000}{']' * 2000}/", "nested more than"),
            ("first_call", r"s/:7000000/:-1/", "something took -1 ns"),
            ("load", r's/"choices"/"unprofiled":[{"ops":[7,0,1]}],&/', "of op 7"),
            ("describe", r's/"ops"/"batch":0,&/', "batch is not positive"),
        ]
        for request, edit, says in cases:
            with self.subTest(edit):
                self.assert_fails(
                    f"""\"$@" | sed -u '/_reply":"{request}"/{edit}'""",
                    f"broke the protocol.*{says}",
                )

    def test_the_real_worker_is_killed(self):
        self.write("r.json", "earlier")
        process = self.start("exec", SMALL, "-o", "out", "--repeat", "9" * 12, "--json", "r.json")

        def workers():
            return [each for each, name in self.processes().items() if name == "perfdiff-worker"]

        self.assertTrue(wait_until(lambda: list(self.folder.glob("cache/**/*.kernel"))))
        os.kill(workers()[0], signal.SIGKILL)
        self.finish(process, 3, r"killed by SIGKILL \(often for want of memory\)")
        self.assertEqual(self.read("r.json"), "earlier")
        self.assertEqual(os.listdir(self.folder / "out"), [])


class OutOfMemory(FaultTest):
    def setUp(self):
        super().setUp()
        launcher = self.script("limited", 'ulimit -v 700000; exec "$@"')
        if subprocess.run([launcher, "perfdiff", "--version"], capture_output=True).returncode:
            raise unittest.SkipTest("a sanitizer needs more address space than the limit")
        self.limited = ("--set", f"launcher={launcher}", *QUICKLY)

    def test_the_bundled_worker(self):
        large = "zoo:softmax(rows=16384, columns=12288)"
        self.perfdiff("gate", large, large, *self.limited, status=3, says="out of memory. Lower")

    def test_an_adapter(self):
        self.write(
            "c.cfg",
            f"runtime = command\npython = {sys.executable}\ncommand = head -c 1G /dev/zero\n",
        )
        self.perfdiff("profile", "c.cfg", *self.limited, status=3, says="out of memory. Lower")

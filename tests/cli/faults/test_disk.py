import json
import os
import subprocess
from pathlib import Path

from harness import QUICKLY, RUNTIMES_PYTHON, SMALL, FaultTest

PAGE = 4096


class AnyFullDisk:
    """`disk` is the folder that perfdiff knows as disk/. After fill(), no file there can grow."""

    def contents(self):
        return {file: file.read_bytes() for file in self.disk.rglob("*") if file.is_file()}

    def assert_refused(self, *words, says):
        before = self.contents()
        out = self.perfdiff(*words, status=2, says=says)
        self.assertEqual(self.contents(), before)
        self.assertEqual(list(self.disk.rglob(".perfdiff-*")), [])
        return out

    def test_the_store(self):
        store = ("--db", "disk/runs.db")
        self.perfdiff("run", "a.cfg", "slow.cfg", *QUICKLY, *store)
        before = self.perfdiff("show", *store)
        self.fill()
        for command in ("run", "gate"):
            self.assert_refused(command, "a.cfg", "a.cfg", *store, says="runs.db: .*disk")
        self.assertEqual(self.perfdiff("show", *store), before)

    def test_reports_and_exports(self):
        self.perfdiff("run", "a.cfg", "slow.cfg", *QUICKLY)
        (self.disk / "old").write_text("earlier")
        self.fill()
        for words in (
            ("show", "--json"),
            ("show", "--html"),
            ("export", "1", "--out"),
            ("export", "zoo:conv2d", "--out"),
        ):
            for file in ("disk/old", "disk/new"):
                self.assert_refused(*words, file, says=f"cannot write '?{file}'?: {self.why}")

    def test_exec_outputs(self):
        (self.disk / "0.npy").write_text("earlier")
        runtimes = [("--set", "cache=off")]
        if RUNTIMES_PYTHON.exists():
            runtimes.append(("--set", "runtime=onnxruntime", "--set", f"python={RUNTIMES_PYTHON}"))
        self.fill(limit=PAGE // 4)
        for runtime in runtimes:
            self.assert_refused("exec", SMALL, "--out", "disk", *runtime, says=self.why)

    def test_a_dump_leaves_no_half_file(self):
        (self.disk / "1-imported.txt").write_text("earlier")
        self.fill()
        self.assert_refused("exec", SMALL, "--out", "out", "--set", "dump=disk", says=self.why)

    def test_repro(self):
        conv = "zoo:conv2d(in=8, out=8, size=8)"
        report = self.report("run", conv, conv, *QUICKLY, "--no-verify")
        op = report["groups"][0]["b"][0]["name"]
        self.fill()
        self.assert_refused("repro", "--op", op, "--out", "disk", says=self.why)

    def test_the_tuning_log_is_left_with_no_half_line(self):
        words = ("tune", "--log", "disk/log", *QUICKLY, "--set", "cache=off")
        self.perfdiff(*words, SMALL)
        log = self.disk / "log"
        log.write_text(log.read_text().ljust(PAGE - 20, "\n"))
        self.fill(limit=PAGE)
        self.assert_refused(*words, SMALL.replace("64", "32"), says=f"tuning log.*{self.why}")

    def test_the_kernel_cache_costs_only_a_warning(self):
        self.fill(limit=PAGE // 8)
        words = ("exec", "zoo:softmax(rows=1, columns=8)", "-o", "out", "--set", "cache=disk")
        self.perfdiff(*words, says=f"warning: .*{self.why}")
        self.assertEqual([each for each in self.contents() if each.name != "filler"], [])


class FileSizeLimit(AnyFullDisk, FaultTest):
    why = "File too large"

    def setUp(self):
        super().setUp()
        self.disk = self.folder / "disk"
        self.disk.mkdir()

    def fill(self, limit=10):
        self.prefix = ["prlimit", f"--fsize={limit}"]


class FullTmpfs(AnyFullDisk, FaultTest):
    why = "No space left on device"

    def setUp(self):
        super().setUp()
        (self.folder / "disk").mkdir()
        holder = subprocess.Popen(
            ["unshare", "-Urm", "sh", "-c", "mount -t tmpfs -o size=1m none disk && echo && cat"],
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.addCleanup(holder.communicate)
        if not holder.stdout.readline():
            self.skipTest("this user may not have a mount namespace")
        self.prefix = ["nsenter", f"-t{holder.pid}", "-U", "-m", "-w", "--preserve-credentials"]
        self.disk = Path(f"/proc/{holder.pid}/cwd/disk")

    def fill(self, limit=None):
        room = os.statvfs(self.disk)
        (self.disk / "filler").write_bytes(bytes(room.f_bavail * room.f_frsize))

    def test_a_measurement_outlives_a_disk_that_fills_meanwhile(self):
        self.script("filling", 'cat /dev/zero >> disk/filler 2> /dev/null; exec "$@"')
        words = ("a.cfg", "slow.cfg", *QUICKLY, "--db", "disk/runs.db")
        self.perfdiff("run", *words)
        before = self.perfdiff("show", "--list", "--db", "disk/runs.db")
        words += ("--set-a", "launcher=./filling")
        report = self.report("run", *words, status=2, says="not saved.*full. Free some space")
        self.assertEqual(report["verdict"], "regression")
        (self.disk / "filler").unlink()
        self.assertIn("not saved", self.perfdiff("gate", *words, status=1))
        self.assertEqual(self.perfdiff("show", "--list", "--db", "disk/runs.db"), before)

    def test_a_full_temporary_folder(self):
        self.fill()
        self.variables["TMPDIR"] = "disk"
        self.write("c.cfg", "runtime = command\ncommand = echo its profile\n")
        self.perfdiff("profile", "c.cfg", status=2, says="TMPDIR|temporary")
        if program := os.environ.get("ANNOTATED_PROGRAM"):
            self.perfdiff("record", "--", program, says="the temporary folder had no room")
        self.assertEqual(os.listdir(self.disk), ["filler"])


class Streams(FaultTest):
    def closed_pipe(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        return writer

    def assert_kept(self, ratio):
        self.prefix = []
        self.assertAlmostEqual(json.loads(self.read("r.json"))["total"]["ratio"], ratio)
        self.assertAlmostEqual(self.report("show")["total"]["ratio"], ratio)

    def test_a_closed_pipe_changes_no_status(self):
        pipe = self.closed_pipe()
        for command, b, status, ratio in (
            ("run", "slow.cfg", 0, 2),
            ("gate", "a.cfg", 0, 1),
            ("gate", "slow.cfg", 1, 2),
        ):
            words = (command, "a.cfg", b, *QUICKLY, "--json", "r.json", "--html", "/dev/stdout")
            self.perfdiff(*words, stdout=pipe, status=status, says=r"\A\Z")
            self.assert_kept(ratio)

    def test_an_error_with_no_reader_does_not_end_a_suite(self):
        pipe = self.closed_pipe()
        self.write("suite.ini", "a = a.cfg\n[broken]\nb = no.cfg\n[slow]\nb = slow.cfg\n")
        words = ("gate", "--suite", "suite.ini", *QUICKLY, "--junit", "j.xml")
        self.perfdiff(*words, stdout=pipe, stderr=pipe, status=1)
        self.assertIn("</testsuites>", self.read("j.xml"))

    def test_a_child_still_ends_on_a_closed_pipe(self):
        self.script("launcher", 'grep SigIgn /proc/self/status > ignored; exec "$@"')
        self.perfdiff("profile", "a.cfg", *QUICKLY, "--set", "launcher=./launcher")
        sigpipe_bit = 1 << 12
        self.assertEqual(int(self.read("ignored").split()[1], 16) & sigpipe_bit, 0)

    def test_standard_output_that_is_full_or_absent(self):
        for redirection in ("> /dev/full", ">&-"):
            for b, ratio in (("a.cfg", 1), ("slow.cfg", 2)):
                self.prefix = [self.script("redirected", f'exec "$@" {redirection}')]
                words = ("gate", "a.cfg", b, *QUICKLY, "--json", "r.json")
                self.perfdiff(*words, status=2, says="cannot write to standard output")
                self.assert_kept(ratio)

    def test_one_full_report_costs_no_other(self):
        words = ("gate", "a.cfg", "a.cfg", *QUICKLY, "--junit", "/dev/full", "--json", "r.json")
        self.assertIn("GATE PASSED", self.perfdiff(*words, status=2, says="No space left"))
        self.assert_kept(1)

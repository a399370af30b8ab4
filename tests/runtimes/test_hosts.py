import getpass
import os
import shlex
import shutil
import socket
import subprocess
import unittest
from pathlib import Path

from support import NEW, QUICKLY, WithRuntimes

SSHD = shutil.which("sshd", path="/usr/sbin:/usr/bin")
SMALL = "zoo:conv2d(in=16, out=16, size=8)"
AWKWARD = "it's $HOME; `touch marker` *"


@unittest.skipUnless(SSHD and shutil.which("ssh"), "OpenSSH is not installed")
class OverSsh(WithRuntimes):
    def setUp(self):
        super().setUp()
        for key in ("host", "user"):
            self.program("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        settings = f"""
            ListenAddress 127.0.0.1:{port}
            HostKey {self.folder}/host
            AuthorizedKeysFile {self.folder}/user.pub
            PasswordAuthentication no
            PidFile none
            StrictModes no
            UsePAM yes
        """
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        command = [SSHD, "-D", "-e", "-f", self.write("sshd_config", settings)]
        server = self.enterContext(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        self.addCleanup(server.terminate)
        self.assertIn("listening", server.stderr.readline())
        self.write("known", f"[127.0.0.1]:{port} {(self.folder / 'host.pub').read_text()}")
        self.ssh = (
            f"ssh -F none -p {port} -i {self.folder}/user -oUserKnownHostsFile={self.folder}/known "
            f"{getpass.getuser()}@127.0.0.1 -o BatchMode=yes"
        )

    def test_each_side_runs_there_and_arguments_stay_text(self):
        awkward = self.folder / AWKWARD
        awkward.mkdir()
        (awkward / "worker").symlink_to(Path(shutil.which("perfdiff")).with_name("perfdiff-worker"))
        script = 'printf %s "$SSH_CONNECTION" > "$0/seen" && exec "$@"'
        launcher = f"{self.ssh} {shlex.join(['sh', '-c', script, str(awkward)])}"
        sides = ("--set-a", f"worker={awkward}/worker", "--set-b", "runtime=onnxruntime")
        sides += ("--set-b", f"python={NEW}/bin/python", "--no-verify", *QUICKLY)
        report = self.report("run", SMALL, SMALL, *sides, launcher=launcher)
        self.assertEqual(report["b"]["environment"]["runtime"], "onnxruntime")
        self.assertLess(report["outputs"]["relative_l2"], 1e-4)
        self.assertIn("127.0.0.1", (awkward / "seen").read_text())

        keys = {"runtime": "onnxruntime", "python": "python-nowhere", "launcher": self.ssh}
        self.assertIn("python-nowhere is a Python", self.refusal(SMALL, status=3, **keys))


class Doctor(WithRuntimes):
    def test_lists_what_it_finds_and_what_to_do_about_each_gap(self):
        report = self.report("doctor", python=NEW.with_name("old") / "bin/python")
        checks = {check["subject"]: check for check in report["checks"]}
        self.assertLessEqual({"bundled", "tvm"}, checks.keys())
        if "-DPERFDIFF_COMPILER=ON" not in checks["bundled"]["fix"]:
            self.assertLessEqual({"GPU", "counters", "noise"}, checks.keys())
        self.assertRegex(checks["onnxruntime"]["found"], r"^1\.1\d\.\d; providers .*cpu")
        self.assertIn("pip install torch", checks["pytorch"]["fix"])
        for check in checks.values():
            self.assertTrue(check["found"] if check["ok"] else check["fix"], check)

"""No text from a file can act on the terminal, whichever command prints it."""

import json
import re

from program import ProgramTest

MARK = "kept"
CONTROLS = "\x1b]0;t\x07\x1b[2J\x08\x7f\x9b\u202e\u2066\u200f"
NAME = MARK + CONTROLS
BYTES = NAME.encode() + b"\x9b\xff\xc0"  # these are not UTF-8
ACTIVE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")


def trace(us):
    def event(category, name, start, length, **args):
        return {"ph": "X", "cat": category, "name": name, "ts": start, "dur": length, "args": args}

    events = [
        event("user_annotation", "ProfilerStep#0", 0, us + 50),
        event("python_function", f"nn.Module: {NAME}", 1, 20),
        event("cpu_op", f"aten::{NAME}\r\0", 2, 10),
        event("cuda_runtime", f"cudaLaunch{NAME}", 3, 2, correlation=1),
        event("kernel", NAME, 30, us, correlation=1, stream=7),
    ]
    devices = [{"id": 0, "name": NAME}]
    return json.dumps({"deviceProperties": devices, "traceEvents": events}, ensure_ascii=False)


def counters(ms):
    header = b"layerName;execStatus;layerType;execType;realTime (ms)\n"
    return header + b"%b/%b;EXECUTED;%b;%b;%d\nTotal;;;;1\n" % (*[BYTES.replace(b";", b"")] * 4, ms)


def field(number, value):
    """One of protobuf's."""

    def varint(n):
        return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)

    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def onnx_model(operator):
    def tensor(name, sizes):
        shape = b"".join(field(1, field(1, size)) for size in sizes)
        return field(1, name) + field(2, field(1, field(1, 1) + field(2, shape)))

    x, y = b"x" + BYTES, b"y" + BYTES
    node = field(1, x) + field(1, b"w") + field(2, y) + field(3, BYTES) + field(4, operator)
    weights = b"".join(field(1, size) for size in [8, 8, 3, 3])
    weights += field(2, 1) + field(8, b"w") + field(9, b"\0\0\x80\x3f" * 576)
    graph = field(1, node) + field(5, weights)
    graph += field(11, tensor(x, [1, 8, 8, 8])) + field(12, tensor(y, [1, 8, 6, 6]))
    return field(1, 8) + field(7, graph) + field(8, field(2, 13))


class ControlCharacters(ProgramTest):
    def printed(self, *words, statuses=(0,)):
        outcome = self.perfdiff(*words)
        self.assertIn(outcome.returncode, statuses, (words, outcome.stderr))
        text = (outcome.stdout + outcome.stderr).decode()
        self.assertIsNone(ACTIVE.search(text.replace("\r\n", "\n")), (words, text[:3000]))
        return text

    def assert_tame(self, *words, **options):
        self.assertIn(MARK, self.printed(*words, **options), words)

    def assert_tame_both_ways(self, *words, **options):
        self.assert_tame(*words, **options)
        self.assert_tame(*words, "--json", "-", **options)

    def test_profiles(self):
        waiver = f"[waiver]\nop = x\nexpires = 2020-01-01\nreason = {MARK}\x7f\x9b\u202e\n"
        policy = self.write("policy.ini", "[op *]\nthreshold = 1%\n" + waiver)
        for make in [trace, counters]:
            a, b = self.write(f"a{NAME}", make(100)), self.write(f"b{NAME}", make(900))
            self.assert_tame_both_ways("show", a, "--all")
            self.assert_tame("show", a, "--html", "/dev/stdout")
            for sides in [(a, a), (a, a), (a, b)]:
                self.assert_tame("diff", *sides, "--all", "--series", NAME, "--label", NAME)
            self.assert_tame("diff", a, b, "--json", "-", "--html", "/dev/stdout")
            self.assert_tame_both_ways("gate", a, b, "--policy", policy, statuses=[1])
            for flag in ["--junit", "--markdown", "--html"]:
                self.assert_tame("gate", a, b, flag, "/dev/stdout", statuses=[1])
            for form in ["trace", "svg", "folded"]:
                self.assert_tame("export", a, b, "--format", form, "--out", "/dev/stdout")
            self.assert_tame_both_ways("history", NAME, "--all")
            self.assert_tame("history", NAME, "--csv", "-")
            self.assert_tame_both_ways("show", "--list")
            self.assert_tame_both_ways("show")
            self.printed("repro", statuses=[2])

    def test_models(self):
        model = self.write("m.onnx", onnx_model(b"Conv"))
        quick = ["--budget", "0"]
        self.assert_tame("profile", model, *quick, "--all", "--save", "/dev/stdout")
        self.assert_tame("run", model, model, *quick, "--all", "--no-verify")
        op = json.loads(self.printed("show", "--json", "-"))["groups"][0]["b"][0]["name"]
        self.assert_tame("repro", "--op", op, *quick)
        self.printed("exec", model, "--out", ".")
        self.assert_tame("exec", model, "--out", "outputs", "--input", "z=0.npy", statuses=[2])
        self.assert_tame("tune", model, *quick, "--all")

    def test_errors(self):
        self.write("m.onnx", onnx_model(BYTES))
        self.write("bad.cfg", f"{MARK}\x7f\x9b\u202e".encode() + b"\xff = 1\n")
        self.write("table", counters(1).replace(b";1\nTotal", b";%b;1\nTotal" % BYTES))
        self.write("cut.json", b'{"a": "%b' % BYTES)
        self.write("say", b"#!/bin/sh\nprintf '%b' >&2\nexit 1\n" % BYTES)
        (self.folder / "say").chmod(0o700)
        for words in [
            ["profile", "m.onnx"],
            ["profile", "bad.cfg"],
            ["gate", "--suite", "bad.cfg"],
            ["show", "table"],
            ["show", "cut.json"],
            ["show", NAME],
        ]:
            self.assert_tame(*words, statuses=[2])
        self.assert_tame("profile", "zoo:conv2d", "--set", "worker=say", statuses=[3])

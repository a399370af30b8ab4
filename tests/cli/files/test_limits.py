"""A file past a limit is refused, with little memory and time."""

import gzip
import json
import os
import resource
import unittest

from program import ProgramTest

MIB = 1 << 20
MEMORY_BYTES = 512 * MIB
CPU_SECONDS = 20
IS_SANITIZED = "PERFDIFF_SANITIZED" in os.environ
TENSORRT = '[{"count":1},{"name":"a","averageMs":1}]'


def installed_bytes():
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def nested(depth):
    return "[" * depth + "]" * depth


def slices(events):
    return json.dumps([{"ph": "X", "name": n, "ts": ts, "dur": dur} for n, ts, dur in events])


def nested_slices(depth):
    return slices((f"f{i}", i, 3 * (depth - i)) for i in range(depth))


class Capped(ProgramTest):
    def capped(self, *words, memory=MEMORY_BYTES):
        def cap():
            # A sanitizer reserves terabytes of address space, and is several times slower.
            if IS_SANITIZED:
                return
            resource.setrlimit(resource.RLIMIT_AS, (memory,) * 2)
            resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)

        return self.perfdiff(*words, preexec_fn=cap, timeout=300)

    def assert_refused(self, words, file, cause):
        outcome = self.capped(*words)
        self.assertEqual(outcome.returncode, 2, outcome.stderr[:500])
        self.assertIn(file, outcome.stderr.decode())
        self.assertIn(cause, outcome.stderr.decode())
        self.assertLess(len(outcome.stderr), 1000)

    def assert_not_shown(self, content, cause):
        self.assert_refused(["show", self.write("input", content)], "input: ", cause)

    def write_sparse(self, name, size):
        os.truncate(self.folder / self.write(name, "["), size)
        return name


class Limits(Capped):
    def test_a_gzip_bomb(self):
        bomb = gzip.compress(b"[") + gzip.compress(b" " * (32 * MIB)) * 1024
        self.assert_not_shown(bomb, "more than 200 times its size")
        profile = self.write("x.json", TENSORRT)
        self.assert_refused(["show", profile, "--with", "input"], "input: ", "200 times")
        self.write("x.log.gz", bomb)
        self.assertIn(b"passed over", self.capped("show", profile).stdout)

    def test_a_small_file_may_shrink_any_amount(self):
        self.write("x.gz", gzip.compress(TENSORRT.encode() + b" " * MIB))
        self.assertEqual(self.capped("show", "x.gz").returncode, 0)

    def test_a_huge_file(self):
        file = self.write_sparse("huge", 17 << 30)
        self.assert_refused(["show", file], "huge: ", "more than 16 GiB")

    def test_deep_json_of_each_format(self):
        event = '{"ph":"X","cat":"%s","name":"model_run","ts":0,"dur":1,"args":{"a":@}}'
        for form in [
            "@",
            '{"a":@}',
            '{"perfdiff_profile":@}',
            '{"schema":1,"ops":[],"environment":@}',
            '[{"count":1},{"name":"a","averageMs":1,"a":@}]',
            '{"calls":[{"microseconds":@}]}',
            "[%s]" % (event % "Session"),
            "[%s]" % (event % "other"),
            '{"traceEvents":[%s]}' % (event % "cpu_op"),
            '{"traceEvents":[],"other":@}',
        ]:
            for value in [nested(1100), nested(200_000), "[" * 200_000]:
                with self.subTest(form=form, size=len(value)):
                    self.assert_not_shown(form.replace("@", value), "nested more than 1024 deep")

    def test_brackets_in_a_name_are_no_nesting(self):
        self.write("x", slices([('\\"' + "[" * 3000, 0, 1)]))
        self.assertEqual(self.capped("show", "x").returncode, 0)

    def test_deep_ranges(self):
        self.assert_not_shown(nested_slices(100_000), "ranges are nested more than 1024 deep")
        self.write("x", nested_slices(1024))
        self.assertEqual(self.capped("show", "x", "--html", "x.html").returncode, 0)

    def test_a_name_of_very_many_scopes(self):
        for name in ["a/" * 200_000, "a" + ".0" * 200_000 + ".b"]:
            self.assert_not_shown(slices([(name, 0, 1)]), "more than 10000 parts")

    def test_too_many_ops(self):
        count = 1_000_001
        cause = "more than 1000000 different ops"
        layers = ",".join(['{"name":"a","averageMs":1}'] * (count + 1))
        self.assert_not_shown(f"[{layers}]", cause)
        self.assert_not_shown("layerName;realTime\n" + "a;1\n" * count, cause)
        self.assert_not_shown(json.dumps({"perfdiff_profile": 1, "ops": [{}] * count}), cause)

    def test_too_many_lines(self):
        self.assert_not_shown("x\n" * 10_000_001, "more than 10000000 lines")

    def test_numbers_that_would_overflow(self):
        self.assert_not_shown(slices([("a", i, 9e14) for i in range(20)]), "60 years")
        shape = "float32[2000000000, 2000000000]"
        table = f'Name,Duration (us),Percent,Count,Argument Shapes\nf,1,100,1,"{shape}"\n'
        self.assert_not_shown(table, "elements")

    def test_a_vast_sparse_tensor_only_loses_its_shape(self):
        arguments = {"Input Dims": [[111_059_956] * 2, []], "Input type": ["float", "Scalar"]}
        event = {"ph": "X", "cat": "cpu_op", "name": "aten::mul", "ts": 0, "dur": 5}
        self.write("x", json.dumps({"traceEvents": [event | {"args": arguments}]}))
        shown = self.capped("show", "x", "--json", "-").stdout
        self.assertIn(b"aten::mul", shown)
        self.assertNotIn(b"111059956", shown)

    def test_huge_settings(self):
        profile = self.write("x.json", TENSORRT)
        for content, cause in [
            ("# comment\n" * 200_000, "larger than 1 MiB"),
            (f"[{'a' * 400_000}]\n" + "b=1\n" * 100_000, "limit of 1000 bytes"),
        ]:
            self.write("big.cfg", content)
            for words in [
                ["profile", "big.cfg"],
                ["gate", profile, profile, "--policy", "big.cfg"],
                ["gate", "--suite", "big.cfg"],
            ]:
                self.assert_refused(words, "big.cfg", cause)
        self.assert_refused(["profile", "/dev/zero"], "/dev/zero", "not a config file")


class Memory(Capped):
    @unittest.skipIf(IS_SANITIZED, "there is no cap to run into")
    def test_a_file_that_memory_cannot_hold(self):
        self.assert_refused(["show", self.write_sparse("big", 1 << 30)], "big: ", "memory")


class HugeJson(Capped):
    @unittest.skipIf(installed_bytes() < 12 << 30, "it needs 12 GiB of memory")
    def test_json_that_is_parsed_whole(self):
        os.truncate(self.folder / self.write("big", TENSORRT), 4 << 30)
        outcome = self.capped("show", "big", memory=5 << 30)
        self.assertEqual(outcome.returncode, 2)
        self.assertIn(b"larger than 4 GiB", outcome.stderr)

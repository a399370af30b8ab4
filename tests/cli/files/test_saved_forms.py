"""Files as people save them give what clean ones give, in any locale."""

import csv
import io
import json
import re
import subprocess

from program import ProgramTest, seed

KERNELS = """Time (%),Total Time (µs),Instances,Name
75.0,1500.75,3,"gemm<float, 12>"
25.0,500.25,1,größe_卷积
"""
COUNTERS = """layerName,execStatus,layerType,execType,realTime (ms)
größe,EXECUTED,Convolution,jit_avx2_FP32,1.250
卷积,EXECUTED,Pooling,jit_avx2_FP32,0.500
Total,,,,1.750
"""
CALLS = """Name,Duration (us),Percent,Count,Argument Shapes
fused_nn_dense_größe,1250.5,100.0,1,"float32[1, 8], float32[4, 8], float32[1, 4]"
Total,1300.5,,1,
"""
NODES = """node type,avg_ms,%,name
CONV_2D,0.75,75.0%,größe
SOFTMAX,0.25,25.0%,卷积
"""
LOGS = ["tvm_debug_pair", "tvm_report_table", "trtexec_log", "tflite_log", "nsys_text"]
LOGS += ["openvino_log"]


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


def text_forms(text):
    return {
        "CRLF": text.replace("\n", "\r\n"),
        "byte-order mark": "\ufeff" + text,
        "UTF-16": text.replace("\n", "\r\n").encode("utf-16"),
        "blank rows": text.replace("\n", "\n\n"),
        "log preamble": "$ ./bench --all\n[12:00:01] Loading modèle, 3 inputs\n\n" + text,
        "printed list": "[{'name': 'input', 'index': 0}]\n" + text,
        "printed dict": "{'batch': 1}\n" + text,
        "printed JSON": '{"batch": 1, "shape": [1, 3], "flags": {}}\n' + text,
        "indented JSON": '{\n  "prompt": "1) say \\"hi]\\"",\n  "batch": 1\n}\n' + text,
        "printed counts": "[{'count': 1}]\n" + text,
        "printed array": "[[[0.1 0.2]]]\n" + text,
        "; comment": "; from the nightly job\n" + text,
        "no-break spaces": text.replace(" ", "\u00a0"),
        "colour codes": each_line(text, lambda line: f"\x1b[1;32m{line}\x1b[0m\x1b[K"),
    }


def csv_forms(text):
    header, *rows = csv.reader(io.StringIO(text))

    def saved(rows, header=header, **dialect):
        out = io.StringIO()
        csv.writer(out, **dialect).writerows([header, *rows])
        return out.getvalue()

    def with_comma(cell):
        return cell.replace(".", ",") if re.fullmatch(r"[\d.]+%?", cell) else cell

    return text_forms(text) | {
        "quoted": saved(rows, quoting=csv.QUOTE_ALL),
        "upper-case header": saved(rows, [name.upper() for name in header]),
        "upper-case total": text.replace("Total,", "TOTAL,"),
        "empty cells": saved([[""] * len(header), *rows]),
        "tabs": saved(rows, delimiter="\t"),
        "decimal commas": saved([map(with_comma, row) for row in rows], delimiter=";"),
    }


def ini_forms(text):
    def each_setting(form):
        return re.sub(r"(?m)^(\w+) = (.*)$", lambda found: form(*found.groups()), text)

    return {
        "CRLF": text.replace("\n", "\r\n"),
        "byte-order mark": "\ufeff" + text,
        "blank rows": text.replace("\n", "\n \n"),
        "quoted": each_setting(lambda key, value: f'{key}="{value}"'),
        "; comments": "; für CI\n" + each_setting(lambda key, value: f"{key} = {value} ; why"),
        "upper-case keys": each_setting(lambda key, value: f"{key.upper()} = {value}"),
        "decimal commas": re.sub(r"(\d)\.(\d)", r"\1,\2", text),
    }


class SavedForms(ProgramTest):
    def shown(self, content):
        return json.loads(self.output_of("show", self.write("table", content), "--json", "-"))

    def assert_alike(self, result_of, clean, forms):
        expected = result_of(clean)
        for name, content in forms(clean).items():
            with self.subTest(form=name, file=clean[:40]):
                self.assertEqual(result_of(content), expected)
        return expected

    def test_csv(self):
        for clean, times in [
            (KERNELS, {"gemm<float, 12>": 1500.75, "größe_卷积": 500.25}),
            (COUNTERS, {"größe": 1250, "卷积": 500}),
            (CALLS, {"fused_nn_dense_größe": 1250.5}),
            (NODES, {"größe": 750, "卷积": 250}),
        ]:
            shown = self.assert_alike(self.shown, clean, csv_forms)
            self.assertEqual({op["name"]: round(op["us"], 3) for op in shown["ops"]}, times)

    def test_text_tables(self):
        for name in LOGS:
            self.assert_alike(self.shown, seed("text_profiles", name), text_forms)

    def test_json_that_a_script_saved_again_with_every_number_as_a_float(self):
        def with_points(text):
            return json.dumps(json.loads(text, parse_int=float))

        for name in ("onnxruntime_pair", "pytorch_pair"):
            clean = seed("json_profiles", name)
            self.assertTrue(any(op["input_shapes"] for op in self.shown(clean)["ops"]))
            self.assertEqual(self.shown(with_points(clean)), self.shown(clean))

    def test_a_table_that_cannot_be_read_says_why(self):
        for content, cause in [
            (KERNELS.replace("500.25", "#DIV/0!"), '"#DIV/0!" on line 3'),
            (KERNELS.replace("Instances", "Wie oft"), "must keep the columns"),
            ("Name,Duration (us),Percent,Count\nf,,100,1\n", "cells missing"),
        ]:
            outcome = self.perfdiff("show", self.write("table", content))
            self.assertEqual(outcome.returncode, 2)
            self.assertIn(cause, outcome.stderr.decode())

    def gated(self, *words):
        self.write("vorher ä.csv", COUNTERS)
        self.write("nachher ö.csv", COUNTERS.replace("1.250", "9.250"))
        outcome = self.perfdiff("gate", *words)
        self.assertEqual(outcome.returncode, 1, outcome.stderr)
        (self.folder / "perfdiff.db").unlink(missing_ok=True)
        return outcome.stdout.decode()

    def test_policies(self):
        def result_of(content):
            policy = self.write("policy.ini", content)
            return self.gated("vorher ä.csv", "nachher ö.csv", "--policy", policy)

        clean = "threshold = 2.5%\nlatency = 4.5 ms\n[op größe]\nthreshold = 12.5%\n"
        self.assertIn("12.5%", self.assert_alike(result_of, clean, ini_forms))

    def test_suites(self):
        def result_of(content):
            return self.gated("--suite", self.write("suite.ini", content))

        clean = "threshold = 7.5%\n[modèle]\na = vorher ä.csv\nb = nachher ö.csv\n"
        self.assertIn("modèle", self.assert_alike(result_of, clean, ini_forms))


class Locales(ProgramTest):
    def results(self, variables):
        self.write("a.csv", COUNTERS)
        self.write("b.csv", COUNTERS.replace(",", ";").replace("1.250", "9,250"))
        waiver = "[waiver]\nop = GRÖßE\nreason = größer\nexpires = 3 Oct 2999\n"
        self.write("policy.ini", "threshold = 2.5%\nlatency = 1.5 ms\n" + waiver)
        self.write("net.cfg", "model = zoo:conv2d(size=4)\ntimeout = 90.5\nglobal_scale = 6.5\n")
        outcomes = [
            self.perfdiff(*words, variables=variables)
            for words in [
                ["show", "a.csv"],
                ["diff", "a.csv", "b.csv", "--drift", "1.25", "--json", "-"],
                ["gate", "a.csv", "b.csv", "--policy", "policy.ini"],
                ["exec", "net.cfg", "--out", "outputs", "--set", "precision=INT8"],
            ]
        ]
        self.assertEqual([outcome.returncode for outcome in outcomes], [0, 0, 1, 0], outcomes)
        self.assertIn("größe".encode(), outcomes[0].stdout)
        (self.folder / "perfdiff.db").unlink()
        outputs = (self.folder / "outputs/0.npy").read_bytes()
        return [outcome.stdout + outcome.stderr for outcome in outcomes[:3]], outputs

    def test_plain_and_invalid(self):
        expected = self.results({"LC_ALL": "C.UTF-8"})
        for name in ["C", "xx_YY.nonsense"]:
            self.assertEqual(self.results({"LC_ALL": name}), expected)

    def test_german(self):
        name = "de_DE.UTF-8"
        variables = {"LC_ALL": name, "LOCPATH": str(self.folder)}
        variables["ASAN_OPTIONS"] = "detect_leaks=0"  # glibc's newlocale leaks its copy of LOCPATH
        made = subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", self.folder / name])
        if made.returncode != 0:
            self.skipTest("needs the package `locales`")
        mark = subprocess.check_output(["/usr/bin/locale", "decimal_point"], env=variables)
        self.assertEqual(mark, b",\n")
        self.assertEqual(self.results(variables), self.results({"LC_ALL": "C"}))

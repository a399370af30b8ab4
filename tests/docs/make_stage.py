"""Fills the current folder with a small file for each name that the manual uses."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import quantization
from pages import ROOT

SHAPE = (32, 24, 24)
RANDOM = np.random.default_rng(0)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def run(*words):
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)


def perfdiff(line):
    run(os.environ["PERFDIFF"], *line.split())


def noise(*shape):
    return RANDOM.standard_normal(shape, np.float32)


def floats(name, shape):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def save_model(files, nodes, inputs, outputs, weights=()):
    graph = helper.make_graph(nodes, "net", inputs, outputs, weights)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    for file in files.split():
        Path(file).parent.mkdir(exist_ok=True)
        onnx.save(model, file)


def save_convolutions(files, input_name):
    values = [input_name, "hidden", "output"]
    nodes = [
        helper.make_node(
            "Conv", [values[i], f"w{i}"], [values[i + 1]], f"/layer1/conv{i + 1}/Conv", pads=[1] * 4
        )
        for i in range(2)
    ]
    weights = [numpy_helper.from_array(noise(32, 32, 3, 3) / 17, f"w{i}") for i in range(2)]
    shape = ["N", *SHAPE]
    save_model(files, nodes, [floats(input_name, shape)], [floats("output", shape)], weights)


def make_models():
    names = "net.onnx before.onnx after.onnx float.onnx resnet18.onnx bert.onnx base/bert.onnx"
    save_convolutions(f"{names} models/detector.onnx", "images")
    save_convolutions("model.onnx", "pixels")
    quantization.quantize_dynamic(
        "float.onnx", "int8.onnx", weight_type=quantization.QuantType.QUInt8
    )
    shapes = {"tokens": ["N", "sequence"], "pixels": ["N", 3, None]}
    save_model(
        "captioner.onnx",
        [helper.make_node("Relu", [name], [f"{name}_out"]) for name in shapes],
        [floats(name, shape) for name, shape in shapes.items()],
        [floats(f"{name}_out", shape) for name, shape in shapes.items()],
    )
    Path("data").mkdir()
    for name, batch in [("street", 4), ("data/street", 4), ("images", 8), ("cat", 1)]:
        np.save(name, noise(batch, *SHAPE))
    write(
        "net.py",
        "import torch\n"
        "def build():\n"
        "    return torch.nn.Sequential(torch.nn.Conv2d(8, 8, 3)), (torch.randn(1, 8, 16, 16),)\n",
    )


def make_configs():
    for name in ["a", "model", "net", "release", "head", "resnet"]:
        write(f"{name}.cfg", "model = net.onnx\n")
    for name in ["net", "resnet"]:
        write(f"base/{name}.cfg", "model = ../net.onnx\n")
    write("zoo.cfg", "model = zoo:conv2d\n")
    write("b.cfg", "model = net.onnx\npolicy.untuned = fallback\n")
    for release in ["old", "new"]:
        Path(release).symlink_to(Path(os.environ["RUNTIMES"], release))
        write(
            f"{release}.cfg",
            f"model = net.onnx\nruntime = onnxruntime\npython = {release}/bin/python\n",
        )
    write("policy.ini", "threshold = 5%\n")
    write("suite.ini", "[net]\na = base/net.cfg\nb = net.cfg\n")
    write("infer.py", "import os\nos.execl(os.environ['NVTX_PROGRAM'], 'annotated')\n")
    shutil.copytree(ROOT / "examples", "examples", ignore=shutil.ignore_patterns("*.onnx"))


def make_profiles():
    for name in ["before", "after", "trace", "a", "b", "a1", "a2", "a3", "b1", "b2", "b3"]:
        options = onnxruntime.SessionOptions()
        options.enable_profiling = True
        session = onnxruntime.InferenceSession("model.onnx", options)
        for _ in range(6):
            session.run(None, {"pixels": noise(1, *SHAPE)})
        os.rename(session.end_profiling(), f"{name}.json")


def make_stores():
    for _ in range(6):
        perfdiff("profile net.cfg --budget 0 --save model.profile.json")
    perfdiff("run a.cfg b.cfg --no-verify")
    for _ in range(3):
        perfdiff("diff before.json after.json --db nightly.db")
    Path("jobs").mkdir()
    shutil.copy("nightly.db", "jobs/one.db")
    perfdiff("tune model.cfg --budget 1")


def make_repository():
    def commit(config):
        write("perf/model.cfg", config)
        run("git", "add", "perf")
        run("git", "commit", "--message", "Change the config")

    run("git", "init", "--initial-branch=main")
    run("git", "config", "user.name", "test")
    run("git", "config", "user.email", "test@example.invalid")
    model = "model = zoo:conv2d(size=16)\n"
    commit(model)
    run("git", "tag", "v1.4")
    commit(model + "policy.untuned = fallback\n")
    commit(model + "policy.untuned = fallback\nbatch = 1\n")


make_models()
make_configs()
make_profiles()
make_stores()
make_repository()

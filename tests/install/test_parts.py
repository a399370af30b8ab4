"""A build has the parts that it was configured with, and says how to get the others."""

from support import HAS_COMPILER, HAS_CUDA, HAS_GUI, QUICKLY, WithPrefix

MODEL = "zoo:softmax"


class Parts(WithPrefix):
    def test_doctor_lists_each_part(self):
        checks = {check["subject"]: check for check in self.report("doctor")["checks"]}
        for subject, is_built, option in (
            ("bundled", HAS_COMPILER, "-DPERFDIFF_COMPILER=ON"),
            ("record", HAS_CUDA, "-DPERFDIFF_CUDA=ON"),
            ("gui", HAS_GUI, "-DPERFDIFF_GUI=ON"),
        ):
            self.assertEqual(checks[subject]["ok"], is_built, checks[subject])
            self.assertEqual(option in checks[subject]["fix"], not is_built, checks[subject])

    def test_exports_a_zoo_model(self):
        self.perfdiff("export", MODEL, "model.onnx")
        self.assertIn(b"Softmax", (self.folder / "model.onnx").read_bytes())

    if not HAS_COMPILER:

        def test_what_needs_the_compiler_says_so(self):
            for words in (
                ("run", MODEL, MODEL, *QUICKLY),
                ("gate", MODEL, MODEL),
                ("profile", MODEL),
                ("tune", MODEL),
                ("exec", MODEL, "--out", "outputs"),
            ):
                done = self.perfdiff(*words, status=2)
                self.assertIn("-DPERFDIFF_COMPILER=ON", done.stdout + done.stderr, words)

    if not HAS_CUDA:

        def test_record_says_what_it_needs(self):
            self.assertIn("CUDA toolkit", self.perfdiff("record", "--", "true", status=2).stderr)

    if not HAS_GUI:

        def test_gui_says_what_it_needs(self):
            self.assertIn("-DPERFDIFF_GUI=ON", self.perfdiff("gui", status=2).stderr)

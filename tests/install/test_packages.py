"""The main jobs, from each way to install. Each prefix has been moved since it was installed."""

import json
import os
import re
import shutil

from support import (
    BUILD,
    HAS_COMPILER,
    HAS_CUDA,
    HAS_GUI,
    QUICKLY,
    ROOT,
    WithPrefix,
    checked,
    needs,
)


def pack(generator, pattern, folder):
    checked("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", folder)
    (package,) = folder.glob(pattern)
    return package


class MainJobs:
    def test_carries_the_adapters_examples_and_manual(self):
        share = self.prefix / "share"
        for source, installed in (
            ("collector/adapters/*.py", "perfdiff/adapters"),
            ("examples/*/*.cfg", "perfdiff/examples"),
            ("docs/*", "doc/perfdiff/docs"),
        ):
            files = list(ROOT.glob(source))
            self.assertTrue(files, source)
            for file in files:
                copy = share / installed / file.relative_to(ROOT / source.split("/*")[0])
                self.assertTrue(copy.is_file(), copy)
        readme = share / "doc/perfdiff/README.md"
        for link in re.findall(r"\]\(((?:docs|examples)/[^)#]+)", readme.read_text()):
            self.assertTrue((readme.parent / link).exists(), link)
        for name in (
            "man/man1/perfdiff-run.1",
            "bash-completion/completions/perfdiff",
            "fish/vendor_completions.d/perfdiff.fish",
            "zsh/vendor-completions/_perfdiff",
        ):
            self.assertTrue((share / name).is_file(), name)

    def test_compares_files_and_shows_the_run_again(self):
        self.assertEqual(self.report("diff", *self.write_profiles())["verdict"], "regression")
        self.assertIn("SLOWER", self.perfdiff("show").stdout)

    def test_runs_an_adapter(self):
        a, b = (f"command=cat {name}" for name in self.write_profiles())
        for name, line in (("a.cfg", a), ("b.cfg", b)):
            (self.folder / name).write_text(line)
        self.assertEqual(self.report("run", "a.cfg", "b.cfg", *QUICKLY)["verdict"], "regression")

    def test_a_read_only_folder_is_told_of_db(self):
        profiles = self.write_profiles()
        self.folder.chmod(0o555)
        self.addCleanup(self.folder.chmod, 0o777)
        self.assertIn("--db", self.perfdiff("diff", *profiles, status=2).stderr)
        self.assertIn("stem", self.perfdiff("show", profiles[0]).stdout)

    if HAS_COMPILER:

        def test_runs_an_example_through_a_link(self):
            (self.folder / "link").symlink_to(self.prefix / "bin/perfdiff")
            example = self.prefix / "share/perfdiff/examples/tuning-log-ignored"
            self.program("./link", "run", example / "a.cfg", example / "b.cfg", *QUICKLY)
            rules = [finding["rule"] for finding in self.report("show")["findings"]]
            self.assertIn("tuning-log-ignored", rules)

    if HAS_CUDA:

        def test_records_with_its_own_library(self):
            for file in ("tests/annotated", "tests/cli/record/libannotated_plugin.so"):
                shutil.copy(BUILD / file, self.folder)
            script = 'echo "$NVTX_INJECTION64_PATH" >library; LD_LIBRARY_PATH=. ./annotated ""'
            done = self.perfdiff("record", "--json", "-", "--", "sh", "-c", script)
            self.assertIn("ascii", [op["name"] for op in json.loads(done.stdout)["ops"]])
            self.assertIn(str(self.prefix), (self.folder / "library").read_text())

    if HAS_GUI:

        def test_draws_the_window(self):
            self.perfdiff("gui", *self.write_profiles(), "--screenshot", "window.png")
            self.assertTrue((self.folder / "window.png").read_bytes().startswith(b"\x89PNG"))


class CmakeInstall(MainJobs, WithPrefix):
    pass


@needs("dpkg-deb", "dpkg-shlibdeps", "file")
class Deb(MainJobs, WithPrefix):
    @classmethod
    def install(cls, folder):
        cls.package = pack("DEB", "*.deb", cls.scratch / "packed")
        checked("dpkg-deb", "--extract", cls.package, folder)
        return folder / "usr"

    def test_depends_on_its_libraries_and_holds_none(self):
        depends = checked("dpkg-deb", "--field", self.package, "Depends").stdout
        for package in ("libc6", "libsqlite3-0", "libprotobuf", "libfmt"):
            self.assertIn(package, depends)
        self.assertEqual("libglfw3" in depends and "fonts-dejavu-core" in depends, HAS_GUI)
        self.assertNotRegex(depends, "cuda|nvidia|llvm")
        self.assertEqual(list(self.prefix.rglob("*.so.*")), [])


class Tarball(MainJobs, WithPrefix):
    @classmethod
    def install(cls, folder):
        checked("tar", "-xf", pack("TGZ", "*.tar.gz", cls.scratch / "packed"), "-C", folder)
        (prefix,) = folder.iterdir()
        return prefix

    def test_takes_only_the_basic_libraries_from_the_host(self):
        for name in ("perfdiff", "perfdiff-worker"):
            listing = self.program("ldd", (self.prefix / "bin" / name).resolve()).stdout
            paths = re.findall(r"=> (.*?)(?: \(0x.*)?$", listing, re.MULTILINE)
            hosts = {
                os.path.basename(path).split(".")[0]
                for path in paths
                if not path.startswith(str(self.prefix))
            }
            self.assertLess(len(hosts), len(paths))
            self.assertLessEqual(hosts, {"libc", "libm", "libgcc_s", "libstdc++", "libz"})

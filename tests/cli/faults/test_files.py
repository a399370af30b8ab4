import os
import sqlite3
import subprocess
from contextlib import closing

from harness import QUICKLY, SMALL, FaultTest, wait_until

PAIR = ("a.cfg", "slow.cfg", *QUICKLY)


class Stores(FaultTest):
    def setUp(self):
        super().setUp()
        self.perfdiff("run", *PAIR)
        self.store = self.folder / "perfdiff.db"

    def connect(self):
        connection = sqlite3.connect(self.store, isolation_level=None)
        self.addCleanup(connection.close)
        return connection

    def assert_all_refuse(self, says):
        for words in (("run", *PAIR), ("gate", *PAIR), ("profile", "a.cfg"), ("show",)):
            self.perfdiff(*words, status=2, says=says)
        self.perfdiff("gate", *PAIR, "--git-bisect", status=128, says=says)

    def test_a_lock_is_waited_for(self):
        holder = self.connect()
        holder.execute("BEGIN EXCLUSIVE")
        process = self.start("gate", *PAIR)
        self.assertRaises(subprocess.TimeoutExpired, process.wait, timeout=1)
        holder.execute("COMMIT")
        self.finish(process, 1)
        self.assertEqual(self.report("show", "2")["verdict"], "regression")

    def test_a_lock_that_is_never_released(self):
        self.connect().execute("BEGIN EXCLUSIVE")
        self.variables["PERFDIFF_LOCK_WAIT"] = "0"
        self.assert_all_refuse("locked. Another program holds it")
        self.variables["PERFDIFF_LOCK_WAIT"] = "soon"
        self.perfdiff("show", status=2, says="PERFDIFF_LOCK_WAIT cannot be 'soon'")

    def test_a_measurement_outlives_a_lock_that_is_taken_meanwhile(self):
        self.variables["PERFDIFF_LOCK_WAIT"] = "0"
        self.script("held", 'touch began; until [ -e go ]; do sleep 0.05; done; exec "$@"')
        process = self.start("run", *PAIR, "--set-a", "launcher=./held")
        self.assertTrue(wait_until((self.folder / "began").exists))
        self.connect().execute("BEGIN EXCLUSIVE")
        self.write("go", "")
        self.assertRegex(self.finish(process, 2, "this run was not saved.*locked"), "slower")

    def test_a_damaged_or_later_store_is_left_as_it_is(self):
        whole = self.store.read_bytes()
        for content, says in (
            (whole[: len(whole) // 2], "damaged"),
            (whole[:100] + b"\xff" * 3996 + whole[4096:], "damaged"),
            (b"\0" * 16 + whole[16:], "not a perfdiff store"),
            (whole[:60] + (99).to_bytes(4, "big") + whole[64:], "from a later perfdiff"),
        ):
            self.store.write_bytes(content)
            self.assert_all_refuse(says)
            self.assertEqual(self.store.read_bytes(), content)

    def test_damage_to_any_page_changes_no_verdict(self):
        whole = self.store.read_bytes()
        with closing(self.connect()) as connection:
            (size,) = connection.execute("PRAGMA page_size").fetchone()
        for start in range(size, len(whole), size):
            self.store.write_bytes(whole[:start] + b"\xa5" * size + whole[start + size :])
            for words, statuses in ((("show", "1"), (0, 2)), (("gate", *PAIR), (1, 2))):
                process = self.start(*words)
                errors = process.communicate()[1]
                self.assertIn(process.returncode, statuses, errors)
                self.assertEqual(process.returncode == 2, "damaged" in errors, errors)


class Caches(FaultTest):
    def output(self, *words, **expected):
        self.perfdiff("exec", SMALL, "--out", "out", *words, **expected)
        return (self.folder / "out/0.npy").read_bytes()

    def test_a_damaged_kernel_is_compiled_again(self):
        right = self.output()
        (entry,) = self.folder.glob("cache/**/*.kernel")
        whole = entry.read_bytes()
        middle = len(whole) // 2
        flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
        for content in (b"", whole[:middle], flipped, bytes(len(whole))):
            entry.write_bytes(content)
            self.assertEqual(self.output(says=r"\A\Z"), right)
            self.assertEqual(entry.read_bytes(), whole)
        entry.unlink()
        entry.mkdir()
        self.assertEqual(self.output(says="warning: "), right)
        self.assertEqual(os.listdir(entry.parent), [entry.name])

    def test_runs_that_share_a_cache_and_an_output_folder(self):
        (self.folder / "out").mkdir()
        self.prefix = ["flock", "--shared", "out"]
        processes = [self.start("exec", SMALL, "--out", "out") for _ in range(6)]
        for process in processes:
            self.finish(process, says=r"\A\Z")
        self.assertEqual(os.listdir(self.folder / "out"), ["0.npy"])
        self.assertEqual((self.folder / "out/0.npy").read_bytes(), self.output())

    def test_a_damaged_tuning_log_costs_only_its_damaged_lines(self):
        self.perfdiff("tune", SMALL, "--log", "log", *QUICKLY)
        whole = self.read("log")
        uses_log = ("--set", "tuning_log=log")
        right = self.output(*uses_log)
        for damage in (whole[:40], "\0" * 500, whole.splitlines()[0].replace('"op"', '"oq"')):
            self.write("log", whole + damage)
            self.assertEqual(self.output(*uses_log, says="Skipped 1 damaged record"), right)
        self.perfdiff("tune", SMALL.replace("64", "32"), "--log", "log", *QUICKLY)
        self.assertTrue(self.read("log").startswith(f"{whole}{damage}\n{{"))

    def test_a_tuning_log_that_is_later_or_all_garbage_is_left_as_it_is(self):
        for content, says in (('{"perfdiff_tuning":99}\n', "version 99"), ("\1\2\n", "not a tun")):
            self.write("log", content)
            self.perfdiff("tune", SMALL, "--log", "log", status=2, says=says)
            self.perfdiff("gate", SMALL, SMALL, "--set", "tuning_log=log", status=2, says=says)
            self.assertEqual(self.read("log"), content)

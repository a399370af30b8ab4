"""versions/ holds what the code of each version wrote. docs/compatibility.md says how to add."""

import json
import re
import shutil
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

from harness import QUICKLY, ROOT, SMALL, FaultTest

VERSIONS = Path(__file__).with_name("versions")
MODEL = "zoo:conv2d(in=2048, out=8, size=12, kernel=7, pad=0)"  # of every fixture


def query(store, text):
    with closing(sqlite3.connect(store)) as connection:
        return connection.execute(text).fetchall()


def version_of(file):
    if file.suffix == ".db":
        return query(file, "PRAGMA user_version")[0][0]
    pattern = r'"(?:perfdiff_tuning|perfdiff_profile|schema|protocol)": ?(\d+)'
    return int(re.search(pattern, file.read_text())[1])


def fields_of(value, place=""):
    if isinstance(value, list):
        return {place}.union(*(fields_of(each, place) for each in value))
    if isinstance(value, dict):
        return {place}.union(*(fields_of(each, f"{place}/{key}") for key, each in value.items()))
    return {place}


class Fixtures(FaultTest):
    def copies(self, pattern):
        files = sorted(VERSIONS.glob(pattern))
        self.assertTrue(files)
        return [Path(shutil.copy(file, self.folder)) for file in files]

    def assert_is_whole(self, store, original):
        """It shows every run of `original`, with the times and the experiments that were saved."""
        for run, verdict, a_us in query(original, "SELECT id, verdict, a_us FROM runs"):
            report = self.report("show", str(run), "--db", store, "--html", "page.html")
            self.assertEqual(report.get("verdict"), verdict)
            shown_us = report["total"]["a_us" if verdict else "us_per_sample"]
            self.assertAlmostEqual(shown_us / a_us, 1, delta=0.05)
        has_trials = query(original, "SELECT 1 FROM profiles WHERE role = '1.before'")
        finding = self.report("show", "1", "--db", store)["findings"][0]
        self.assertEqual(finding["rule"], "fallback-schedule")
        self.assertEqual(finding["status"], "confirmed" if has_trials else "suspected")

    def test_each_store_is_read_as_it_is_and_then_merged_and_upgraded(self):
        for store in self.copies("store-*.db"):
            with self.subTest(store.name):
                original = shutil.copy(store, self.folder / "original")
                self.assert_is_whole(store, original)
                for _ in range(2):
                    self.perfdiff("history", "--merge", store, "--db", f"{store}.merged.db")
                self.assert_is_whole(f"{store}.merged.db", original)
                self.assertEqual(store.read_bytes(), original.read_bytes())

                self.perfdiff("run", "a.cfg", "slow.cfg", *QUICKLY, "--series", "b", "--db", store)
                self.assert_is_whole(store, original)
                self.assertEqual(version_of(store), version_of(Path(f"{store}.merged.db")))
                self.assertEqual(query(store, "PRAGMA integrity_check"), [("ok",)])

    def test_each_stored_sample_is_read(self):
        for store in self.copies("store-*.db"):
            ((packed,),) = query(store, "SELECT json_zlib FROM profiles WHERE run = 2")
            launches = json.loads(zlib.decompress(packed))["launches"]
            calls = sum(len(launch["iterations"]) for launch in launches)
            self.assertEqual(self.report("show", "2", "--db", store)["iterations"], calls)

    def test_a_series_and_a_sweep_are_kept(self):
        (store,) = self.copies("store-2.db")
        self.assertIn("v1", self.perfdiff("history", "main", "--all", "--db", store))
        self.perfdiff("history", "--merge", store)
        points = query(self.folder / "perfdiff.db", "SELECT run, key, value FROM sweep_points")
        self.assertEqual(points, [(3, "batch", "1"), (4, "batch", "2")])

    def test_each_tuning_log_gives_its_schedules(self):
        for log in self.copies("log-*.tuning"):
            report = self.report("profile", MODEL, *QUICKLY, "--set", f"tuning_log={log}")
            self.assertNotIn("damaged", str(report["warnings"]))
            self.assertEqual({op["schedule_source"] for op in report["ops"]}, {"tuned"})

    def test_each_saved_profile_opens(self):
        (store,) = self.copies("store-2.db")
        stored = self.report("show", "2", "--db", store)
        for profile in self.copies("profile-*.json"):
            self.assertEqual(self.report("show", profile)["ops"], stored["ops"])

    def test_a_report_has_every_field_that_it_had(self):
        (store,) = self.copies("store-2.db")
        fields = fields_of(self.report("show", "1", "--db", store))
        for report in self.copies("report-*.json"):
            self.assertEqual(fields_of(json.loads(report.read_text())) - fields, set())


class Documents(FaultTest):
    def test_each_version_is_stated_and_has_a_fixture(self):
        self.script("launcher", 'tee -a requests | "$@"')
        files = ("--save", "profile", "--json", "report", "--set", "launcher=./launcher")
        self.perfdiff("profile", "a.cfg", *QUICKLY, *files)
        self.perfdiff("tune", SMALL, *QUICKLY, "--log", "log")
        page = (ROOT / "docs/compatibility.md").read_text()
        for title, file, fixtures in (
            ("Store", "perfdiff.db", "store-*"),
            ("Tuning log", "log", "log-*"),
            ("Report JSON", "report", "report-*"),
            ("Saved profile", "profile", "profile-*"),
            ("Worker protocol", "requests", None),
        ):
            version = version_of(self.folder / file)
            self.assertRegex(page, rf"\| \[{title}\]\S* \| {version} \|")
            if fixtures:
                kept = {
                    version_of(Path(shutil.copy(f, self.folder))) for f in VERSIONS.glob(fixtures)
                }
                self.assertEqual(kept, set(range(1, version + 1)), title)

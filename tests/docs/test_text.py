"""What can be checked of the manual by reading it."""

import functools
import os
import re
import subprocess
import unittest

from pages import PAGES, ROOT, mentions_in, prose_of


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@functools.cache
def help_of(*command):
    return subprocess.check_output([os.environ["PERFDIFF"], *command, "--help"], text=True)


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


class Text(unittest.TestCase):
    def test_every_link_leads_somewhere(self):
        for page in PAGES:
            for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
                with self.subTest(page=page.name, file=file, anchor=anchor):
                    target = page.parent / file if file else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_of(target))

    def test_the_readme_lists_every_page(self):
        manual = (ROOT / "README.md").read_text().partition("## Manual")[2]
        for page in ROOT.glob("docs/*.md"):
            self.assertIn(f"(docs/{page.name})", manual)

    def test_every_source_file_that_is_named_exists(self):
        folders = "analyzer|cli|cmake|collector|compiler_core|docs|examples|gui|rules|scripts|tests"
        for page in PAGES:
            for path in re.findall(rf"`((?:{folders})/[a-z0-9_./*-]*)[` ]", prose_of(page)):
                with self.subTest(page=page.name, path=path):
                    self.assertTrue(list(ROOT.glob(path)))

    def test_every_flag_that_is_mentioned_exists(self):
        for page in PAGES:
            for _, command, *words in mentions_in(page):
                if command.islower() and not command.startswith("-"):
                    own = " ".join(words).partition("-- ")[0]
                    with self.subTest(page=page.name, command=command):
                        self.assertLessEqual(flags_in(own), flags_in(help_of(command)))

    def test_every_flag_is_in_the_manual(self):
        documented = flags_in("".join(page.read_text() for page in PAGES))
        table = (ROOT / "docs/commands.md").read_text().partition("Exit status")[0]
        commands = re.findall(r"^\| \[`(\w+)", table, re.MULTILINE)
        self.assertIn("run", commands)
        for command in commands:
            with self.subTest(command=command):
                own = re.sub(r" -- .*", "", help_of(command))
                self.assertEqual(flags_in(own) - documented, set())

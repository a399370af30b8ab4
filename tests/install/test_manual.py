"""The help, and the installed man pages and completions, which must agree with it."""

import os
import pty
import re
import select
import shlex
import subprocess
import unittest
from pathlib import Path

from support import WithPrefix, checked, needs


def help_of(*command):
    return checked("perfdiff", *command, "--help").stdout


def section(text, heading):
    return re.search(rf"^{heading}\n((?:  .*\n)+)", text, re.MULTILINE)[1]


def commands():
    return re.findall(r"^  (\w+)", section(help_of(), "Commands"), re.MULTILINE)


def flags_of(command):
    return re.findall(r"^  (?:-\w, )?(--[\w-]+)", section(help_of(command), "Flags"), re.MULTILINE)


def examples_of(command):
    return [line.strip() for line in section(help_of(command), "Examples?").splitlines()]


class Help(unittest.TestCase):
    def test_each_command_has_examples_whose_flags_it_takes(self):
        self.assertLessEqual({"run", "doctor"}, set(commands()))
        for command in commands():
            for example in examples_of(command):
                words = shlex.split(example)
                words = words[words.index("perfdiff") + 1 :]
                self.assertEqual(words[0], command)
                # The flags are parsed before --help is obeyed.
                checked("perfdiff", command, "--help", *words[1:])


@needs("man")
class ManPages(WithPrefix):
    def page(self, name):
        self.variables |= {"MANWIDTH": "80", "LC_ALL": "C.UTF-8"}
        done = self.program("man", "--warnings=w", name)
        self.assertEqual(done.stderr, "")
        return done.stdout

    def test_each_command_has_a_page_with_its_flags_and_examples(self):
        overview = self.page("perfdiff")
        for command in commands():
            self.assertIn(f"perfdiff-{command}(1)", re.sub(r"-\s+", "-", overview))
            page = self.page(f"perfdiff-{command}")
            for text in flags_of(command) + examples_of(command):
                self.assertIn(text, page)

    def test_apropos_can_read_the_summary(self):
        page = self.prefix / "share/man/man1/perfdiff-run.1"
        self.assertIn("perfdiff-run - Measure two builds", self.program("lexgrog", page).stdout)


class Completes:
    def test_completes_commands_flags_rules_and_paths(self):
        (self.folder / "my model.onnx").touch()
        (self.folder / "outline.txt").touch()
        (self.folder / "outputs").mkdir()
        cases = {
            "ru": "run",
            "help his": "help history",
            "run a.cfg --no-v": "run a.cfg --no-verify",
            "run my": "run my model.onnx",
            "run --all my": "run --all my model.onnx",
            "show --html outl": "show --html outline.txt",
            "run --dump out": "run --dump outputs",
            "exec -o out": "exec -o outputs",
            "run --budget outl": "run --budget outl",
            "explain lost-fu": "explain lost-fusion",
            "explain --no-v": "explain --no-v",
        }
        for command in commands():
            cases[f"{command} --js"] = f"{command} --json"
        completed = [line.rstrip("/") for line in self.complete(cases)]
        self.assertEqual(completed, list(cases.values()))

    def type_with_tabs(self, shell, set_up, lines):
        """Types each line and a tab at a terminal, for a `perfdiff` that notes its arguments."""
        typed = [set_up, 'perfdiff() { echo "$*" >>seen; }']
        typed += [f"perfdiff {line}\t" for line in lines]
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        process = subprocess.Popen(
            ["setsid", "--ctty", *shell],
            cwd=self.folder,
            env=self.variables | {"TERM": "xterm", "PS1": "ready>"},
            stdin=terminal,
            stdout=terminal,
            stderr=terminal,
        )
        os.close(terminal)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        for count, line in enumerate(typed):
            os.write(keyboard, f"{line}\necho step$(({count}))done\n".encode())
            shown = b""
            while f"step{count}done".encode() not in shown:
                self.assertTrue(select.select([keyboard], [], [], 60)[0], shown)
                shown += os.read(keyboard, 4096)
        return (self.folder / "seen").read_text().splitlines()


BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")


@unittest.skipUnless(BASH_COMPLETION.exists(), "bash-completion is not installed")
class Bash(Completes, WithPrefix):
    def complete(self, lines):
        self.variables["XDG_DATA_DIRS"] = str(self.prefix / "share")
        return self.type_with_tabs(["bash", "--norc"], f"source {BASH_COMPLETION}", lines)


@needs("zsh")
class Zsh(Completes, WithPrefix):
    def complete(self, lines):
        folder = shlex.quote(str(self.prefix / "share/zsh/site-functions"))
        set_up = f"fpath+=({folder}); autoload compinit; compinit -u -D"
        return self.type_with_tabs(["zsh", "-f"], set_up, lines)


@needs("fish")
class Fish(Completes, WithPrefix):
    def complete(self, lines):
        self.variables |= {"XDG_DATA_DIRS": str(self.prefix / "share"), "HOME": str(self.folder)}
        for line in lines:
            start, _, word = line.rpartition(" ")
            offers = self.program("fish", "-c", "complete -C $argv", f"perfdiff {line}").stdout
            # It also offers what merely resembles the word.
            words = [
                offer.split("\t")[0] for offer in offers.splitlines() if offer.startswith(word)
            ]
            yield f"{start} {words[0] if len(words) == 1 else word}".strip()

"""Finds the commands, configs and code that the manual shows. Run alone, it lists their pages."""

import re
import shlex
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("examples/*/README.md")]
FENCE = re.compile(r"^ *```([^\n]*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Sample:
    kind: str  # what follows the fence: "sh", "ini", "ini policy", "ini suite" or "python"
    text: str


def prose_of(page):
    return FENCE.sub("", page.read_text())


def mentions_in(page):
    """Each `perfdiff ...` in a sentence or a table, as words."""
    return [shlex.split(span) for span in re.findall(r"`(perfdiff [^`]+)`", prose_of(page))]


def is_whole_command(words):
    has_placeholder = any(re.search(r"\b[A-Z]+\b|\.\.\.", word) for word in words)
    return len(words) > 2 and not words[-1].startswith("--") and not has_placeholder


def samples_in(page):
    fenced = [
        Sample(kind, textwrap.dedent(text))
        for kind, text in FENCE.findall(page.read_text())
        if kind.partition(" ")[0] in ("sh", "ini", "python")
    ]
    inline = [Sample("sh", " ".join(each)) for each in mentions_in(page) if is_whole_command(each)]
    return list(dict.fromkeys(fenced + inline))


def commands_of(script):
    return [line for line in script.replace("\\\n", " ").splitlines() if line.strip()]


if __name__ == "__main__":
    print(*(page.relative_to(ROOT) for page in PAGES if samples_in(page)), sep=";", end="")

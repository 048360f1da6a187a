"""The git repository that the recorded data refers to. Its dates are fixed, and so its ids are."""

from __future__ import annotations

import json
from pathlib import Path

from .service import output

ROOT = Path(__file__).resolve().parents[2]
MAIN_COMMITS = 14
FIRST_SECOND = 1_767_225_600
CONFIG = """\
threshold = "5%"

[[suite]]
name = "storage"
harness = "native"
run = "python3 -IS worker.py"
rule = [{ match = "write", threshold = "10%" }]

[[suite]]
name = "gpu"
harness = "native"
run = "python3 -IS worker.py"
needs = ["absent"]
runner_wait = "1s"
when.labels = ["gpu"]
"""
# Each branch starts at the tip of main. These are the milliseconds of its `read`, which are 100 there.
BRANCHES = {"slower": 200, "gpu": 100, "fork": 50, "uploaded": 100, "waiting": 300}


def script(read_milliseconds: int) -> str:
    times = {"read": read_milliseconds, "write": 400}
    return json.dumps({name: {"ns": time * 1_000_000, "spread": 0.005} for name, time in times.items()}) + "\n"


def fast_import_stream() -> str:
    commits: list[str] = []

    def commit(branch: str, subject: str, files: dict[str, str]) -> None:
        lines = [
            f"commit refs/heads/{branch}",
            f"committer maintainer <maintainer@example.invalid> {FIRST_SECOND + len(commits) * 86_400} +0000",
            f"data <<END\n{subject}\nEND",
            *([] if branch == "main" else ["from refs/heads/main"]),
            *(f"M 644 inline {name}\ndata <<END\n{text}END" for name, text in files.items()),
        ]
        commits.append("\n".join(lines) + "\n")

    worker = (ROOT / "crates/testkit/src/scripted_worker.py").read_text()
    commit("main", "Add the benchmarks", {"photofinish.toml": CONFIG, "script.json": script(100), "worker.py": worker})
    for number in range(1, MAIN_COMMITS):
        commit("main", f"Change {number}", {})
    for branch, milliseconds in BRANCHES.items():
        commit(branch, f"Change the reader on {branch}", {"script.json": script(milliseconds)})
    return "\n".join([*commits, "reset refs/tags/v1\nfrom refs/heads/main\n"])


class Repository:
    def __init__(self, path: Path) -> None:
        self.path = path
        output("git", "init", "--quiet", "--initial-branch=main", path)
        output("git", "fast-import", "--quiet", input=fast_import_stream(), cwd=path)
        self.main = output("git", "rev-list", "--reverse", "main", cwd=path).split()

    def tip(self, branch: str) -> str:
        return output("git", "rev-parse", branch, cwd=self.path).strip()

"""A repository with a long history and made-up results. They are a load, and no measurements."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path
from random import Random

from .service import Command, Service, seconds

SECONDS_BETWEEN_COMMITS = 8 * 3600
FIRST_COMMIT_TIME = 1_400_000_000


class Project:
    def __init__(self, service: Service, root: Path, benchmarks: int, commits: int) -> None:
        self.service, self.root, self.benchmarks = service, root, benchmarks
        self.name = f"load/{root.name}"
        self.path = f"/repos/{self.name}"
        self._git("init", "--quiet", "--bare", "--initial-branch=main")
        self._git("fast-import", "--quiet", text="".join(map(_commit, range(commits))))
        self.commits = self._git("rev-list", "--reverse", "main").split()
        self._add()
        self.id = service.sql(f"select id from repositories where name = '{self.name}'")

    def upload(self, commit: int, *flags: str, numbers: range | None = None) -> Command:
        """Writes the file, with all benchmarks or those with these numbers, and returns the command that sends it."""
        numbers = numbers or range(self.benchmarks)
        random = Random(commit * self.benchmarks + numbers.start)
        entries = [
            {
                "name": f"tests/benchmarks/test_group_{number // 50}.py::test_read_array[case_{number}-memory-gzip]",
                "unit": "ns",
                "value": (1000 + number) * random.lognormvariate(0, 0.02),
            }
            for number in numbers
        ]
        file = self.root / f"results-{numbers.start}.json"
        file.write_text(json.dumps(entries))
        place = ["--repo", self.name, "--commit", self.commits[commit], "--branch", "main", "--testbed", "box"]
        return self.service.client("upload", str(file), *place, *flags)

    def fill(self, first: int, last: int) -> None:
        """Gives these commits copies of the first upload. In SQL, since ten million results are the point."""
        listed = self.root / "commits.txt"
        listed.write_text("\n".join(self.commits[first:last]))
        self.service.sql("create table filled (place serial, sha text)")
        self.service.sql(f"\\copy filled (sha) from '{listed}'")
        self.service.sql(f"""
            insert into comparisons (repository_id, head_sha, head_branch, state, from_upload)
            select {self.id}, sha, 'main', 'done', true from filled order by place;
            with model as (select * from runs where repository_id = {self.id} order by id limit 1),
            added as (
                insert into runs (repository_id, side, sha, testbed_id, system, packages, upload_key, suite, branch)
                select repository_id, side, filled.sha, testbed_id, system, packages, upload_key, suite, branch
                from model, filled order by place returning id),
            listed as (
                insert into run_benchmarks select added.id, part, benchmarks
                from added, run_benchmarks where run_id = (select id from model))
            insert into samples (run_id, series_id, median, raw_values, pairs, gated)
            select added.id, series_id, value, raw_values, pairs, gated from added cross join lateral (
                select *, median * (0.98 + 0.04 * random() + 0.2 * ((added.id + 7 * series_id) / 700 % 2)) as value
                from samples where run_id = (select id from model)) as copied;
            drop table filled""")
        self.service.sql("vacuum analyze")
        seconds(self.upload(last))
        self.service.wait_until_idle()
        self.service.sql("vacuum analyze")

    def newest(self, table: str) -> str:
        return self.service.sql(f"select max(id) from {table} where repository_id = {self.id}")

    def _add(self) -> None:
        seconds(self.service.client("repo", "add", self.name, "--clone-url", str(self.root), "--public"))
        self.service.wait_until_idle()

    def _git(self, *arguments: str, text: str = "") -> str:
        self.root.mkdir(exist_ok=True)
        command = ["git", "-C", str(self.root), *arguments]
        return subprocess.run(command, input=text, check=True, stdout=subprocess.PIPE, text=True).stdout


def _commit(number: int) -> str:
    time, subject = FIRST_COMMIT_TIME + number * SECONDS_BETWEEN_COMMITS, f"Commit {number}"
    return f"commit refs/heads/main\ncommitter load <load@localhost> {time} +0000\ndata {len(subject)}\n{subject}\n"

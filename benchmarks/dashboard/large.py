"""What a pull request with ten times the results costs, and whether others feel it."""

from __future__ import annotations

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from urllib.parse import quote

from .figure import Figure, ratio
from .github import WEBHOOK_SECRET, Statuses, delivering, taking_statuses
from .project import Project
from .service import Command, Service, seconds, serving

SMALL, LARGE = 30_000, 300_000
MOST_IN_AN_UPLOAD = 150_000
ROUNDS = 15
VIEWERS, VIEWS_EACH = 16, 5
GITHUB_WAITS = 10.0
OWN_WORK = "judge|survey|publish"
OPENED = quote("tests/benchmarks/test_group_9.py::test_read_array[case_456-memory-gzip]", safe="")


@dataclass(frozen=True)
class Cost:
    to_status: float
    page: float
    peak_mebibytes: float
    slowest_delivery: float
    refused_views: int
    # The seconds for what reads many rows, by name.
    others: dict[str, float]


def uploads(project: Project, commit: int, *flags: str) -> list[Command]:
    numbers = range(project.benchmarks)
    parts = (numbers[start : start + MOST_IN_AN_UPLOAD] for start in numbers[::MOST_IN_AN_UPLOAD])
    return [project.upload(commit, *flags, numbers=part) for part in parts]


def time_to_status(service: Service, project: Project, github: Statuses) -> float:
    """From the start of head's first upload until GitHub has the verdict on them all."""
    commands = uploads(project, 1, "--pull", "1", "--base", project.commits[0])
    start = time.perf_counter()
    for command in commands:
        seconds(command)
    service.wait_until_idle(OWN_WORK)
    headline = service.sql(f"select headline from comparisons where head_sha = '{project.commits[1]}'")
    counted = sum(int(part.split()[0]) for part in headline.split(" · ") if part[0].isdigit())
    times = [at for at, description in github.posted if description == headline]
    if counted != project.benchmarks or not times:
        raise OSError(f"the verdict is {headline!r}, and GitHub was told {github.posted}")
    return times[0] - start


def measure(program: Path, scratch: Path, size: int) -> Cost:
    with taking_statuses() as github:
        variables = {"PHOTOFINISH_GITHUB_API_URL": github.url, "PHOTOFINISH_GITHUB_TOKEN": "token-for-the-benchmark"}
        variables |= {"PHOTOFINISH_WEBHOOK_SECRET": WEBHOOK_SECRET, "PHOTOFINISH_LOG": "error"}
        with serving(program, scratch / f"data-{size}", **variables) as service:
            project = Project(service, scratch / f"large-{size}", size, 2)
            path = f"{project.path}/pulls/1"
            with delivering(service, project) as deliveries:
                for command in uploads(project, 0):
                    seconds(command)
                service.wait_until_idle(OWN_WORK)
                to_status = time_to_status(service, project, github)
                page = median(seconds(service.curl(path)) for _ in range(ROUNDS))
                with ThreadPoolExecutor(VIEWERS) as viewers:
                    views = list(viewers.map(service.request, [path] * VIEWERS * VIEWS_EACH))
                paths = {
                    "its last page": f"{path}?page={size // 500}",
                    "one row's detail": f"{path}?open={OPENED}",
                    "a search": f"{path}?q=group_99",
                    "sorting by name": f"{path}?sort=name",
                    "its JSON": f"/api/v1{path}",
                    "its CSV": f"{path}?format=csv",
                    "its Markdown": f"{path}?format=markdown",
                    "exporting one upload": f"/api/v1{project.path}/export",
                }
                others = {name: seconds(service.curl(address)) for name, address in paths.items()}
            refused = sum(status != 200 for status, _ in views)
            return Cost(to_status, page, service.peak_mebibytes(), max(deliveries), refused, others)


def figures(program: Path, scratch: Path) -> Iterator[Figure]:
    small, large = (measure(program, scratch, size) for size in (SMALL, LARGE))
    label = f"{LARGE:,} results over {SMALL:,}"
    yield ratio(f"{label}: the time to the status", large.to_status, small.to_status, 12)
    yield ratio(f"{label}: the pull request's page", large.page, small.page, 2)
    for name, taken in large.others.items():
        yield ratio(f"{label}: {name}", taken, small.others[name], 15)
    peak, before = large.peak_mebibytes, small.peak_mebibytes
    measured, is_met = f"{peak / before:.1f} ({peak:.0f} MiB, {before:.0f} MiB)", peak <= 2 * before and peak < 256
    yield Figure(f"{label}: the server's peak memory", measured, "2 or less, and under 256 MiB", is_met)
    slowest = max(small.slowest_delivery, large.slowest_delivery)
    yield ratio("The slowest delivery or health check meanwhile, over GitHub's limit", slowest, GITHUB_WAITS, 0.1)
    refused = small.refused_views + large.refused_views
    yield Figure(f"Pages refused to {VIEWERS} viewers", f"{refused} of {2 * VIEWERS * VIEWS_EACH}", "none", not refused)

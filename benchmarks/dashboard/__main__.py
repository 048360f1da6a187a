"""Prints each figure beside its requirement, and exits with 1 if one is not met."""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from urllib.parse import quote

from . import large
from .figure import Figure, ratio
from .project import Project
from .service import Command, Service, seconds, serving

PARTS = {
    "large": "a pull request of 300,000 results",
    "wide": "uploads and comparisons of 3,000",
    "long": "a history of 10 million",
}
ROUNDS = 15
UPLOADS = 51
UPLOADED, COPIED = 3000, 150_000
BENCHMARK = quote("tests/benchmarks/test_group_0.py::test_read_array[case_7-memory-gzip]", safe="")


def beside_psql(label: str, ours: Command, theirs: Command) -> Figure:
    mine, others = zip(*((seconds(ours), seconds(theirs)) for _ in range(ROUNDS)))
    return ratio(f"{label}, over `psql`", median(mine), median(others), 5)


def uploads(service: Service, wide: Project, scratch: Path) -> Iterator[Figure]:
    rows = scratch / "rows.tsv"
    rows.write_text("".join(f"{row // UPLOADED}\t{row % UPLOADED}\t{1000 + row / 7}\n" for row in range(COPIED)))
    service.sql("create table bare (run bigint, series bigint, value float8, primary key (run, series))")
    service.sql("create index on bare (series)")
    size = "select pg_database_size(current_database()) - pg_total_relation_size('bare')"
    before, ours, copies = int(service.sql(size)), [], []
    for commit in range(UPLOADS):
        ours.append(seconds(wide.upload(commit)))
        service.wait_until_idle()
        service.sql("truncate bare")
        copies.append(seconds(service.psql(f"\\copy bare from '{rows}'")))
    rate, rate_of_copy = UPLOADED / median(ours), COPIED / median(copies)
    measured = f"{rate / rate_of_copy:.2f} ({rate:,.0f} and {rate_of_copy:,.0f} a second)"
    yield Figure("The rate of `upload`, over that of `COPY`", measured, "0.1 or more", rate >= rate_of_copy / 10)
    each = (int(service.sql(size)) - before) / (UPLOADS * UPLOADED)
    yield Figure("A result, with its verdict and its trend", f"{each:.0f} B", "under 300 B", each < 300)


def comparisons(service: Service, wide: Project) -> Iterator[Figure]:
    service.sql("analyze")
    stored = wide.newest("comparisons")
    verdicts = service.psql(
        f"select jsonb_array_elements(verdicts) from upload_verdicts where comparison_id = {stored}"
    )
    base, head = wide.commits[UPLOADS // 2], wide.commits[UPLOADS - 1]
    results = service.psql(f"""
        select sha, benchmark, metric, unit, better, median, raw_values
        from runs r join samples on run_id = r.id join series s on s.id = series_id
        where r.repository_id = {wide.id} and sha in ('{base}', '{head}')""")
    for form, prefix in (("page", wide.path), ("JSON", f"/api/v1{wide.path}")):
        yield beside_psql(f"A comparison of 3,000, {form}", service.curl(f"{prefix}/comparisons/{stored}"), verdicts)
        yield beside_psql(f"Judged on request, {form}", service.curl(f"{prefix}/compare/{base}...{head}"), results)


def pages(service: Service, long: Project, newest: int) -> dict[str, float]:
    paths = {
        "overview": "",
        "comparison": f"/comparisons/{long.newest('comparisons')}",
        "any two commits": f"/compare/{long.commits[newest - 100][:7]}...{long.commits[newest][:7]}",
        "runs": "/runs",
        "search of runs": f"/runs?q={long.commits[5][:7]}",
        "run": f"/runs/{long.newest('runs')}",
        "trends": "/trends",
        "benchmark": f"/benchmark?name={BENCHMARK}",
        "steps": "/steps",
        "badge": "/badge.svg",
    }
    times = {}
    for name, path in [("repositories", "/"), *((name, long.path + path) for name, path in paths.items())]:
        seconds(service.curl(path))
        service.wait_until_idle()
        times[name] = median(seconds(service.curl(path)) for _ in range(ROUNDS))
    return times


def growth(service: Service, long: Project) -> Iterator[Figure]:
    seconds(long.upload(0))
    long.fill(1, 999)
    small = pages(service, long, 999)
    long.fill(1000, 9999)
    for name, taken in pages(service, long, 9999).items():
        yield ratio(f"10 million results over 1 million: {name}", taken, small[name], 2)
    series = service.sql(f"select min(id) from series where repository_id = {long.id}")
    values = service.psql(f"""
        select sha, created_at, median from samples join runs r on r.id = run_id
        where series_id = {series} order by created_at""")
    for form, prefix in (("page", long.path), ("JSON", f"/api/v1{long.path}")):
        history = service.curl(f"{prefix}/benchmark?name={BENCHMARK}&range=all")
        yield beside_psql(f"A history of 10,000 commits, {form}", history, values)


def figures(program: Path, scratch: Path, parts: list[str]) -> Iterator[Figure]:
    if "large" in parts:
        yield from large.figures(program, scratch)
    if "wide" in parts or "long" in parts:
        with serving(program, scratch / "data") as service:
            if "wide" in parts:
                wide = Project(service, scratch / "wide", UPLOADED, UPLOADS)
                yield from uploads(service, wide, scratch)
                yield from comparisons(service, wide)
            if "long" in parts:
                yield from growth(service, Project(service, scratch / "long", 1000, 10_000))
            peak = service.peak_mebibytes()
            yield Figure("The server's peak memory", f"{peak:.0f} MiB", "under 150 MiB", peak < 150)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/dashboard-benchmark", description=__doc__)
    parser.add_argument("--photofinish", type=Path, required=True, metavar="PATH", help="time this, and build nothing")
    parser.add_argument("--quick", action="store_true", help="leave out the 10 million results, which need 3 GB")
    parser.add_argument("--only", choices=PARTS, action="append", help="; ".join(map(": ".join, PARTS.items())))
    options = parser.parse_args()
    parts = [part for part in options.only or PARTS if not (options.quick and part == "long")]
    are_met = True
    print("| Figure | Measured | Required | Result |\n|---|---|---|---|")
    try:
        with tempfile.TemporaryDirectory() as directory:
            scratch = Path(directory)
            # Started as root, Postgres runs as another user.
            scratch.chmod(0o755)
            for figure in figures(options.photofinish.absolute(), scratch, parts):
                result = "met" if figure.is_met else "NOT met"
                print(f"| {figure.label} | {figure.measured} | {figure.required} | {result} |", flush=True)
                are_met &= figure.is_met
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"dashboard-benchmark: {error}", file=sys.stderr)
        return 2
    return 0 if are_met else 1


if __name__ == "__main__":
    sys.exit(main())

"""What a server answers on its read routes."""

from __future__ import annotations

from typing import Any

from .service import API, Service
from .story import WAITING


def read_all(service: Service) -> dict[str, Any]:
    overview, runs = service.get(""), service.get("/runs")["runs"]
    newest_of_each_kind = {(run["suite"], run["side"], run["pull_request"]): run["id"] for run in reversed(runs)}
    measured_jobs = sorted({run["job"] for run in runs} - {None})
    paths = [
        *["", "/pulls", "/runs", "/export", "/tokens", "/trends", "/trends?archived=true", "/compare/main...slower"],
        *(f"/pulls/{number}" for number in range(1, WAITING + 1)),
        *(f"/comparisons/{push['id']}" for push in overview["history"][:2]),
        *(f"/runs/{run}" for run in sorted(newest_of_each_kind.values())),
        *(f"/jobs/{job}/{part}" for job in measured_jobs for part in ("samples", "log")),
        *(f"/benchmark?name={name}&range=all" for name in ("read", "parse", "render")),
        *(f"/steps?decision={decision}" for decision in ("open", "confirmed", "dismissed")),
    ]
    others = [f"/api/v1/{path}" for path in ("repos", "fleet", "queue", "runner-tokens", "calibrations")]
    return {path: service.call("GET", path) for path in [*(API + path for path in paths), *others]}

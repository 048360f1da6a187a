"""Runs a release, and writes what it offers and stores into the tests' folder of its version."""

from __future__ import annotations

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from . import answers, bench, names, story
from .repository import ROOT, Repository, fast_import_stream
from .runner_tap import tapped
from .service import REPOSITORY, Service, output

# It stands for the clone URL, which a test sets.
NOWHERE = "/nonexistent/arrays"
LINE_WIDTH = 240


def main() -> None:
    binaries = Path(sys.argv[1]).resolve()
    program = binaries / "photofinish"
    folder = ROOT / "crates/cli/tests/cli/release" / output(program, "--version").split()[-1]
    if (folder / "database.sql").exists():
        raise SystemExit(f"{folder} has a recording, and a release is recorded only once.")
    if not (folder / "every-key.toml").exists():
        raise SystemExit(f"First write {folder}/every-key.toml, a config that has every key and every harness.")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        # As root, Postgres and the jobs run as other users.
        scratch.chmod(0o755)
        files = {
            "commands.json": {**names.commands(program), **names.commands(binaries / "photofinish-suite")},
            "variables.json": names.variables(),
            "worker.json": bench.transcript(binaries, scratch),
            "repository.fast-import": fast_import_stream(),
            **record_service(Service(program, scratch), folder / "every-key.toml"),
        }
    for file, content in files.items():
        text = f"{compact(content)}\n" if file.endswith(".json") else content
        written = text if isinstance(text, bytes) else text.encode()
        if any(str(path).encode() in written for path in (scratch, binaries, ROOT)):
            raise SystemExit(f"{file} would hold a path of this machine.")
        (folder / file).write_bytes(written)
    print(f"Recorded {folder}")


def record_service(service: Service, config: Path) -> dict[str, Any]:
    repository = Repository(service.scratch / "arrays")
    with service.served_by(service.program):
        tokens = story.play(service, repository)
        migrations = "select json_object_agg(version, encode(checksum, 'hex') order by version) from _sqlx_migrations"
        files = {
            "tokens.json": tokens,
            "answers.json": answers.read_all(service),
            "openapi.json": service.call("GET", "/api/v1/openapi.json"),
            "migrations.json": json.loads(service.sql(migrations)),
            "export.jsonl": service.command("export", "--repo", REPOSITORY) + "\n",
        }
        service.settle()
        service.sql(f"update repositories set clone_url = '{NOWHERE}'")
        service.command("backup", "backup.tar", "--data-dir", service.data)
        files["backup.tar"] = (service.scratch / "backup.tar").read_bytes()
        files["database.sql"] = dump(service)
        service.sql(f"update repositories set clone_url = '{repository.path}'")
        files["runner.json"] = runner_exchanges(service, tokens["runner"])
        files["every-key-plans.json"] = plans(service, config)
    return files


def dump(service: Service) -> str:
    """Without comments, and the commands and settings that only some versions of Postgres know."""
    text = service.postgres("pg_dump", "--no-owner", "--no-privileges")
    text = re.sub(r"^(--.*|\\(un)?restrict .*|SET \w+_timeout .*)\n", "", text, flags=re.MULTILINE)
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"


def runner_exchanges(service: Service, token: str) -> list[dict[str, Any]]:
    """A runner with no bubblewrap declines the waiting job, and then one with it measures the job."""
    exchanges: list[dict[str, Any]] = []
    with tapped(service, exchanges) as url:
        command: list[str | Path] = [service.program, "runner", "--once", "--name", "lab-2", "--work-dir", "lab-2"]
        variables = service.variables(PHOTOFINISH_URL=url, PHOTOFINISH_TOKEN=token, PATH="/nonexistent")
        subprocess.run(command, env=variables, cwd=service.scratch, capture_output=True)
        service.run_one_job(token, PHOTOFINISH_URL=url)
    for exchange in exchanges:
        if exchange["answer"]:
            exchange["answer"]["clone_url"] = NOWHERE
    return exchanges


def plans(service: Service, config: Path) -> dict[str, Any]:
    """What a runner is told for each suite of the config."""
    path = service.scratch / "every-key"
    git = ("git", "-C", path, "-c", "user.name=maintainer", "-c", "user.email=maintainer@example.invalid")
    output("git", "init", "--quiet", "--initial-branch=main", path)
    for subject in ("Base", "Head"):
        output(*git, "commit", "--quiet", "--no-gpg-sign", "--allow-empty", "--message", subject)
    base, head = output(*git, "rev-list", "--reverse", "main").split()
    service.command("repo", "add", "acme/every-key", "--clone-url", path, "--config", config)
    service.call("POST", "/api/v1/repos/acme/every-key/measure", {"base": base, "head": head})
    service.settle()
    suites = {}
    while lease := service.call("POST", "/api/v1/jobs/lease", {"runner": "lab-1", "labels": ["gpu"]}):
        suites[lease["suite"]["name"]] = lease["suite"]
    return suites


def compact(value: Any, indent: str = "") -> str:
    """JSON in which whatever fits on a line is on one, so that a person can read it."""
    line, inner = json.dumps(value, ensure_ascii=False), indent + " "
    if len(line) > LINE_WIDTH and isinstance(value, dict):
        fields = (f"{inner}{json.dumps(key)}: {compact(field, inner)}" for key, field in value.items())
        return "{\n" + ",\n".join(fields) + f"\n{indent}}}"
    if len(line) > LINE_WIDTH and isinstance(value, list) and not isinstance(value[0], (int, float)):
        return "[\n" + ",\n".join(inner + compact(item, inner) for item in value) + f"\n{indent}]"
    return line


if __name__ == "__main__":
    main()

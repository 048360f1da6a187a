"""Runs a composite action's steps as GitHub's runner does, with directories in place of its cache and artifacts.

It takes the action's directory, the directory that outlives a job, and the inputs and the `github` context as JSON.
It prints JSON: the exit code, the outputs, the summary, the log, and the workflow commands that were not paused.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

ACTION, KEPT = map(Path, sys.argv[1:3])
GIVEN, GITHUB = map(json.loads, sys.argv[3:5])
DEFINITION = yaml.safe_load((ACTION / "action.yml").read_text())
TEMP = Path(os.environ["RUNNER_TEMP"])
contexts = {"github": GITHUB, "runner": {"temp": str(TEMP)}, "strategy": GITHUB.pop("strategy"), "steps": {}}
job = {"code": 0, "log": "", "commands": [], "summary": ""}


def look_up(path):
    first, *rest = path.split(".")
    value = contexts[first]
    for key in rest:
        value = (value or {}).get(key)
    return "" if value is None else str(value)


def evaluate(expression):
    def translate(word):
        return {"&&": "and", "||": "or", "==": "==", "!=": "!="}.get(word) or (
            word if word.startswith("'") else repr(look_up(word))
        )

    return eval(" ".join(map(translate, expression.split())))


def expand(text):
    return re.sub(r"\$\{\{(.*?)\}\}", lambda found: evaluate(found[1]), str(text))


def restore_cache(given):
    exact, prefix = KEPT / "cache" / given["key"], given.get("restore-keys")
    near = sorted(KEPT.glob(f"cache/{prefix}*"), key=os.path.getmtime) if prefix else []
    for archive in [exact] if exact.exists() else near[-1:]:
        subprocess.run(["tar", "-xPf", archive], check=True)
    return {"cache-hit": str(exact.exists()).lower()}


def save_cache(given):
    archive = KEPT / "cache" / given["key"]
    archive.parent.mkdir(exist_ok=True)
    if not archive.exists():
        subprocess.run(["tar", "--posix", "-cPf", archive, given["path"]], check=True)
    return {}


def upload_artifact(given):
    assert not re.search(r'["<>|*?:\\/]', given["name"]), "GitHub refuses this name"
    artifact = KEPT / "artifacts" / given["name"]
    if given.get("overwrite") == "True":
        shutil.rmtree(artifact, ignore_errors=True)
    shutil.copytree(given["path"], artifact)
    return {"artifact-url": f"{os.environ['GITHUB_SERVER_URL']}/artifacts/{given['name']}"}


def download_artifact(given):
    found = list(KEPT.glob(f"artifacts/{given['pattern']}"))
    for artifact in found:
        shutil.copytree(artifact, Path(given["path"], artifact.name if len(found) > 1 else ""))
    return {}


USED = {
    "actions/cache/restore": restore_cache,
    "actions/cache/save": save_cache,
    "actions/upload-artifact": upload_artifact,
    "actions/download-artifact": download_artifact,
}


def read_commands(log):
    resumes_at = None
    for line in log.splitlines():
        if resumes_at:
            resumes_at = None if line == resumes_at else resumes_at
        elif line.startswith("::stop-commands::"):
            resumes_at = f"::{line.split('::')[2]}::"
        elif line.lstrip().startswith("::"):
            yield line
    assert resumes_at is None, "commands stay paused"


def run_script(step):
    files = {name: TEMP / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    for file in files.values():
        file.write_text("")
    variables = {name: expand(value) for name, value in step.get("env", {}).items()}
    ended = subprocess.run(
        [step["shell"], "-eo", "pipefail", "-c", expand(step["run"])],
        env={**os.environ, **variables, **files, "GITHUB_ACTION_PATH": ACTION},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    job["code"] = ended.returncode
    job["log"] += ended.stdout
    job["commands"] += read_commands(ended.stdout)
    job["summary"] += files["GITHUB_STEP_SUMMARY"].read_text()
    return dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())


assert GIVEN.keys() <= DEFINITION["inputs"].keys()
contexts["inputs"] = {name: expand(one.get("default", "")) for name, one in DEFINITION["inputs"].items()} | GIVEN
for step in DEFINITION["runs"]["steps"]:
    if job["code"] or ("if" in step and not evaluate(step["if"])):
        continue
    if "uses" in step:
        outputs = USED[step["uses"].split("@")[0]]({name: expand(value) for name, value in step["with"].items()})
    else:
        outputs = run_script(step)
    contexts["steps"][step.get("id")] = {"outputs": outputs}
print(json.dumps({**job, "outputs": {name: expand(one["value"]) for name, one in DEFINITION["outputs"].items()}}))

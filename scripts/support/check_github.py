"""The checks of scripts/check-github. Its arguments are that script's directory, and the program that parses."""

from __future__ import annotations

import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jsonschema import Draft4Validator

Json = Any
# Every event that we act on must be among the examples that were read.
EVENTS = {
    *("pull_request", "push", "merge_group", "issue_comment", "check_run", "check_suite", "repository"),
    *("installation", "installation_repositories", "github_app_authorization"),
}


class Description:
    def __init__(self, document: Json) -> None:
        self.document = document

    def resolve(self, value: Json) -> Json:
        while isinstance(value, dict) and "$ref" in value:
            place, value = value["$ref"].split("/")[1:], self.document
            for name in place:
                value = value[name]
        return value

    def operation(self, method: str, path: str) -> Json | None:
        def fits(template: str) -> bool:
            # A ref at the end may hold slashes.
            pattern = re.sub(r"\{[^}]+\}", "[^/]+", re.sub(r"\{ref\}$", ".+", template))
            return method in self.document["paths"][template] and re.fullmatch(pattern, path) is not None

        templates = sorted(filter(fits, self.document["paths"]), key=lambda one: (-one.count("/"), one.count("{")))
        return self.document["paths"][templates[0]][method] if templates else None

    def errors(self, schema: Json, value: Json) -> Iterator[str]:
        whole = {**self.resolve(schema), "components": self.document["components"]}
        return (error.message[:200] for error in Draft4Validator(whole).iter_errors(value))

    def faults(self, operation: Json, request: Json) -> Iterator[str]:
        """Stricter than the description, which lets unknown fields pass."""
        parameters = (self.resolve(parameter) for parameter in operation.get("parameters", []))
        schemas = {one["name"]: self.resolve(one["schema"]) for one in parameters if one["in"] == "query"}
        for name, value in request["query"].items():
            if name not in schemas:
                yield f"unknown parameter {name}"
            else:
                yield from self.errors(schemas[name], int(value) if schemas[name]["type"] == "integer" else value)
        if "requestBody" in operation:
            schema = self.resolve(operation["requestBody"]["content"]["application/json"]["schema"])
            yield from self.errors(schema, request["body"])
            yield from (f"unknown field {name}" for name in request["body"] or {} if name not in schema["properties"])
        elif request["body"] is not None:
            yield "it takes no body"

    def answers(self, operation: Json) -> Iterator[Json]:
        for code, response in operation["responses"].items():
            content = self.resolve(response).get("content", {}).get("application/json", {})
            if code.startswith("2"):
                yield from (self.resolve(example)["value"] for example in content.get("examples", {}).values())


def check_requests(description: Description, requests: list[Json]) -> tuple[dict[str, Json], list[str]]:
    operations, faults = {}, []
    for request in requests:
        operation = description.operation(request["method"].lower(), request["path"])
        found = ["no such operation"] if operation is None else description.faults(operation, request)
        faults += [f"{request['method']} {request['path']}: {fault}" for fault in found]
        if operation is not None:
            operations[operation["operationId"]] = operation
    return operations, faults


def check_parsers(program: str, examples: list[tuple[str, Json]]) -> tuple[Counter[str], list[str]]:
    lines = "".join(json.dumps(example) + "\n" for example in examples)
    outcomes = subprocess.run([program], input=lines, text=True, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    named = [(name, outcomes[index]) for index, (name, _) in enumerate(examples)]
    read = Counter(name for name, outcome in named if outcome == "read")
    return read, [f"{name}: {outcome}" for name, outcome in named if outcome.startswith("error")]


def main(work: Path, program: str) -> int:
    description = Description(json.loads((work / "description.json").read_text()))
    requests = [json.loads(line) for line in set((work / "requests.jsonl").read_text().splitlines())]
    operations, faults = check_requests(description, requests)
    print(f"{len(requests)} different requests, of {len(operations)} operations: {', '.join(sorted(operations))}")

    check = next(request for request in requests if request["path"].endswith("/check-runs") and request["body"])
    spoiled = [{**check, "body": {**check["body"], **change}} for change in ({"conclusion": "green"}, {"colour": 1})]
    faults += ["a wrong request has passed" for request in spoiled if not check_requests(description, [request])[1]]

    events = json.loads((work / "payloads.json").read_text())
    payloads = [(event["name"], example) for event in events for example in event["examples"]]
    answers = [(name, answer) for name, operation in operations.items() for answer in description.answers(operation)]
    for kind, examples, needed in ("payloads", payloads, EVENTS), ("answers", answers, {"pulls/get"}):
        read, errors = check_parsers(program, examples)
        print(f"{len(examples)} example {kind}: {sum(read.values())} read, {len(errors)} refused, the rest not needed")
        faults += errors + [f"{name}: no example was read" for name in needed - set(read)]
    print("\n".join(faults) or "No faults")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2]))

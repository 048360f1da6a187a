"""Replies as a release's photofinish-bench did in worker.json, with its times multiplied by the argument.

It ends on any request that the release would not have understood at that point.
"""

import itertools
import json
import os
import socket
import sys
from typing import Any

SLOWDOWN = int(sys.argv[1])


def scaled(figures: dict[str, Any], factor: float) -> dict[str, Any]:
    times = {name: round(value * factor) for name, value in figures.items() if name.endswith("_ns") and value}
    nested = {name: scaled(value, factor) for name, value in figures.items() if isinstance(value, dict)}
    return {**figures, **times, **nested}


def main() -> None:
    with open("worker.json") as file:
        hello, catalog, *turns = json.load(file)
    recorded: dict[str, dict[str, list[Any]]] = {}
    for turn in turns:
        if turn["request"]["type"] == "start":
            of_benchmark = recorded[turn["request"]["name"]] = {}
        of_benchmark.setdefault(turn["request"]["type"], []).append(turn)

    connection = socket.socket(socket.AF_UNIX)
    connection.connect(os.environ["PHOTOFINISH_WORKER_SOCKET"])
    engine = connection.makefile("rw", buffering=1)
    for turn in (hello, catalog):
        print(json.dumps(turn["reply"]), file=engine, flush=True)
    is_set_up = False
    while (request := json.loads(engine.readline()))["type"] != "exit":
        if request["type"] not in (("sample", "trim", "finish") if is_set_up else ("start",)):
            sys.exit(f"the release's worker would have ended at {request}")
        if request["type"] == "start":
            replies = {kind: itertools.cycle(turns) for kind, turns in recorded[request["name"]].items()}
        turn = next(replies[request["type"]])
        reply = turn["reply"]
        if request["type"] == "sample":
            reply = scaled(reply, SLOWDOWN * request["batch"] / turn["request"]["batch"])
        is_set_up = reply["type"] in ("ready", "sample", "trimmed")
        print(json.dumps(reply), file=engine, flush=True)


if __name__ == "__main__":
    main()

"""A worker, written from docs/worker-protocol.md, whose benchmarks do what script.json says.

A benchmark is a number of nanoseconds a call, or an object with some of these keys:
ns (a list: each process takes the next); does (skip, raise, hang, crash, babble, fail-late);
trace (a file that gets a line for each request); threads; metrics;
card (a file that stands for a card's memory: one process can hold it, until that process ends).
"""

import fcntl
import json
import os
import socket
import time

with open("script.json") as file:
    SCRIPT = {name: entry if isinstance(entry, dict) else {"ns": entry} for name, entry in json.load(file).items()}
with open("starts", "a") as file:
    STARTS = file.tell()
    file.write(".")
connection = socket.socket(socket.AF_UNIX)
connection.connect(os.environ["PHOTOFINISH_WORKER_SOCKET"])


def send(kind, **fields):
    connection.sendall(json.dumps({"type": kind, "field_of_the_future": 1, **fields}).encode() + b"\n")


def trace(entry, request):
    if "trace" not in entry:
        return
    with open(entry["trace"], "a+") as file:
        file.seek(0)
        others = {json.loads(line)["pid"] for line in file} - {os.getpid()}
        states = []
        for pid in others:
            # A stop signal takes a moment to arrive.
            for _ in range(500):
                state = state_of(pid)
                if state not in "RSD":
                    break
                time.sleep(0.01)
            states.append(state)
        facts = {"pid": os.getpid(), "cwd": os.getcwd(), "cores": sorted(os.sched_getaffinity(0)), "others": states}
        print(json.dumps({**request, **facts}), file=file)


def holds_card(entry):
    try:
        if "card" in entry:
            fcntl.lockf(os.open(entry["card"], os.O_WRONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


def state_of(pid):
    try:
        with open(f"/proc/{pid}/stat") as file:
            return file.read().rsplit(")", 1)[1].split()[0]
    except OSError:
        return "gone"


send("hello", version=1)
send("catalog", benchmarks=[{"name": name} for name in SCRIPT], packages=json.loads(os.environ.get("PACKAGES", "{}")))
for line in connection.makefile():
    request = json.loads(line)
    if request["type"] == "exit":
        break
    if request["type"] == "start":
        entry = SCRIPT[request["name"]]
        does = entry.get("does")
        nanoseconds = entry.get("ns", 1e6)
        if isinstance(nanoseconds, list):
            nanoseconds = nanoseconds[STARTS % len(nanoseconds)]
    trace(entry, request)
    if request["type"] == "start" and not holds_card(entry):
        send("failed", reason="CUDA out of memory")
    elif request["type"] == "start":
        send("skipped", reason="no card") if does == "skip" else send("ready")
    elif request["type"] == "finish":
        send("failed", reason="wrong sum") if does == "fail-late" else send(
            "finished", metrics=entry.get("metrics", [])
        )
    elif does == "raise":
        send("failed", reason="it raised", details="a traceback")
    elif does == "hang":
        time.sleep(3600)
    elif does == "crash":
        print("last words", flush=True)
        os.kill(os.getpid(), 11)
    elif does == "babble":
        connection.sendall(b"not json\n")
    else:
        wall = round(nanoseconds * request["batch"])
        send("sample", wall_ns=wall, cpu_ns=wall * entry.get("threads", 1), thread_cpu_ns=wall)

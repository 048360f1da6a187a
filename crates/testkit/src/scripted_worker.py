"""A worker, written from docs/reference/worker-protocol.md, whose benchmarks do what script.json says.

A benchmark is a number of nanoseconds a call, or an object with some of these keys:
ns (a list: each process takes the next); does (skip, raise, hang, crash, babble, fail-late, run-out-of-memory);
spread (each process is slower or faster by up to this share); every_tenth (the ns of each tenth sample);
cpu, wait, sleeps and main_share (what the kernel would say of a call); after_five_waits_for (a file);
trace (a file that gets a line for each request); watches_others (each line also has the other processes' states);
threads; metrics; set_up (the seconds that it sleeps when it starts);
hangs_after (a number of processes); tally (a file that gets a byte for each start); reason (why it raises);
card (a file that stands for a card's memory: one process can hold it, until that process ends).
"""

import fcntl
import json
import os
import random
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
        others = {json.loads(line)["pid"] for line in file} - {os.getpid()} if "watches_others" in entry else ()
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


def sample(entry, nanoseconds, batch):
    wall = round(nanoseconds * batch)
    if "cpu" not in entry:
        return {"wall_ns": wall, "cpu_ns": wall * entry.get("threads", 1), "thread_cpu_ns": wall}
    cpu, wait = round(entry["cpu"] * batch), round(entry.get("wait", 0) * batch)
    scheduling = {"run_ns": cpu, "wait_ns": wait, "sleeps": int(entry.get("sleeps", 0))}
    main = round(cpu * entry.get("main_share", 1))
    return {"wall_ns": wall, "cpu_ns": cpu, "thread_cpu_ns": main, "scheduling": scheduling}


overlap = ["overlap"] if any("cpu" in entry for entry in SCRIPT.values()) else []
send("hello", version=1, capabilities=["profile", *overlap])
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
        draw = random.Random(f"{os.path.basename(os.getcwd())}{STARTS}").uniform(-1, 1)
        nanoseconds *= 1 + entry.get("spread", 0) * draw
        samples = 0
        time.sleep(entry.get("set_up", 0))
        if entry.get("hangs_after", float("inf")) <= STARTS:
            does = "hang"
        if "tally" in entry:
            with open(entry["tally"], "a") as file:
                file.write(".")
        while STARTS >= 5 and not os.path.exists(entry.get("after_five_waits_for", ".")):
            time.sleep(0.05)
    trace(entry, request)
    if request["type"] == "start" and (does == "run-out-of-memory" or not holds_card(entry)):
        send("failed", reason="CUDA out of memory")
    elif request["type"] == "start":
        send("skipped", reason="no card") if does == "skip" else send("ready")
    elif request["type"] == "finish":
        send("failed", reason="wrong sum") if does == "fail-late" else send(
            "finished", metrics=entry.get("metrics", [])
        )
    elif does == "raise":
        send("failed", reason=entry.get("reason", "it raised"), details=entry.get("reason", "a traceback"))
    elif does == "hang":
        time.sleep(3600)
    elif does == "crash":
        print("last words", flush=True)
        os.kill(os.getpid(), 11)
    elif does == "babble":
        connection.sendall(b"not json\n")
    else:
        samples += 1
        this_one = entry.get("every_tenth", nanoseconds) if samples % 10 == 0 else nanoseconds
        profile = {"interval_ns": 1, "frames": [{"name": "work"}], "stacks": [{"frames": [0], "ns": 5000}]}
        send("sample", **sample(entry, this_one, request["batch"]), profile=profile if "profile" in request else None)

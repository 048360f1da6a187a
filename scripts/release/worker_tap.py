"""Stands between the engine and a real worker, and writes down each request with its reply.

Usage: worker_tap.py TRANSCRIPT PROGRAM ARGUMENT...
"""

import json
import os
import socket
import subprocess
import sys

SOCKET_VARIABLE = "PHOTOFINISH_WORKER_SOCKET"


def main() -> None:
    own_address = os.path.join(os.environ["TMPDIR"], f"tap-{os.getpid()}")
    with socket.socket(socket.AF_UNIX) as listener, socket.socket(socket.AF_UNIX) as connection:
        listener.bind(own_address)
        listener.listen()
        subprocess.Popen(sys.argv[2:], env={**os.environ, SOCKET_VARIABLE: own_address})
        worker = listener.accept()[0].makefile("rw", buffering=1)
        connection.connect(os.environ[SOCKET_VARIABLE])
        engine = connection.makefile("rw", buffering=1)

        def relay_reply(request: str) -> None:
            reply = worker.readline()
            with open(f"{sys.argv[1]}-{os.getpid()}", "a") as transcript:
                print(json.dumps({"request": json.loads(request), "reply": json.loads(reply)}), file=transcript)
            print(reply, end="", file=engine, flush=True)

        # The hello and the catalog come unasked.
        relay_reply("null")
        relay_reply("null")
        while request := engine.readline():
            print(request, end="", file=worker, flush=True)
            if json.loads(request)["type"] == "exit":
                return
            relay_reply(request)


if __name__ == "__main__":
    main()

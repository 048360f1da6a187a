"""A proxy that keeps what a real runner sends, and what it is answered."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from .service import Service


@contextmanager
def tapped(service: Service, exchanges: list[dict[str, Any]]) -> Iterator[str]:
    """Gives the address for the runner."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["content-length"]))
            status, answer = service.send("POST", self.path, body, dict(self.headers))
            own_headers = {name: value for name, value in self.headers.items() if name.startswith("x-")}
            request = {"path": self.path, "headers": own_headers, "body": json.loads(body)}
            exchanges.append({**request, "status": status, "answer": json.loads(answer or "null")})
            self.send_response(status)
            self.send_header("content-length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}"
        finally:
            proxy.shutdown()

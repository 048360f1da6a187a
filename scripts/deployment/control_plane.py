"""A Kubernetes control plane on loopback. It has no node, so pods are admitted and never started."""

from __future__ import annotations

import json
import os
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

Object = dict[str, Any]

PATIENCE_SECONDS = 180
# As in a hardened cluster, a namespace with no label of its own gets the strictest level.
ADMISSION = {
    "apiVersion": "apiserver.config.k8s.io/v1",
    "kind": "AdmissionConfiguration",
    "plugins": [
        {
            "name": "PodSecurity",
            "configuration": {
                "apiVersion": "pod-security.admission.config.k8s.io/v1",
                "kind": "PodSecurityConfiguration",
                "defaults": {"enforce": "restricted"},
            },
        }
    ],
}


class Failure(Exception):
    """A check failed, or could not be made."""


class ControlPlane:
    def __init__(self, directory: Path, stack: ExitStack) -> None:
        self.directory = directory
        self.stack = stack
        self.daemons: dict[str, subprocess.Popen[bytes]] = {}
        # No command may reach the cluster that the caller's own kubectl points to.
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(directory),
            "KUBECONFIG": str(directory / "kubeconfig"),
        }

    def run(self, *command: str | Path, stdin: str = "") -> str:
        done = subprocess.run(command, input=stdin, env=self.environment, capture_output=True, text=True)
        if done.returncode != 0:
            raise Failure(done.stderr.strip())
        return done.stdout

    def kubectl(self, *arguments: str | Path, stdin: str = "") -> str:
        return self.run("kubectl", *arguments, stdin=stdin)

    def create(self, manifest: Object, *flags: str) -> None:
        strictly = ("--validate=strict", "--warnings-as-errors")
        self.kubectl("create", *strictly, *flags, "--filename=-", stdin=json.dumps(manifest))

    def objects(self, namespace: str, kind: str, labels: dict[str, str] | None = None) -> list[Object]:
        selector = ",".join(f"{key}={value}" for key, value in (labels or {}).items())
        listing = self.kubectl("get", kind, f"--namespace={namespace}", f"--selector={selector}", "--output=json")
        return list(json.loads(listing)["items"])

    def wait_for(self, attempt: Callable[[], object]) -> None:
        """Repeats `attempt` until it raises no `Failure`."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            for name, daemon in self.daemons.items():
                if daemon.poll() is not None:
                    raise Failure(f"{name} has stopped:\n" + (self.directory / f"{name}.log").read_text()[-2000:])
            try:
                attempt()
                return
            except Failure:
                if time.monotonic() > deadline:
                    raise
            time.sleep(1)

    def start(self, program: str, *flags: str) -> None:
        with (self.directory / f"{program}.log").open("wb") as log:
            daemon = subprocess.Popen([program, *flags], env=self.environment, stdout=log, stderr=log)
        self.daemons[program] = self.stack.enter_context(daemon)
        # Its data is thrown away, so it need not stop in good order.
        self.stack.callback(daemon.kill)

    def write(self, name: str, text: str) -> Path:
        path = self.directory / name
        path.write_text(text)
        return path


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextmanager
def control_plane() -> Iterator[ControlPlane]:
    with tempfile.TemporaryDirectory() as directory, ExitStack() as stack:
        plane = ControlPlane(Path(directory), stack)
        store, peers, api = (f"127.0.0.1:{port}" for port in free_ports(3))
        token = secrets.token_hex()
        key = plane.write("accounts.key", plane.run("openssl", "genrsa", "2048"))
        tokens = plane.write("tokens.csv", f"{token},admin,admin,system:masters\n")
        admission = plane.write("admission.json", json.dumps(ADMISSION))
        cluster = {"server": f"https://{api}", "certificate-authority": f"{directory}/apiserver.crt"}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "check", "cluster": cluster}],
            "users": [{"name": "check", "user": {"token": token}}],
            "contexts": [{"name": "check", "context": {"cluster": "check", "user": "check"}}],
            "current-context": "check",
        }
        kubeconfig = plane.write("kubeconfig", json.dumps(config))

        plane.start(
            "etcd",
            f"--data-dir={directory}/etcd",
            f"--listen-client-urls=http://{store}",
            f"--advertise-client-urls=http://{store}",
            f"--listen-peer-urls=http://{peers}",
        )
        plane.start(
            "kube-apiserver",
            f"--etcd-servers=http://{store}",
            "--bind-address=127.0.0.1",
            f"--secure-port={api.partition(':')[2]}",
            # It may advertise a loopback address only if it publishes no endpoint.
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--cert-dir={directory}",
            f"--token-auth-file={tokens}",
            "--authorization-mode=RBAC",
            f"--admission-control-config-file={admission}",
            f"--service-account-issuer=https://{api}",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
        )
        plane.wait_for(lambda: plane.kubectl("get", "--raw=/readyz"))
        plane.start(
            "kube-controller-manager",
            f"--kubeconfig={kubeconfig}",
            "--controllers=deployment,replicaset,job,serviceaccount",
            "--leader-elect=false",
            "--secure-port=0",
        )
        yield plane

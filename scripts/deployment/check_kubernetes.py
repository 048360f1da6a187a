"""Follows the manual's Kubernetes commands against a real API server that has KEDA's definitions."""

from __future__ import annotations

import argparse
import json
import re
import shutil
import sys
import tempfile
import urllib.request
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from control_plane import ControlPlane, Failure, Object, control_plane

MANUAL = Path("docs/guides/service/deployment.md")
MANIFESTS = Path("deploy/kubernetes")
NAMESPACE = "photofinish"
# The oldest release that the manual allows, and the newest that has been tried.
KEDA_VERSIONS = ("2.16.0", "2.20.2")
KEDA_RELEASES = "https://github.com/kedacore/keda/releases/download"
MISSPELLINGS = (
    ("runner-cpu.yaml", "pollingInterval", "pollInterval"),
    ("runner-gpu.yaml", "tolerations", "toleration"),
    ("runner-token.yaml", "secretTargetRef", "secretsTargetRef"),
    ("server.yaml", "readinessProbe", "readyProbe"),
)


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


def require_refusal(attempt: Callable[[], object], reason: str) -> None:
    try:
        attempt()
    except Failure as refusal:
        require(re.search(reason, str(refusal)), f"Expected a refusal that says {reason}, and got: {refusal}")
    else:
        raise Failure(f"Expected a refusal that says {reason}, but it was accepted")


def download(version: str, cache: Path) -> Path:
    path = cache / f"keda-{version}-crds.yaml"
    if not path.exists():
        url = f"{KEDA_RELEASES}/v{version}/{path.name}"
        try:
            with urllib.request.urlopen(url, timeout=60) as response:
                definitions = response.read()
        except OSError as error:
            raise Failure(f"Cannot download {url}: {error}. Name a local copy with --keda.") from error
        cache.mkdir(parents=True, exist_ok=True)
        path.write_bytes(definitions)
    return path


def install_definitions(plane: ControlPlane, source: Path) -> None:
    # A checkout's config/crd/bases is not enough: without KEDA's patches, a pod's labels are unknown fields.
    where = ("--kustomize", source / "config/crd") if source.is_dir() else ("--filename", source)
    plane.kubectl("create", *where)
    for kind in ("scaledjobs", "triggerauthentications"):
        plane.wait_for(partial(plane.objects, NAMESPACE, kind))


def follow_manual(plane: ControlPlane) -> None:
    commands = re.search(r"^## Kubernetes$.*?^```sh\n(.*?)^```$", MANUAL.read_text(), re.DOTALL | re.MULTILINE)
    if commands is None:
        raise Failure(f"{MANUAL} has no commands under the heading Kubernetes")
    plane.run("bash", "-euc", commands[1])


def dry_run(plane: ControlPlane, manifests: Path) -> list[Object]:
    flags = ("--dry-run=server", "--validate=strict", "--warnings-as-errors", "--output=json")
    return list(json.loads(plane.kubectl("apply", *flags, "--kustomize", manifests))["items"])


def dry_run_edited(plane: ControlPlane, file: str, old: str, new: str) -> list[Object]:
    with tempfile.TemporaryDirectory() as directory:
        copy = Path(shutil.copytree(MANIFESTS, Path(directory, "manifests")))
        text = (copy / file).read_text()
        require(old in text, f"{file} no longer holds the text to edit")
        (copy / file).write_text(text.replace(old, new))
        return dry_run(plane, copy)


def job_of(scaled: Object) -> Object:
    """The Job that KEDA makes. Its definitions know a pod's fields, but not which values Kubernetes allows."""
    metadata = {"name": scaled["metadata"]["name"], "namespace": NAMESPACE}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": scaled["spec"]["jobTargetRef"]}


def require_pods(plane: ControlPlane, count: int) -> None:
    refusals = {event["message"] for event in plane.objects(NAMESPACE, "events") if event["type"] == "Warning"}
    require(len(plane.objects(NAMESPACE, "pods")) == count, "\n".join([f"Expected {count} pods.", *refusals]))


def check_pod_security(plane: ControlPlane, server: Object, runner: Object) -> None:
    """Without the namespace's label, the server is still admitted and a runner is not."""

    def admit(pod: Object) -> None:
        metadata = {"name": "trial", "namespace": "default"}
        plane.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod["spec"]}, "--dry-run=server")

    admit(server)
    require_refusal(partial(admit, runner), "violates PodSecurity")


def check_references(plane: ControlPlane, pods: list[Object]) -> None:
    """The API server accepts the name of a secret or an image that does not exist."""
    containers = [container for pod in pods for container in pod["spec"]["containers"]]
    for container in containers:
        require("/" in container["image"], f"kustomization.yaml does not rename the image {container['image']}")
    wanted = [one["valueFrom"]["secretKeyRef"] for each in containers for one in each["env"] if "valueFrom" in one]
    for authentication in plane.objects(NAMESPACE, "triggerauthentications"):
        wanted += authentication["spec"]["secretTargetRef"]
    secrets = {secret["metadata"]["name"]: secret["data"] for secret in plane.objects(NAMESPACE, "secrets")}
    for reference in wanted:
        name, key = reference["name"], reference["key"]
        require(secrets.get(name, {}).get(key), f"The manual's commands put no {key} in the secret {name}")
    require(
        secrets["photofinish-runner"]["token"] == secrets["photofinish"].get("PHOTOFINISH_RUNNER_TOKEN"),
        "The manual's commands give the runners a token that the server does not know",
    )


def check_trigger(plane: ControlPlane, scaled: Object) -> None:
    """A trigger's settings are free text to the API server. They must count the jobs that these pods take."""
    name = scaled["metadata"]["name"]
    (trigger,) = scaled["spec"]["triggers"]
    (runner,) = scaled["spec"]["jobTargetRef"]["template"]["spec"]["containers"]
    (service,) = plane.objects(NAMESPACE, "services")
    plane.kubectl("get", f"--namespace={NAMESPACE}", "triggerauthentication", trigger["authenticationRef"]["name"])
    server = f"http://{service['metadata']['name']}.{NAMESPACE}.svc:{service['spec']['ports'][0]['port']}"
    url = trigger["metadata"]["url"]
    require(url.partition("?")[0] == f"{server}/api/v1/queue", f"{name} does not read the queue of {server}")
    require({"name": "PHOTOFINISH_URL", "value": server} in runner["env"], f"{name}'s pods do not call {server}")
    query, arguments = parse_qs(urlsplit(url).query), runner["args"]
    for parameter, flag in (("labels", "--label"), ("only_for", "--only-for")):
        counted = {label for labels in query.get(parameter, []) for label in labels.split(",")}
        taken = {value for before, value in zip(arguments, arguments[1:]) if before == flag}
        if parameter == "labels" and "nvidia.com/gpu" in runner["resources"]["limits"]:
            # A runner labels itself with its card's model, so that needs no flag.
            taken |= counted
        require(counted == taken, f"{name}'s queue has {parameter} {sorted(counted)}, and its pods {sorted(taken)}")


def check_pods(plane: ControlPlane) -> None:
    scaled_jobs = plane.objects(NAMESPACE, "scaledjobs")
    (deployment,) = plane.objects(NAMESPACE, "deployments")
    (service,) = plane.objects(NAMESPACE, "services")
    (policy,) = plane.objects(NAMESPACE, "networkpolicies")
    for scaled in scaled_jobs:
        check_trigger(plane, scaled)
        plane.create(job_of(scaled))
    plane.wait_for(partial(require_pods, plane, deployment["spec"]["replicas"] + len(scaled_jobs)))

    servers = plane.objects(NAMESPACE, "pods", service["spec"]["selector"])
    runners = plane.objects(NAMESPACE, "pods", policy["spec"]["podSelector"]["matchLabels"])
    owners = [{pod["metadata"]["ownerReferences"][0]["kind"] for pod in pods} for pods in (servers, runners)]
    require(owners[0] == {"ReplicaSet"}, "The Service does not select just the servers")
    require(owners[1] == {"Job"} and len(runners) == len(scaled_jobs), "The network policy misses a runner")
    check_references(plane, servers + runners)
    check_pod_security(plane, servers[0], runners[0])


def check_apparmor(plane: ControlPlane, profile: str) -> None:
    """A node that lacks a named profile refuses the pod, so the name must appear only on request."""
    plain = dry_run(plane, MANIFESTS)
    named = dry_run_edited(plane, "kustomization.yaml", "# components:", "components:")
    for objects, wanted in (
        (plain, {"type": "Unconfined"}),
        (named, {"type": "Localhost", "localhostProfile": profile}),
    ):
        for job in (job_of(one) for one in objects if one["kind"] == "ScaledJob"):
            found = job["spec"]["template"]["spec"]["containers"][0]["securityContext"]["appArmorProfile"]
            require(found == wanted, f"{job['metadata']['name']} has the AppArmor profile {found}, not {wanted}")
            job["metadata"]["name"] += "-apparmor"
            plane.create(job, "--dry-run=server")


def check(definitions: Path, profile: str) -> None:
    require(definitions.exists(), f"{definitions} does not exist")
    with control_plane() as plane:
        install_definitions(plane, definitions)
        follow_manual(plane)
        dry_run(plane, MANIFESTS)
        for file, right, wrong in MISSPELLINGS:
            misspelt = partial(dry_run_edited, plane, file, f"{right}:", f"{wrong}:")
            require_refusal(misspelt, rf"unknown field \S*\.{wrong}\b")
        check_pods(plane)
        check_apparmor(plane, profile)
        version = json.loads(plane.kubectl("get", "--raw=/version"))["gitVersion"]
        print(f"Kubernetes {version} with {definitions.name} admits the manifests and pods, and refuses misspellings")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keda", type=Path, action="append", help="KEDA's keda-VERSION-crds.yaml, or its checkout")
    parser.add_argument("--cache", type=Path, required=True, help="where downloaded definitions are kept")
    parser.add_argument("--profile", required=True, help="the name of the containers' AppArmor profile")
    arguments = parser.parse_args()
    try:
        for definitions in arguments.keda or [download(version, arguments.cache) for version in KEDA_VERSIONS]:
            check(definitions, arguments.profile)
    except Failure as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main()

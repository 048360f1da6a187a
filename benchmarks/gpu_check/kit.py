"""What the kit holds, and what the machine must add."""

from __future__ import annotations

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "bin"
# pytest and what it needs.
SITE = ROOT / "site"
SUITE = ROOT / "gpu_check/suite"


class UnfitMachineError(Exception):
    """The check cannot run here."""


@dataclass(frozen=True)
class Gpu:
    uuid: str
    model: str
    driver: str
    has_mig: bool
    # How many cards the machine has.
    cards: int


def find_gpu() -> Gpu:
    """The first card, or the first that CUDA_VISIBLE_DEVICES names."""
    query = ["nvidia-smi", "--query-gpu=index,uuid,name,driver_version,mig.mode.current", "--format=csv,noheader"]
    try:
        listing = subprocess.run(query, capture_output=True, text=True, check=True, timeout=30).stdout
    except (OSError, subprocess.SubprocessError) as error:
        raise UnfitMachineError(f"this machine has no GPU: nvidia-smi cannot list one ({error})") from None
    cards = [fields for line in listing.splitlines() if len(fields := line.split(", ")) == 5]
    wanted = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0].strip()
    for index, uuid, model, driver, mig in cards:
        if wanted.startswith("MIG-") and mig == "Enabled":
            return Gpu(wanted, model, driver, True, len(cards))
        if wanted == index or (wanted.startswith("GPU-") and uuid.startswith(wanted)):
            return Gpu(uuid, model, driver, mig == "Enabled", len(cards))
    raise UnfitMachineError(f"this machine has no GPU: nvidia-smi lists {len(cards)}, and none is visible")


def enter(gpu: Gpu) -> None:
    """Points every program that the check starts at the kit, and at one card."""
    if not shutil.which("git"):
        raise UnfitMachineError("git is not installed, and `photofinish compare` needs it")
    # It comes last, so that the machine's own bubblewrap is preferred: AppArmor may allow only that one.
    os.environ["PATH"] += os.pathsep + str(PROGRAMS)
    os.environ["CUDA_VISIBLE_DEVICES"] = gpu.uuid
    os.environ.setdefault("NVCOMP_LIBRARY", str(ROOT / "lib"))

"""The results of `setup_cache`. Each is made once for a side, in a directory where its users then run."""

from __future__ import annotations

import hashlib
import inspect
import pickle
from pathlib import Path
from typing import Any

from .ending import Ending, skip_for

# asv's own name for it.
PICKLE = "cache.pickle"


def directory(scratch: Path, benchmark: Any) -> Path:
    """Head's files may lie over base's for a while, so the function's source counts as well as its place."""
    source = benchmark.setup_cache_key + inspect.getsource(benchmark._setup_cache)
    return scratch / f"setup-cache-{hashlib.sha256(ascii(source).encode()).hexdigest()[:16]}"


def make(benchmark: Any) -> Ending:
    try:
        content = pickle.dumps(benchmark.do_setup_cache())
    except NotImplementedError as error:
        raise skip_for(error) from error
    # The file marks the directory as complete, so it must appear whole.
    draft = Path(f"{PICKLE}.part")
    draft.write_bytes(content)
    draft.replace(PICKLE)
    return {"type": "finished"}


def load(benchmark: Any) -> object:
    return pickle.loads(Path(PICKLE).read_bytes()) if benchmark.setup_cache_key else None


def digest(place: Path) -> str:
    """Equal digests show that a case gets the same input on both sides, whichever code has made it."""
    content = hashlib.sha256()
    for path in sorted(path for path in place.rglob("*") if path.is_file()):
        content.update(ascii((str(path.relative_to(place)), path.stat().st_size)).encode())
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                content.update(block)
    return content.hexdigest()

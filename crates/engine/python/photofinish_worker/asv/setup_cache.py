"""The results of `setup_cache`. Each is made once for a side, in a directory where its users then run."""

from __future__ import annotations

import hashlib
import json
import os
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

from .ending import Ending, skip_for

# asv's own name for it.
PICKLE = "cache.pickle"


class Cache:
    """It holds as long as the suite's directory has the files that were there once it was made.

    Head's files may have lain over base's then. And in some suites, each `setup_cache` removes the others' files there.
    """

    def __init__(self, scratch: Path, root: Path, benchmark: Any) -> None:
        key = hashlib.sha256(ascii(benchmark.setup_cache_key).encode()).hexdigest()[:16]
        self.directory = scratch / f"setup-cache-{key}"
        self._record = self.directory.with_suffix(".json")
        self._root = root

    def holds(self) -> bool:
        return self._record.exists() and json.loads(self._record.read_bytes()).items() <= self._files().items()

    def forget(self) -> None:
        self._record.unlink(missing_ok=True)

    def note_made(self) -> None:
        draft = self._record.with_suffix(".part")
        draft.write_text(json.dumps(self._files()))
        draft.replace(self._record)

    def _files(self) -> dict[str, list[int]]:
        found = {}
        for directory, folders, names in os.walk(self._root):
            folders[:] = [name for name in folders if name != "__pycache__" and not name.startswith(".")]
            for path in (os.path.join(directory, name) for name in names):
                with suppress(OSError):
                    file = os.stat(path)
                    found[path] = [file.st_size, file.st_mtime_ns]
        return found


def make(benchmark: Any) -> Ending:
    try:
        Path(PICKLE).write_bytes(pickle.dumps(benchmark.do_setup_cache()))
    except NotImplementedError as error:
        raise skip_for(error) from error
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

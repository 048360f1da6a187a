"""What is installed beside the project, and where local code came from."""

from __future__ import annotations

import json
import platform
import re
import sys
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit


def survey(checkout: Path) -> tuple[dict[str, str], list[str]]:
    """Third-party versions, and the paths outside `checkout` that imported code was installed from."""
    versions = {"python": platform.python_version()}
    origins = []
    for distribution in metadata.distributions():
        origin = _origin(distribution)
        if _is_in_source_tree(distribution, checkout) or (origin and _is_within(origin, checkout)):
            continue
        if origin and _is_imported(distribution, origin):
            origins.append(str(origin))
        fields = distribution.metadata
        if "Name" in fields and "Version" in fields:
            # The first on the path is the one that is imported.
            versions.setdefault(re.sub(r"[-_.]+", "-", fields["Name"]).lower(), fields["Version"])
    return versions, origins


def _origin(distribution: metadata.Distribution) -> Path | None:
    try:
        url = urlsplit(json.loads(distribution.read_text("direct_url.json") or "{}").get("url", ""))
    except ValueError:
        return None
    return Path(unquote(url.path)).resolve() if url.scheme == "file" else None


def _is_in_source_tree(distribution: metadata.Distribution, checkout: Path) -> bool:
    location = Path(str(distribution.locate_file(""))).resolve()
    return _is_within(location, checkout) and location.name not in ("site-packages", "dist-packages")


def _is_imported(distribution: metadata.Distribution, origin: Path) -> bool:
    installed = {str(distribution.locate_file(file)) for file in distribution.files or ()}
    for module in list(sys.modules.values()):
        # Not getattr, which would make a lazy module load itself.
        file = getattr(module, "__dict__", {}).get("__file__")
        # An editable install's import hook is loaded whether or not the package is.
        if not isinstance(file, str) or Path(file).name.startswith(("__editable__", "_editable")):
            continue
        is_editable_source = _is_within(Path(file), origin) and not _is_within(Path(file), Path(sys.prefix))
        if file in installed or is_editable_source:
            return True
    return False


def _is_within(path: Path, directory: Path) -> bool:
    return path == directory or directory in path.parents

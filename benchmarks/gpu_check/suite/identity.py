"""Prints who this process is and which card it gets, as JSON."""

import json
import os
from pathlib import Path

from .driver import Card

if __name__ == "__main__":
    card = Card()
    files = sorted(path.name for path in Path("/dev").glob("nvidia*"))
    variable = os.environ.get("CUDA_VISIBLE_DEVICES")
    facts = {"user": os.getuid(), "files": files, "cards": card.visible_cards(), "uuid": card.uuid()}
    print(json.dumps({**facts, "variable": variable}))

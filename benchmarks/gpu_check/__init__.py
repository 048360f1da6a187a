"""The GPU check. `scripts/gpu-check` packs it into a kit, and runs that."""

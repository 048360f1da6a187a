# Sourced by the scripts that try the service. `trial NAME ARG...` builds it, and runs that trial.
# shellcheck shell=bash

trial() {
  local root target
  root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
  target=${CARGO_TARGET_DIR:-$root/target}
  source "$root/scripts/support/prerequisites.sh"
  want_build_tools
  want_postgres
  want bubblewrap command -v bwrap
  want python3 test -x /usr/bin/python3
  install_missing >&2
  cargo build --release --locked --manifest-path "$root/Cargo.toml" --target-dir "$target" --workspace
  exec "$target/release/photofinish-trials" --photofinish "$target/release/photofinish" "$@"
}

# Sourced by the other scripts: finds what is missing, says so, and installs it with apt.
# shellcheck shell=bash

missing=()

# want "PACKAGE..." COMMAND...: the packages are needed unless the command succeeds.
want() {
  local packages
  read -ra packages <<<"$1"
  shift
  "$@" >/dev/null 2>&1 || missing+=("${packages[@]}")
}

want_build_tools() {
  command -v cargo >/dev/null || PATH="${CARGO_HOME:-$HOME/.cargo}/bin:$PATH"
  if ! command -v cargo >/dev/null; then
    echo "Rust is not installed. Get it from https://rustup.rs, then run this again." >&2
    exit 2
  fi
  want build-essential sh -c 'command -v cc && command -v c++ && command -v make'
  want git command -v git
  want ca-certificates test -s /etc/ssl/certs/ca-certificates.crt
}

want_postgres() {
  want postgresql sh -c 'ls /usr/lib/postgresql/*/bin/initdb || command -v initdb'
}

install_missing() {
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing the missing system packages: ${missing[*]}"
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  if ! command -v apt-get >/dev/null || ! command -v "${as_root[@]:-true}" >/dev/null; then
    echo "They cannot be installed from here. As root, run: apt-get install ${missing[*]}" >&2
    exit 2
  fi
  # One unreachable source should not stop an install that does not need it.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Sourced by the other scripts. Installs what the machine lacks, and keeps Python environments in
# a cache outside the checkout.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${HEDGEROW_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/hedgerow}

# install_debian PACKAGE...
install_debian() {
  local lacking=() package as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      lacking+=("$package")
  done
  ((${#lacking[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${lacking[@]}"
}

# activate NAME [PIP-ARGUMENT...]: enters the environment NAME, with the build tools in it.
activate() {
  local venv=$cache/$1 requirements
  shift
  mapfile -t packages <"$root/scripts/debian-packages.txt"
  install_debian "${packages[@]}"
  [[ -x $venv/bin/pip ]] || /usr/bin/python3 -m venv "$venv"
  source "$venv/bin/activate"
  mapfile -t requirements < <(python -c 'import sys, tomllib
print(*tomllib.load(sys.stdin.buffer)["build-system"]["requires"], sep="\n")' <"$root/pyproject.toml")
  pip install --quiet 'pip>=25.1'
  (cd "$root" && pip install --quiet "${requirements[@]}" "$@")
}

# install_hedgerow BUILD-FOLDER [PIP-ARGUMENT...]: builds incrementally, and installs the result.
install_hedgerow() {
  local folder=$1
  shift
  echo "Building hedgerow (a few minutes the first time)" >&2
  pip install --quiet --no-build-isolation --config-settings "build-dir=$folder" "$@" "$root"
}

#!/bin/sh
# Installs the missing Debian or Ubuntu packages of the named groups in packages.txt.
set -eu

# Elsewhere, and in a conda environment that has the libraries, CMake says what it cannot find.
if ! command -v dpkg-query >/dev/null || [ -e "${CONDA_PREFIX:-/nonexistent}/include/hwy" ]; then
  exit 0
fi

missing=""
for group in "$@"; do
  for package in $(sed -n "s/^$group //p" "$(dirname "$0")/packages.txt"); do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
  done
done
[ -n "$missing" ] || exit 0

as_root=""
if [ "$(id -u)" != 0 ]; then
  as_root=sudo
  if ! command -v sudo >/dev/null || ! { sudo -n true 2>/dev/null || { [ -t 0 ] && sudo -v; }; }; then
    cat >&2 <<END
Some packages are missing, and installing them needs root. Either ask for

    apt-get install$missing

or take them from conda-forge, which needs no root:

    conda env create -f environment.yml && conda activate sfpusim
END
    exit 1
  fi
fi

echo "Installing$missing"
$as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing

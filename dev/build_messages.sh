#!/usr/bin/env bash
# Usage: build_messages.sh VENV [PACKAGE...]
# Build these packages of dev/messages, or all, into a venv that has the ROS wheels.
# One is built again when its files, or those of a package that it uses, have changed.
set -euo pipefail
venv=$(realpath "$1")
shift
cd "$(dirname "$0")/messages"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export AMENT_PREFIX_PATH=$venv${AMENT_PREFIX_PATH:+:$AMENT_PREFIX_PATH} PATH=$venv/bin:$PATH
# A build starts Python dozens of times. It needs no ROS libraries, so it need not restart for them.
export _ROS_WHEELS_BOOTSTRAP_COMPLETE=1
unset PYTHONDONTWRITEBYTECODE
mkdir -p "$venv/.built"

build() {
  local name=$1 word used=() checksum
  for word in $(grep -oE '\w+' "$name/CMakeLists.txt"); do
    if [ "$word" != "$name" ] && [ -d "$word" ]; then
      build "$word"
      used+=("$venv/.built/$word")
    fi
  done
  checksum=$(find "$name" messages.cmake "${used[@]}" -type f -exec sha256sum {} + | sort | sha256sum)
  if [ "$checksum" = "$(cat "$venv/.built/$name" 2>/dev/null)" ]; then return; fi
  echo "Building $name"
  {
    cmake -S "$name" -B "$scratch/$name" -DPython3_EXECUTABLE="$venv/bin/python" \
      -DCMAKE_PREFIX_PATH="$venv" -DCMAKE_INSTALL_PREFIX="$venv" &&
      cmake --build "$scratch/$name" --parallel "$(nproc)" --target install
  } >"$scratch/log" 2>&1 || { tail -n 40 "$scratch/log"; echo "$name did not build" >&2; exit 2; }
  echo "$checksum" >"$venv/.built/$name"
}

if [ $# = 0 ]; then set -- */; fi
for package in "$@"; do build "${package%/}"; done

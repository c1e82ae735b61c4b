#!/usr/bin/env bash
# Build packages of dev/messages into .venv, unless they can be imported already.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=$PWD/.venv
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
export AMENT_PREFIX_PATH=$venv${AMENT_PREFIX_PATH:+:$AMENT_PREFIX_PATH} PATH=$venv/bin:$PATH

for name in "$@"; do
  if python -c "import $name.msg" 2>/dev/null; then continue; fi
  echo "Building $name"
  {
    cmake -S "dev/messages/$name" -B "$build/$name" -DPython3_EXECUTABLE="$venv/bin/python" \
      -DCMAKE_PREFIX_PATH="$venv" -DCMAKE_INSTALL_PREFIX="$venv" &&
      cmake --build "$build/$name" --parallel "$(nproc)" --target install
  } >"$build/log" 2>&1 || { tail -n 40 "$build/log"; echo "$name did not build" >&2; exit 2; }
done

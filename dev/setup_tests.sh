#!/usr/bin/env bash
# Add to .venv what only tests and checks need.
set -euo pipefail
cd "$(dirname "$0")/.."
numpy=$(.venv/bin/python -c 'import numpy; print(numpy.__version__)')
if [ -n "${ROS_DISTRO:-}" ]; then  # uv does not see the system's packages
  .venv/bin/python -m pip install --quiet -r dev/tests.txt "numpy==$numpy"
  exit
fi
source dev/uv.sh
uv pip install --python .venv --compile-bytecode -r dev/tests.txt "numpy==$numpy"
bash dev/build_messages.sh .venv

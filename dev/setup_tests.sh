#!/usr/bin/env bash
# Add to .venv what only tests and checks need.
set -euo pipefail
cd "$(dirname "$0")/.."
numpy=$(.venv/bin/python -c 'import numpy; print(numpy.__version__)')
.venv/bin/python -m pip install --quiet -r dev/tests.txt "numpy==$numpy"
if [ -z "${ROS_DISTRO:-}" ]; then
  bash dev/build_messages.sh foxglove_msgs autoware_perception_msgs tier4_perception_msgs nav2_msgs
fi

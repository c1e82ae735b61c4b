#!/usr/bin/env bash
# Build .venv: this package, an ONNX Runtime and, if none is sourced, a ROS 2.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${PYTHON:-python3}
venv=$PWD/.venv

fail() { echo "make setup: $*" >&2; exit 2; }

"$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' || fail "needs Python 3.10 or later"

runtime=cpu
if nvidia-smi -L >/dev/null 2>&1; then runtime=gpu; fi
runtime=${RUNTIME:-$runtime}
echo "Installing cpod_ros with ONNX Runtime for the $runtime"

if [ -n "${ROS_DISTRO:-}" ] && "$python" -c 'import rclpy' 2>/dev/null; then
  echo "Using the sourced ROS 2 $ROS_DISTRO"
  "$python" -c 'import vision_msgs' 2>/dev/null ||
    fail "vision_msgs is missing: sudo apt install ros-$ROS_DISTRO-vision-msgs"
  "$python" -m venv --system-site-packages "$venv"
  # ROS's compiled modules only load beside the major version of numpy they were built with.
  numpy=$("$python" -c 'import numpy; print(int(numpy.__version__.split(".")[0]) + 1)')
  "$venv/bin/python" -m pip install --quiet -e ".[$runtime]" "numpy<$numpy"
  exit
fi

echo "No ROS 2 is sourced: installing it from wheels"
for tool in cmake c++; do
  command -v $tool >/dev/null || fail "needs $tool: sudo apt install cmake g++ python3-dev"
done
"$python" -m venv "$venv"
source dev/uv.sh
uv pip install --python "$venv" --compile-bytecode -e ".[$runtime]" -r dev/ros-wheels.txt
bash dev/build_messages.sh "$venv" vision_msgs tf2_msgs

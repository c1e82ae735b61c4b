#!/usr/bin/env bash
# Build .venv/oldest: Python and each dependency at its lower bound in setup.py, and ROS 2 Jazzy.
set -euo pipefail
cd "$(dirname "$0")/.."
source dev/uv.sh
venv=.venv/oldest

python=$(grep -oP 'python_requires=">=\K[\d.]+' setup.py)
if command -v micromamba >/dev/null; then  # else uv finds or downloads that Python
  prefix=$PWD/.venv/python-$python
  [ -d "$prefix" ] ||
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "python=$python"
  python=$prefix/bin/python
fi
[ -d $venv ] || uv venv --python "$python" $venv

grep -oP '"\K[\w-]+>=[\d.]+' setup.py | sed 's/>=/==/' >$venv/lower-bounds.txt
uv pip install --python $venv --constraints $venv/lower-bounds.txt \
  -e ".[cpu,fleet,test]" pytest-xdist "setuptools<80" -r dev/ros-wheels-jazzy.txt
bash dev/build_messages.sh $venv
# Without these the node's tests would skip, and the run would pass.
$venv/bin/python -c 'import rclpy, vision_msgs.msg'

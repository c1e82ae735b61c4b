#!/usr/bin/env bash
# Put onnxruntime-gpu, without CUDA, where the tests of its fallbacks look for it. It gets a
# folder of its own because it would overwrite the onnxruntime that everything else uses.
#
# To try another release:
#   bash dev/setup_gpu_runtime.sh /tmp/older 1.23.2
#   CPOD_GPU_RUNTIME=/tmp/older pytest test/detector/test_nvidia.py
set -euo pipefail
venv=$(cd "$(dirname "$0")/.." && pwd)/.venv
folder=${1:-$venv/gpu-runtime}
python=${PYTHON:-$venv/bin/python}

if [ "$(uname -m)" != x86_64 ]; then
  echo "The tests of onnxruntime-gpu's fallbacks are for x86_64, and will be skipped"
  exit
fi
# By default the release that is in use for the CPU.
release=${2:-$(ORT_DISABLE_TELEMETRY=1 "$python" -c 'import onnxruntime as o; print(o.__version__)')}
if [ ! -d "$folder/onnxruntime_gpu-$release.dist-info" ]; then
  rm -rf "$folder"/onnxruntime_gpu-*.dist-info
  "$python" -m pip install --quiet --no-deps --upgrade --target "$folder" "onnxruntime-gpu==$release"
fi

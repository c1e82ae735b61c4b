# ROS 2 Jazzy with CUDA. CUDA and cuDNN come from pip; the driver comes from the host:
#   docker build -t cpod_ros . && docker run --gpus all --network host --ipc host -it cpod_ros
FROM ros:jazzy-ros-base

RUN apt-get update \
 && apt-get install -y --no-install-recommends python3-venv ros-jazzy-vision-msgs \
 && rm -rf /var/lib/apt/lists/*

COPY . /workspace/src/cpod_ros
WORKDIR /workspace
# Jazzy's compiled modules need numpy 1.
RUN python3 -m venv --system-site-packages /opt/cpod \
 && /opt/cpod/bin/pip install --no-cache-dir "./src/cpod_ros[gpu]" "numpy<2" \
 && . /opt/ros/jazzy/setup.sh \
 && /opt/cpod/bin/python -m colcon build \
 && sed -i '/^exec/i source /workspace/install/setup.bash' /ros_entrypoint.sh

ENV PATH=/opt/cpod/bin:$PATH \
    NVIDIA_VISIBLE_DEVICES=all \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility

from pathlib import Path

from setuptools import find_packages, setup

NAME = "cpod_ros"


def files(pattern):
    return sorted(str(path) for path in Path().glob(pattern))


setup(
    name=NAME,
    version="0.1.0",
    description="Safety boxes with a stated probability of containing the detected object",
    license="Apache-2.0",
    maintainer="cpod_ros maintainers",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed", "__init__.pyi", "demo/street.*", "pages/*.j2"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", files("launch/*.launch.*")),
        (f"share/{NAME}/config", files("config/*.*")),
        (f"share/{NAME}/calibration", files("calibration/*.yaml")),
    ],
    # `make test-oldest` runs with each lower bound, so each must name a release exactly.
    install_requires=[
        "av>=16",
        "defusedxml>=0.7.1",
        "huggingface_hub>=0.23",
        "jinja2>=3",
        "lazy_loader>=0.3",
        "lz4>=4",
        "matplotlib>=3.6",
        "mcap>=1.6",
        "ml_dtypes!=0.7.0",  # onnx imports it, and that release takes a second or two to load
        "numpy>=1.24.1",
        "onnx>=1.16",
        "opencv-python-headless>=4.6.0.66,<5",
        "pillow>=9",
        "pydantic>=2.8",
        "PyYAML>=6",
        "rich>=13",
        "rosbags>=0.11,<0.12",
        "scipy>=1.10",
        "simplejpeg>=1.9",
        "tqdm>=4.60",
        "typer>=0.19",
        "zstandard>=0.20",
    ],
    extras_require={
        "cpu": ["onnxruntime>=1.21"],
        "gpu": ["onnxruntime-gpu[cuda,cudnn]>=1.21"],
        "fleet": ["distributed>=2024.1"],
        "test": ["pytest", "hypothesis"],
    },
    entry_points={
        "console_scripts": [
            "cpod = cpod_ros.cli.main:main",
            "safety_node = cpod_ros.ros.entry_points:safety_node",
            "margin_node = cpod_ros.ros.entry_points:margin_node",
            "guard_node = cpod_ros.ros.entry_points:guard_node",
        ]
    },
)

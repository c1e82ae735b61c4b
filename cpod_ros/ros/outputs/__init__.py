"""What a node publishes for each camera. A new topic is a file here, and a line in OUTPUTS."""

from pkgutil import resolve_name

from cpod_ros.ros.outputs.base import Output

# They publish in this order, so the most urgent comes first.
OUTPUTS: list[type[Output]] = [
    resolve_name(f"{__name__}.{place}")
    for place in (
        "boxes:Boxes",
        "latency:Latency",
        "obstacles:Obstacles",
        "autoware:DetectedRegions",
        "autoware:Regions",
        "foxglove:Annotations",
        "margins_info:MarginsInfo",
    )
]

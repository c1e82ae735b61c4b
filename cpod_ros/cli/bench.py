import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cpod_ros.cli import flags
from cpod_ros.cli.printing import print_table
from cpod_ros.support.files import write_atomically


def command(
    model: Annotated[Path, Option(help="An ONNX model.")],
    bag: Annotated[Path | None, Argument(help="Frames to use. Default: simulated ones.")] = None,
    margins: Annotated[Path | None, Option(help="Time the margins too.")] = None,
    frame_size: Annotated[str, Option(help="Of simulated frames, without margins.")] = "1280x720",
    frames: Annotated[int, Option(help="How many to time.", min=1)] = 200,
    json_path: Annotated[Path | None, Option("--json", help="Write the figures.")] = None,
    *,
    hints: flags.Hints,
    device: flags.Device,
    image_topic: flags.ImageTopic = None,
) -> None:
    """Time each stage of the node's path, and measure its memory."""
    from cpod_ros import Detector, Margins
    from cpod_ros.demo.journey import Journey
    from cpod_ros.step.from_images import detector_for
    from cpod_ros.workflows import timing

    loaded, resolution = Margins.load(margins) if margins else None, flags.parse_size(frame_size)
    if loaded:
        resolution = next(iter(loaded.contents.resolutions), resolution)
        detector = detector_for(model, loaded, **vars(device))
    else:
        detector = Detector(model, **vars(device), **hints.arguments())
    if bag:
        messages = timing.bag_messages(bag, image_topic)
    else:
        messages = timing.raw_messages((view.image for view in Journey(0).clip(8)), resolution)
    figures = timing.time_stages(flags.announced(detector), loaded, messages, frames)
    rows = [[name, *own.values()] for name, own in figures["stages"].items()]
    print_table(["stage", "p50 ms", "p99 ms", "allocated MB"], rows)
    print(f"{figures['memory_mb']:.0f} MB resident, {figures['peak_memory_mb']:.0f} MB at the peak")
    if json_path:
        write_atomically(json_path, json.dumps(figures, indent=2) + "\n")

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from cpod_ros.cli import flags
from cpod_ros.cli.printing import print_table
from cpod_ros.core.class_lists import read_class_names
from cpod_ros.support.errors import CpodError, ModelError, RecordingError
from cpod_ros.support.files import keep_foreign, refuse_overwrite, staged, write_atomically
from cpod_ros.support.text import printable

app = typer.Typer(help="Get, convert, describe and optimize networks.", no_args_is_help=True)
Output = Annotated[Path, Option("--output", "-o", help="The ONNX file to write.")]
ModelFile = Annotated[Path, Argument(help="An ONNX model.")]
# Not networks, but needed beside one: weights kept outside an ONNX file, a cfg, class names.
SIDE_FILES = (".onnx_data", ".data", ".cfg", ".names", ".txt")


@app.command()
def convert(
    cfg: Annotated[Path, Argument(help="Darknet's description of the network.")],
    weights: Annotated[Path, Argument(help="Its .weights file.")],
    output: Output,
    names: Annotated[Path, Option(help="Class names, one a line.")],
    size: Annotated[str | None, Option(help="Input, such as 640x352. Default: the cfg's.")] = None,
) -> None:
    """Convert a Darknet YOLOv3, YOLOv4 or YOLOv7 to ONNX."""
    from cpod_ros.detector.convert import darknet

    model = darknet.convert(
        cfg, weights, read_class_names(names), flags.parse_size(size) if size else None
    )
    write_atomically(output, model.SerializeToString())
    print(f"Wrote {output}")


@app.command()
def get(
    name: Annotated[
        str, Argument(help="yolov3, yolov3-tiny, or OWNER/REPOSITORY/FILE on Hugging Face.")
    ],
    output: Annotated[Path | None, Option("--output", "-o", help="Default: its name.")] = None,
    size: Annotated[str, Option(help="Input of a converted network.")] = "640x352",
    mirror: Annotated[str | None, Option(help="Another address with the authors' files.")] = None,
    revision: Annotated[str | None, Option(help="Hugging Face: a branch or commit.")] = None,
    sha256: Annotated[str | None, Option(help="Hugging Face: the file's checksum.")] = None,
    cfg: Annotated[Path | None, Option(help="Hugging Face: convert Darknet weights.")] = None,
    names: Annotated[Path | None, Option(help="With --cfg. Default: COCO's.")] = None,
) -> None:
    """Download a model, verify it and convert it."""
    from cpod_ros.core.classes import COCO
    from cpod_ros.detector.convert import darknet, download
    from cpod_ros.detector.model import parse_onnx
    from cpod_ros.detector.other_files import what_it_is

    is_published, source = name.lower() in download.PUBLISHED, Path(name.replace(":", "/"))
    by_default = Path(f"{source.stem}.onnx" if cfg else source.name)
    if is_published:
        by_default = Path(f"{name.lower()}.onnx")
    output = output or by_default
    refuse_overwrite(output)
    if output is by_default:
        keep_foreign(output, "-o")
    if is_published:
        data = download.get_published(
            name.lower(), flags.parse_size(size), mirror
        ).SerializeToString()
    else:
        must_be_onnx = not cfg and source.suffix.lower() not in SIDE_FILES
        if must_be_onnx and (kind := what_it_is(source)):  # before a long download
            raise ModelError(f"{name}: {kind}")
        file = download.get_from_hub(name, revision, sha256)
        if cfg:
            known = read_class_names(names) if names else COCO
            data = darknet.convert(cfg, file, known, flags.parse_size(size)).SerializeToString()
        else:
            data = file.read_bytes()
        if must_be_onnx:
            parse_onnx(data, source)
    write_atomically(output, data)
    print(f"Wrote {output}")


@app.command()
def info(
    model: ModelFile,
    *,
    hints: flags.Hints,
) -> None:
    """Show what was understood of a model."""
    from cpod_ros.detector.graph import metadata
    from cpod_ros.detector.model import open_model

    opened = open_model(model, **hints.arguments())
    contract = opened.contract
    print(f"format: {opened.format}\nsha256: {opened.sha256}\ninput: {contract.input}")
    print(f"weights: {printable(metadata(opened.proto).get('precision', 'as exported'))}")
    print(f"NMS: {'class-wise, after the network' if contract.needs_nms else 'none needed'}")
    print(f"classes ({len(contract.names)}): {printable(', '.join(contract.names))}")


@app.command()
def optimize(
    model: ModelFile,
    output: Output,
    precision: Annotated[
        Literal["fp32", "fp16", "int8"], Option(help="int8 suits CPUs, fp16 GPUs.")
    ] = "fp32",
    classes: Annotated[str, Option(help="Keep only these, such as person,car.")] = "",
    bag: Annotated[
        list[Path] | None,
        Option(help="Frames for int8; with labels, the cost is shown. May repeat."),
    ] = None,
    frames: Annotated[int, Option(help="How many frames quantize it.", min=1, max=2000)] = 32,
    cost: Annotated[bool, Option(help="Compare recall and area on the bags' other frames.")] = True,
    *,
    hints: flags.Hints,
    provider: flags.Provider = "auto",
    image_topic: flags.ImageTopic = None,
    labels: flags.Labels = None,
) -> None:
    """Make a faster network. It has a new fingerprint, so calibrate again."""
    from cpod_ros import Detector, Inputs, Topics
    from cpod_ros.detector.model import open_model
    from cpod_ros.detector.optimize import cheaper
    from cpod_ros.workflows import optimization

    bags, stated = bag or [], hints.arguments()
    if (precision == "int8" and not bags) or (precision == "fp32" and not classes):
        raise CpodError("give --precision int8 with --bag, --precision fp16, or --classes")
    opened = open_model(model, **stated)
    opened = cheaper.keep_classes(opened, flags.parse_list(classes)) if classes else opened
    result = cheaper.as_fp16(opened) if precision == "fp16" else opened.proto
    if precision == "int8":
        pictures = optimization.spread_frames(bags, image_topic, frames, opened.contract.input.size)
        result = cheaper.as_int8(opened, pictures)
    with staged(output) as draft:  # only a network that runs is kept
        draft.write_bytes(result.SerializeToString())
        names = () if classes else stated["names"]
        after = Detector(draft, provider=provider, **{**stated, "names": names})
        before = Detector(model, provider=provider, **stated)
        slow, fast = optimization.network_ms([before, after])
    print(f"Wrote {output}; margins made with {model} do not hold for it")
    print(
        f"The network takes {slow:.1f} ms on {before.provider} before, "
        f"{fast:.1f} ms on {after.provider} after"
    )
    if bags and cost:
        try:
            rows = optimization.cost(before, after, bags, Inputs(Topics(image_topic), labels))
            print_table(
                ["class", "", "recall", "precision", "added area (multiplicative, α 0.1)"], rows
            )
        except RecordingError as error:
            print(f"The cost in recall and area is not known: {printable(error)}")

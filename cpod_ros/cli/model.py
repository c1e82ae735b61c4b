from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cpod_ros.cli import flags
from cpod_ros.files import read_names, refuse_overwrite, write_atomically

app = typer.Typer(help="Get, convert, describe and optimize networks.", no_args_is_help=True)
Output = Annotated[Path, Option("--output", "-o", help="The ONNX file to write.")]
ModelFile = Annotated[Path, Argument(help="An ONNX model.")]


@app.command()
def convert(
    cfg: Path,
    weights: Path,
    output: Output,
    names: Annotated[Path, Option(help="Class names, one a line.")],
    size: Annotated[str | None, Option(help="Input, such as 640x352. Default: the cfg's.")] = None,
) -> None:
    """Convert Darknet YOLOv3, -tiny or -spp to ONNX."""
    from cpod_ros.detector import darknet

    refuse_overwrite(output, cfg, weights, names)
    model = darknet.convert(
        cfg, weights, read_names(names), flags.parse_size(size) if size else None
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
    from cpod_ros.classes import COCO
    from cpod_ros.detector import darknet, download

    if name.lower() in download.PUBLISHED:
        output = output or Path(f"{name.lower()}.onnx")
        data = download.get_published(
            name.lower(), flags.parse_size(size), mirror
        ).SerializeToString()
    else:
        file = download.get_from_hub(name, revision, sha256)
        output = output or Path(f"{file.stem}.onnx" if cfg else file.name)
        if cfg:
            known = read_names(names) if names else COCO
            data = darknet.convert(cfg, file, known, flags.parse_size(size)).SerializeToString()
        else:
            data = file.read_bytes()
    write_atomically(output, data)
    print(f"Wrote {output}")


@app.command()
def info(model: ModelFile) -> None:
    """Show what was understood of a model."""
    from cpod_ros.detector.graph import metadata
    from cpod_ros.detector.model import open_model

    opened = open_model(model)
    contract = opened.contract
    print(f"format: {opened.format}\nsha256: {opened.sha256}\ninput: {contract.input}")
    print(f"weights: {metadata(opened.proto).get('precision', 'as exported')}")
    print(f"NMS: {'class-wise, after the network' if contract.needs_nms else 'none needed'}")
    print(f"classes ({len(contract.names)}): {', '.join(contract.names)}")

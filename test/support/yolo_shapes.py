"""The layers of YOLOv3-tiny and YOLOv3 as Darknet cfgs, for where the authors' are not at hand."""

from collections.abc import Iterator

CLASSES = 80
TINY_ANCHORS = "10,14, 23,27, 37,58, 81,82, 135,169, 344,319"
FULL_ANCHORS = "10,13, 16,30, 33,23, 30,61, 62,45, 59,119, 116,90, 156,198, 373,326"


def section(kind: str, **options: object) -> str:
    return f"[{kind}]\n" + "".join(f"{key}={value}\n" for key, value in options.items())


def convolution(filters: int, size: int, stride: int = 1) -> str:
    shape = {"filters": filters, "size": size, "stride": stride, "pad": 1}
    return section("convolutional", batch_normalize=1, activation="leaky", **shape)


def head(anchors: str, first: int) -> Iterator[str]:
    yield section("convolutional", filters=3 * (5 + CLASSES), size=1, activation="linear")
    yield section("yolo", mask=f"{first},{first + 1},{first + 2}", anchors=anchors, classes=CLASSES)


def join_finer(filters: int, layer: int) -> Iterator[str]:
    """From before the last head, up to the scale of an earlier layer."""
    yield section("route", layers=-4)
    yield convolution(filters, 1)
    yield section("upsample", stride=2)
    yield section("route", layers=f"-1,{layer}")


def tiny() -> Iterator[str]:
    for filters in (16, 32, 64, 128, 256, 512):
        yield convolution(filters, 3)
        yield section("maxpool", size=2, stride=1 if filters == 512 else 2)
    yield from (convolution(1024, 3), convolution(256, 1), convolution(512, 3))
    yield from head(TINY_ANCHORS, 3)
    yield from join_finer(128, 8)
    yield convolution(256, 3)
    yield from head(TINY_ANCHORS, 0)


def full() -> Iterator[str]:
    yield convolution(32, 3)
    for filters, blocks in ((64, 1), (128, 2), (256, 8), (512, 8), (1024, 4)):
        yield convolution(filters, 3, stride=2)
        for _ in range(blocks):
            yield from (convolution(filters // 2, 1), convolution(filters, 3))
            yield section("shortcut", **{"from": -3})
    for filters, earlier, first_anchor in ((512, None, 6), (256, 61, 3), (128, 36, 0)):
        if earlier:
            yield from join_finer(filters, earlier)
        yield from [convolution(filters, 1), convolution(2 * filters, 3)] * 3
        yield from head(FULL_ANCHORS, first_anchor)


def cfg_text(name: str) -> str:
    return "\n".join([section("net"), *{"yolov3-tiny": tiny, "yolov3": full}[name]()])

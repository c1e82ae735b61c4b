"""What the names in a table's header mean."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from cpod_ros.labels.parsing.values import TRACK_NAMES

IMAGE = ("image", "filename", "file", "imagename", "imagepath", "path")
FRAME = ("frame", "frameid", "frameno", "framenumber", "framenum", "frameindex", "frameidx")
_CLASS_NUMBER = ("classid", "cls", "categoryid", "labelid")
CLASS = ("class", "label", "category", "classname", "labelname", "type", *_CLASS_NUMBER)
TRACK = (*TRACK_NAMES, "id")  # beside a better name, "id" counts the rows
SCORE = ("score", "conf", "confidence", "probability", "prob")
KEEP_FLAG = ("flag", "consider", "considered", "notignored", "active", "valid", "mark")
IGNORE_FLAG = ("ignore", "ignored", "iscrowd", "difficult")
ANGLE = ("angle", "rotation", "theta", "rot", "angledeg", "anglerad", "degrees")


class Form(Enum):
    CORNERS = auto()
    SIZED = auto()  # left, top, width, height
    CENTRED = auto()
    UNCLEAR = auto()  # x, y, width, height


_CORNERS = (
    "x1 y1 x2 y2",
    "xmin ymin xmax ymax",
    "left top right bottom",
    "x0 y0 x1 y1",
    "xtl ytl xbr ybr",
    "minx miny maxx maxy",
)
_ANCHORS = {
    Form.SIZED: ("left top", "xmin ymin", "x1 y1", "x0 y0", "xtl ytl", "minx miny", "l t"),
    Form.CENTRED: (
        *("cx cy", "xc yc", "xcenter ycenter", "xcentre ycentre"),
        *("centerx centery", "centrex centrey"),
    ),
    Form.UNCLEAR: ("x y",),
}
_SPELLINGS = [(Form.CORNERS, names) for names in _CORNERS] + [
    (form, f"{anchor} {size}")
    for form, anchors in _ANCHORS.items()
    for anchor in anchors
    for size in ("w h", "width height")
]
# In order of preference. COCO's bbox starts at its corner.
BOXES = {
    tuple(prefix + name for name in names.split()): form
    for form, names in _SPELLINGS
    for prefix in ("bbox", "bb", "box", "")
} | {("bboxx", "bboxy", f"bbox{w}", f"bbox{h}"): Form.SIZED for w, h in ("wh", ("width", "height"))}
KNOWN = {*IMAGE, *FRAME, *CLASS, *TRACK, *SCORE, *KEEP_FLAG, *IGNORE_FLAG, *ANGLE}
KNOWN |= {"name", "z", "visibility", "vis", *(name for names in BOXES for name in names)}


@dataclass(frozen=True)
class TableHeader:
    names: list[str]
    form: Form | None = None
    box: tuple[int, ...] = ()  # its columns; more than four for a polygon

    @classmethod
    def of(cls, cells: list[str]) -> "TableHeader":
        # Delimiters stay, so that a row split at the wrong one has no known names.
        names = [re.sub(r"\([^()]*\)|\[[^][]*\]|[^a-z0-9,;|\t]", "", c.lower()) for c in cells]
        present = set(names)
        if present.isdisjoint(KNOWN):
            return cls(names)
        corners = [pair for n in range(9) if present.issuperset(pair := (f"x{n}", f"y{n}"))]
        if len(corners) > 2:
            return cls(names, Form.CORNERS, tuple(names.index(n) for c in corners for n in c))
        for box, form in BOXES.items():
            if present.issuperset(box):
                return cls(names, form, tuple(map(names.index, box)))
        return cls(names)

    @property
    def known_count(self) -> int:
        return sum(name in KNOWN for name in self.names)

    def find(self, *names: str) -> int | None:
        return next((self.names.index(name) for name in names if name in self.names), None)

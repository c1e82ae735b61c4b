"""One spelling for each class, whichever data set or model it comes from."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from cpod_ros.support.errors import CpodError

IGNORE = "ignore"  # a labelled region that is neither an object nor background

ONE_SIDED = re.compile(r"(label|detection)s? ?: ?(.*)")

SYNONYMS = {
    "pedestrian": "person",
    "bike": "bicycle",
    "motor": "motorcycle",
    "motorbike": "motorcycle",
    "aeroplane": "airplane",
    "sofa": "couch",
    "pottedplant": "potted plant",
    "diningtable": "dining table",
    "tvmonitor": "tv",
    "dontcare": IGNORE,
}
_COCO = """
person bicycle car motorcycle airplane bus train truck boat traffic_light fire_hydrant
stop_sign parking_meter bench bird cat dog horse sheep cow elephant bear zebra giraffe
backpack umbrella handbag tie suitcase frisbee skis snowboard sports_ball kite baseball_bat
baseball_glove skateboard surfboard tennis_racket bottle wine_glass cup fork knife spoon
bowl banana apple sandwich orange broccoli carrot hot_dog pizza donut cake chair couch
potted_plant bed dining_table toilet tv laptop mouse remote keyboard cell_phone microwave
oven toaster sink refrigerator book clock vase scissors teddy_bear hair_drier toothbrush
"""
COCO = tuple(name.replace("_", " ") for name in _COCO.split())
# COCO's own ids start at 1 and have gaps; most detectors number the same classes from 0.
_UNUSED_IDS = {12, 26, 29, 30, 45, 66, 68, 69, 71, 83}
COCO_BY_ID = dict(zip((i for i in range(1, 91) if i not in _UNUSED_IDS), COCO, strict=True))


@lru_cache(maxsize=4096)
def canonical(name: str) -> str:
    plain = unicodedata.normalize("NFKC", name).casefold().replace("_", " ").strip("\0. ")
    plain = " ".join(plain.split())
    return SYNONYMS.get(plain, plain)


def parse_class_map(entries: Iterable[str]) -> dict[str, str]:
    """From the likes of `van=car,truck=car` or `labels:1=car`."""
    renamed: dict[str, str] = {}
    for entry in filter(str.strip, ",".join(entries).replace(";", ",").split(",")):
        old, _, new = map(canonical, entry.partition("="))
        if not old or not new:
            raise CpodError(f"--class-map '{entry}': write it as OLD=NEW, such as van=car")
        split_side(old)
        if renamed.setdefault(old, new) != new:
            raise CpodError(f"--class-map: '{old}' is mapped to both {renamed[old]} and {new}")
    return renamed


def split_side(old: str) -> tuple[str, str]:
    """Whose class a map's entry is about, if it says so, and the class: `labels:1`, or `van`."""
    found = ONE_SIDED.fullmatch(old)
    if not found:
        return "", old
    if not is_number(found[2]):
        raise CpodError(
            f"--class-map '{old}': only a number can be mapped for one side, as a name means the "
            "same in labels and detections"
        )
    return f"{found[1]}s", found[2]


def is_number(name: str) -> bool:
    return name.isdecimal()


def numberings(classes: Iterable[str]) -> dict[str, dict[str, str]]:
    """The ways to read those classes that are numbers, by name; the likelier first."""
    numbers = {name: int(name) for name in classes if is_number(name) and len(name) < 4}
    tables = {"COCO's own ids": COCO_BY_ID, "COCO's classes from 0": dict(enumerate(COCO))}
    return {
        title: {str(number): name for number, name in table.items()}
        | {spelled: table[number] for spelled, number in numbers.items() if number in table}
        for title, table in tables.items()
        if table.keys() & numbers.values() and (0 in table or 0 not in numbers.values())
    }

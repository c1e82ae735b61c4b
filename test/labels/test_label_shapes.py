"""Every shape gives its enclosing box, or is counted, or is refused."""

import pytest

from cpod_ros.labels.any_format import read_labels
from cpod_ros.support.errors import CpodError
from support.label_files import rows_of, write_files

SIZE = (100, 50)
BOX = (20, 10, 25, 40)
# The first is as pycocotools packs a mask that spans BOX; the second as Label Studio packs
# columns 2 to 5 of rows 1 and 2, in 10x5 pixels.
COCO_MASK = {"size": [50, 100], "counts": "bo0d0n000:5A00]d3"}
BRUSH = [0, 0, 0, 200, 57, 27, 254, 47, 0, 191, 255, 133, 192, 47, 255, 229, 240, 0]
TRIANGLE = [[20, 10], [25, 30], [22, 40]]


def coco(**entry):
    return {
        "a.json": {
            "images": [{"id": 1, "file_name": "a.jpg"}],
            "annotations": [{"image_id": 1, "category_id": 1} | entry],
            "categories": [{"id": 1, "name": "car"}],
        }
    }


def bdd(**entry):
    return {"a.json": [{"name": "a.jpg", "labels": [{"category": "car"} | entry]}]}


def studio(*values, size=SIZE):
    stated = {"original_width": size[0], "original_height": size[1]} if size else {}
    results = [{"id": "r", "type": "kind", "value": value} | stated for value in values]
    return {"a.json": [{"data": {"id": 3, "img": "a.jpg"}, "annotations": [{"result": results}]}]}


def cvat(*shapes):
    elements = "".join(f'<{shape} label="car"/>' for shape in shapes)
    return {"a.xml": f'<annotations><image name="a.jpg">{elements}</image></annotations>'}


def tags(**values):
    return "".join(f"<{tag}>{value}</{tag}>" for tag, value in values.items())


def voc(**children):
    return {"a.xml": tags(annotation=tags(object=tags(name="car", **children)))}


def yolo(row, more=""):
    return {"set/a.txt": row, "set/data.yaml": f"names: [car]\n{more}"}


def table(header, row):
    return {"a.csv": f"image,class,{header}\na.jpg,car,{row}"}


LYING = {"xmin": 7.5, "ymin": 22.5, "xmax": 37.5, "ymax": 27.5}  # BOX, before a quarter turn
RECTANGLE = {"x": 20, "y": 20, "width": 5, "height": 60}
TURNED = {"x": 25, "y": 20, "width": 30, "height": 10, "rotation": 90, "rectanglelabels": ["car"]}
CUBOID = " ".join(
    f'x{corner}{face}="{x + 2 * face - 2}" y{corner}{face}="{y + face - 1}"'
    for face in (1, 2)
    for corner, x, y in (("tl", 20, 10), ("tr", 23, 10), ("bl", 20, 39), ("br", 23, 39))
)
SAME_BOX = {
    "coco polygons": coco(bbox=[], segmentation=[[20, 10, 21, 12, 22, 11], [25, 40, 24, 18]]),
    "coco zeros": coco(bbox=[0, 0, 0, 0], segmentation=[20, 10, 25, 30, 22, 40]),
    "coco packed mask": coco(segmentation=COCO_MASK),
    "coco mask": coco(segmentation={"size": [50, 100], "counts": [1010, 1, 228, 1, 3760]}),
    "coco mask from cvat": coco(segmentation=COCO_MASK, iscrowd=1, attributes={"occluded": False}),
    "coco rotated": coco(bbox=[7.5, 22.5, 30, 5], attributes={"rotation": 90}),
    "bdd polygon": bdd(poly2d=[{"vertices": TRIANGLE, "types": "LLL", "closed": True}]),
    "bdd curve": bdd(
        poly2d=[{"vertices": [[20, 10], [20, 50], [25, 50], [25, 10]], "types": "LCCC"}]
    ),
    "bdd older polygon": bdd(poly2d=[[*point, "L"] for point in TRIANGLE]),
    "bdd mask": bdd(rle=COCO_MASK),
    "studio polygon": studio({"points": [[20, 20], [25, 60], [22, 80]], "polygonlabels": ["car"]}),
    "studio rotated": studio(TURNED),
    "studio ellipse": studio(
        {"x": 22.5, "y": 50, "radiusX": 15, "radiusY": 5, "rotation": 90, "ellipselabels": ["car"]}
    ),
    "studio region in parts": studio(
        RECTANGLE, RECTANGLE | {"labels": ["car"]}, RECTANGLE | {"choices": ["parked"]}
    ),
    "cvat polygon": cvat('polygon points="20,10;25,30;22,40"'),
    "cvat polyline": cvat('polyline points="20,10;25,40"'),
    "cvat group": cvat(*(f'polygon group_id="1" points="{p}"' for p in ("20,10;21,12", "25,40"))),
    "cvat mask": cvat('mask rle="1, 1, 177, 1" left="19" top="10" width="6" height="30"'),
    "cvat ellipse": cvat('ellipse cx="22.5" cy="25" rx="15" ry="2.5" rotation="270"'),
    "cvat cuboid": cvat(f"cuboid {CUBOID}"),
    "cvat rotated": cvat('box xtl="7.5" ytl="22.5" xbr="37.5" ybr="27.5" rotation="90"'),
    "voc polygon": voc(polygon=tags(x1=20, y1=10, x2=25, y2=30, x3=22, y3=40)),
    "voc points": voc(polygon="".join(tags(pt=tags(x=x, y=y)) for x, y in TRIANGLE)),
    "voc rotated": voc(robndbox=tags(cx=22.5, cy=25, w=30, h=5, angle=1.5708)),
    "voc from cvat": voc(
        bndbox=tags(**LYING), attributes=tags(attribute=tags(name="rotation", value=90))
    ),
    "yolo polygon": yolo("0 .2 .2 .25 .6 .22 .8"),
    "yolo as wide as kitti": yolo("0 .2 .2 .25 .6" + " .22 .8" * 5),
    "yolo oriented, tracked": yolo("0 .2 .3 .24 .2 .25 .7 .21 .8 7"),
    "yolo pose": yolo("0 .225 .5 .05 .6 .21 .3 2 0 0 0"),
    "yolo pose without flags": yolo("0 .225 .5 .05 .6 .21 .3 .22 .4", "kpt_shape: [2, 2]"),
    "table of corners": table("x1,y1,x2,y2,x3,y3,x4,y4", "20,15,24,10,25,35,21,40"),
    "table of centres": table("cx,cy,w,h,angle", "22.5,25,5,30,0"),
}


@pytest.mark.parametrize("name", SAME_BOX)
def test_a_shape_gives_its_enclosing_box(name):
    frame = read_labels(write_files(SAME_BOX[name])).named["a"]
    assert rows_of(frame, SIZE) == [("car", *BOX)]


def test_a_brush_and_a_slanted_box():
    brush = studio({"format": "rle", "rle": BRUSH, "brushlabels": ["car"]}, size=(10, 5))
    assert rows_of(read_labels(write_files(brush)).named["a"], (10, 5)) == [("car", 2, 1, 6, 3)]
    slanted = cvat('box xtl="10" ytl="20" xbr="50" ybr="30" rotation="30"')
    assert rows_of(read_labels(write_files(slanted)).named["a"]) == [
        ("car", 10.2, 10.7, 49.8, 39.3)
    ]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (coco(bbox=[1, 2, 3, 4, 30]), "rotated"),
        (coco(bbox=[1, 2, 3, 4], rotation=30), "rotated"),
        (coco(segmentation={"size": [5, 5], "counts": "~"}), "a mask is damaged"),
        (coco(segmentation=[[1, 2, 3]]), "odd number"),
        (studio(TURNED, size=None), "rotated shape or a mask needs its original_width"),
        (studio({"rle": BRUSH[:9], "brushlabels": ["car"]}), "a mask is damaged"),
        (bdd(category=" ", rle=COCO_MASK), "an empty name"),
        (studio(RECTANGLE), "must have one label"),
        (voc(bndbox=tags(**LYING), angle=0.5), "rotated"),
        (voc(robndbox=tags(cx=1, cy=1, w=1, h=1, angle=1e308)), "not a pixel position"),
        (yolo("0 .5 .5 .1 .1 1.2"), "rotation"),
        (yolo("0 .2 .2 .25 .6 .22 .8 .3"), "an x and a y"),
        (yolo("0 .5 .5 .2 .2" + " .5 .5 1" * 4), "polygon or keypoints"),
        (table("x1,y1,x2,y2,Angle (deg)", "1,2,3,4,30"), "line 2: the box is rotated"),
    ],
)
def test_a_shape_of_unclear_meaning_is_refused_by_name(files, message):
    with pytest.raises(CpodError, match=message):
        read_labels(write_files(files))


@pytest.mark.parametrize(
    ("files", "count"),
    [
        (coco(keypoints=[1, 2, 2]), "objects with no box, polygon or mask: 1 "),
        (bdd(category="lane/road curb", poly2d=[[1, 2, "L"]]), "lanes and drivable areas: 1 "),
        (bdd(box3d={}), "objects with no box, polygon or mask: 1 "),
        (studio({"x": 1, "y": 2, "width": 1, "keypointlabels": ["car"]}, {}), "and choices: 2 "),
        (cvat('points points="1,2"', "tag", "skeleton", "novel"), "tags: 4 (first: <points> on a"),
        (voc(point=tags(x=1, y=2)), "objects with no box or polygon: 1 "),
        (voc(bndbox=tags(**LYING), part=""), "parts of objects: 1 "),
        (yolo("0 .5 .5 .1 .1 .7"), "not a rotation: 1 "),
        (yolo("# 0 .5 .5 .1 .1\n0 .5 .5 .1 .1"), "commented out: 1 "),
    ],
)
def test_what_gives_no_box_is_counted_in_one_warning(warnings, files, count):
    read_labels(write_files(files))
    assert len(warnings()) == 1 and count in warnings()[0]


def test_tasks_that_nobody_finished_are_counted_and_are_not_empty_frames(warnings):
    tasks = studio(TURNED)["a.json"] + [
        {"data": {"image": "b.jpg"}, "annotations": [{"result": [], "was_cancelled": True}]},
        {"data": {"image": "c.jpg"}, "annotations": []},
    ]
    assert list(read_labels(write_files({"a.json": tasks})).named) == ["a"]
    assert warnings() == [
        "a.json: left out cancelled tasks: 1 (first: b.jpg); "
        "left out tasks without an annotation: 1 (first: c.jpg)"
    ]


@pytest.mark.parametrize("name", ["other person", "other vehicle", "Trailer"])
def test_bdd100ks_distractors_are_ignore_regions(name):
    files = bdd(category=name, box2d={"x1": 1, "y1": 2, "x2": 3, "y2": 4})
    assert rows_of(read_labels(write_files(files)).named["a"]) == [("ignore", 1, 2, 3, 4)]

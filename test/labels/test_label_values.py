"""Ids and flags mean the same in every format, however they are typed."""

import pytest

from cpod_ros.labels.any_format import read_labels
from cpod_ros.support.errors import CpodError
from support.label_files import rows_of, write_files

CORNERS = "<xmin>1</xmin><ymin>2</ymin><xmax>3</xmax><ymax>4</ymax>"
RECTANGLE = {"x": 1, "y": 2, "width": 2, "height": 2}
BOX = {"value": RECTANGLE | {"rectanglelabels": ["car"]}}


def coco(image=(), **entry):
    return {
        "a.json": {
            "images": [{"id": 1, "file_name": "a.jpg"} | dict(image)],
            "annotations": [
                {"id": 9, "image_id": 1, "category_id": 1, "bbox": [1, 2, 2, 2]} | entry
            ],
            "categories": [{"id": 1, "name": "car"}],
        }
    }


def bdd(**entry):
    box = {"category": "car", "box2d": {"x1": 1, "y1": 2, "x2": 3, "y2": 4}}
    return {"a.json": [{"name": "a.jpg", "labels": [box | entry]}]}


def studio(*results, images=("a.jpg",), **review):
    annotations = [{"result": list(results)} | review]
    return {"a.json": [{"data": {"image": name}, "annotations": annotations} for name in images]}


def cvat(own="", children=""):
    box = f'<box label="car" xtl="1" ytl="2" xbr="3" ybr="4" {own}>{children}</box>'
    return {"a.xml": f'<annotations><image name="a.jpg">{box}</image></annotations>'}


def voc(children):
    found = f"<object><name>car</name><bndbox>{CORNERS}</bndbox>{children}</object>"
    return {"a.xml": f"<annotation>{found}</annotation>"}


def voc_attribute(name, value):
    attribute = f"<attribute><name>{name}</name><value>{value}</value></attribute>"
    return voc(f"<attributes>{attribute}</attributes>")


def yolo(row, more="", **others):
    files = {f"set/{name}.txt": text for name, text in ({"a": row} | others).items()}
    return files | {"set/data.yaml": f"names: [car]\n{more}"}


def table(names, cells):
    return {"a.csv": f"image,class,x1,y1,x2,y2,{names}\na.jpg,car,1,2,3,4,{cells}"}


def frame_of(files):
    return read_labels(write_files(files)).named["a"]


TRACK_7 = {
    "coco from cvat": coco(attributes={"occluded": False, "track_id": 7}),
    "coco, a user's number": coco(attributes={"Object ID": 7.0}),
    "coco, a user's id": coco(attributes={"id": "007"}),
    "coco of videos": coco(instance_id=7),
    "coco from scalabel": coco(scalabel_id="7"),
    "coco in camel case": coco(trackId="7"),
    "scalabel": bdd(id=7),
    "scalabel attribute": bdd(id=81, attributes={"trackID": "7"}),
    "cvat attribute": cvat(children='<attribute name="track_id">7</attribute>'),
    "cvat's own": cvat('track_id="7"'),
    "voc from cvat": voc_attribute("track_id", 7),
    "voc of videos": voc("<trackid> 7 </trackid>"),
    "studio answer": studio(
        BOX | {"id": "r"}, {"id": "r", "from_name": "track_id", "value": RECTANGLE | {"number": 7}}
    ),
    "studio answer without a shape": studio(
        {"id": "r", "from_name": "ID", "value": {"text": ["7"]}}, BOX | {"id": "r"}
    ),
    "studio note": studio(BOX | {"id": "r", "meta": {"text": ["id: 7"]}}),
    "studio region": studio(BOX | {"id": "7"}, images=("a.jpg", "b.jpg")),
    "yolo": yolo("0 .02 .03 .02 .02 7"),
    "yolo after a score": yolo("0 .02 .03 .02 .02 .9 7"),
    "yolo polygon": yolo("0 .01 .02 .03 .02 .03 .04 7"),
    "yolo pose": yolo("0 .02 .03 .02 .02 .02 .03 2 7", "kpt_shape: [1, 3]"),
    "table": table("Track ID", "7.0"),
    "table that counts its rows": table("id,instance_id", "81,7"),
}
NO_TRACK = {
    "coco": coco(),
    "studio": studio(BOX | {"id": "Xa3", "meta": {"text": ["blurry"]}}),
    "voc": voc("<id>3</id>"),
    "yolo score": yolo("0 .02 .03 .02 .02 1.0"),
    "yolo pose": yolo("0 .02 .03 .02 .02 .02 .03 2", "kpt_shape: [1, 3]"),
}


@pytest.mark.parametrize(("cases", "name"), [(c, n) for c in (TRACK_7, NO_TRACK) for n in c])
def test_a_track_id_is_read_from_every_format_and_a_boxs_own_number_is_none(cases, name):
    frame = frame_of(cases[name])
    assert frame.ids == (["7"] if cases is TRACK_7 else [""])
    assert rows_of(frame, (100, 100)) == [("car", 1, 2, 3, 4)]


def test_its_folder_shows_whether_a_yolo_row_is_a_triangle_or_has_a_score_and_track_1():
    row = "0 .5 .5 .2 .2 .9 1"
    tracked = frame_of(yolo(row, b="0 .5 .5 .2 .2 .9 2"))
    assert (rows_of(tracked, (10, 10)), tracked.ids) == ([("car", 4, 4, 6, 6)], ["1"])
    triangle = frame_of(yolo(row, b="0 .5 .5 .2 .2 .9 .8"))
    assert (rows_of(triangle, (10, 10)), triangle.ids) == ([("car", 2, 2, 9, 10)], [""])


FLAGGED = {
    "coco crowd": lambda value: coco(iscrowd=value),
    "coco ignore": lambda value: coco(ignore=value),
    "bdd crowd": lambda value: bdd(attributes={"Crowd": value}),
    "bdd ignored": lambda value: bdd(attributes={"ignored": value}),
    "voc": lambda value: voc(f"<difficult>{value}</difficult>"),
    "table": lambda value: table("ignore", value),
}


@pytest.mark.parametrize("name", FLAGGED)
def test_a_flag_may_be_a_boolean_a_number_or_text(name):
    meanings = {
        "car": [False, 0, 0.0, None, "", "0", "0.0", "false", " FALSE ", "No"],
        "ignore": [True, 1, 1.0, "1", "1.0", "true", " TRUE ", "Yes"],
    }
    for kind, values in meanings.items():
        for value in values:
            assert frame_of(FLAGGED[name](value)).boxes.classes == [kind], value
    with pytest.raises(CpodError, match=r"a\.\w+.*'wahr' is neither true nor false"):
        frame_of(FLAGGED[name]("WAHR"))


@pytest.mark.parametrize(
    "files",
    [
        coco({"id": "1", "width": "100", "height": "100.0"}, image_id=1.0, category_id=" 1"),
        coco({"width": "", "height": ""}, bbox=["1", "2", "2.0", "2"], rotation="", angle="0"),
        coco(attributes={"rotation": "0.0", "angle": "0"}),
        studio({"value": BOX["value"] | {"x": "1", "rotation": "0"}}, was_cancelled="false"),
        studio(BOX | {"original_width": "100", "item_index": "0"}, was_cancelled=None),
    ],
)
def test_numbers_may_be_text(files):
    assert rows_of(frame_of(files), (100, 100)) == [("car", 1, 2, 3, 4)]

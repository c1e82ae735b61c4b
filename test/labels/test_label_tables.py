import pytest

from cpod_ros.labels.any_format import read_labels
from cpod_ros.labels.detections import read_detections
from cpod_ros.support.errors import CpodError
from support.label_files import rows_of, write_files

BOX = (10, 20, 40, 60)
KITTI = "frame id type truncated occluded alpha left top right bottom h w l x y z ry"


def labels(text, **beside):
    files = {"gt.txt": text} | {f"{name}.txt": content for name, content in beside.items()}
    return read_labels(write_files(files))


def detections(text):
    return read_detections(write_files({"det.txt": text}), lambda: "given", 1)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("frame,id,x1,y1,x2,y2\n2,7,10,20,40,60", "person"),
        ("# frame, id, x1, y1, x2, y2\n2 7 10 20 40 60", "person"),
        ("Drive 3\nID;Frame;Top;Left;Height;Width\n7;2;20;10;40;30", "person"),
        (",frame,track_id,cx,cy,w,h,label\n0,2,7,25,40,30,40,car", "car"),
        ("frame,id,x,y,w,h\n2,7,10,20,30,40,1,3,1", "car"),
        ("<frame>,<id>,<bb_left>,<bb_top>,<bb_width>,<bb_height>\n2,7,10,20,30,40", "person"),
        ("frame,id,left,top,width,height,class,flag\n2,7,10,20,30,40,3,1", "car"),
        ("frame,id,left,top,width,height,class,flag\n2,7,10,20,30,40,3,0", "ignore"),
        ("frame,id,left,top,width,height,ignore\n2,7,10,20,30,40,0", "person"),
        ("frame,id,x1,y1,x2,y2\n-,-,px,px,px,px\n2,7,10,20,40,60", "person"),
        ("frame,id,x1,y1,x2,y2,class\n2.0,7.0,10,20,40,60,car", "car"),
        ("2,7,10,20,30,40,1,3,", "car"),
        ("Boxes are left top width height in pixels\n2,7,10,20,30,40", "person"),
    ],
)
def test_numbered_labels_are_read_by_their_header(text, name):
    frames = labels(text).numbered
    assert {n: rows_of(frame) for n, frame in frames.items()} == {1: [(name, *BOX)]}
    assert frames[1].ids == ["7"]


def test_kitti_may_have_a_header_and_a_table_may_count_from_zero():
    kitti = labels(f"{KITTI}\n1 7 Car 0 0 0 10 20 40 60 2 2 4 3 1.6 20 0").numbered[1]
    assert rows_of(kitti) == [("car", *BOX)] and kitti.positions.table.tolist() == [[3, 1.6, 19, 2]]
    found = labels("frame,x1,y1,x2,y2\n0,10,20,40,60\n1,,,,")
    assert [len(frame.boxes) for frame in found.numbered.values()] == [1, 0]
    assert found.first_number == 0


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("2,10,20,40,60,0.9", "given"),
        ("2,-1,10,20,30,40,0.9,-1,-1,-1", "given"),
        ("frame,left,top,width,height,score\n2,10,20,30,40,0.9", "given"),
        ("frame,x1,y1,x2,y2,score,class\n2,10,20,40,60,0.9,2", "2"),
        ("frame,x1,y1,x2,y2,score,class\n2,10,20,40,60,0.9,-1", "given"),
        ("label\tconf\tframe\txmin\tymin\txmax\tymax\nCar\t0,9\t2\t10\t20\t40\t60", "car"),
    ],
)
def test_detections_are_read_by_their_header(text, name):
    frames = detections(text)
    assert rows_of(frames[1]) == [(name, *BOX)] and frames[1].boxes.score.tolist() == [0.9]


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (labels, "frame,id,ulx,uly,lrx,lry\n2,7,10,20,40,60", "name the columns"),
        (labels, "frame,x,y,w,h,id\n2,10,20,30,40,7", "a corner or the centre"),
        (labels, "frame,id,x1,y1,x2,y2\n2,7,10,5,20,40,60", "line 2: has 7 columns"),
        (labels, 'frame,x1,y1,x2,y2,class\n2,10,20,40,60,"car\nred"', "line 2: a quoted cell"),
        (detections, "frame,x,y,w,h,score\n2,10,20,30,40,1", "a corner or the centre"),
        (detections, "frame,id,x1,y1,x2,y2\n2,7,10,20,40,60", "frame and score"),
    ],
)
def test_a_header_that_leaves_doubt_is_refused(read, text, message):
    with pytest.raises(CpodError, match=message):
        read(text)


@pytest.mark.parametrize("delimiter", [",", ";", "\t", " ", ", "])
def test_a_table_may_start_with_many_empty_images(delimiter):
    rows = ["image class x1 y1 x2 y2", *(f"{n}.jpg" for n in range(50)), "z.jpg car 10 20 40 60"]
    frames = labels("\n".join(rows).replace(" ", delimiter)).named
    assert len(frames) == 51 and rows_of(frames["z"]) == [("car", *BOX)]


def test_mots_class_numbers_are_named_counted_or_refused(warnings):
    rows = "1,1,10,20,30,40,1,2,1"
    assert rows_of(labels(rows).numbered[0]) == [("ignore", *BOX)]
    assert "classes that no labels.txt names are ignore regions: 1 " in warnings()[0]
    assert rows_of(labels(rows, labels="person\nbus").numbered[0]) == [("bus", *BOX)]
    with pytest.raises(CpodError, match=r"line 1: has class 2, but labels\.txt names 1"):
        labels(rows, labels="person")
    with pytest.raises(CpodError, match=r"labels\.txt: the line '# ours'"):
        labels(rows, labels="# ours\nperson\nbus")

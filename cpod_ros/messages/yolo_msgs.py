"""The DetectionArray of yolo_ros, straight from its bytes. Masks and key points are passed over."""

from cpod_ros.messages.cdr import MAX_BOXES, BoxMessage, Buffer, Cursor, box_message
from cpod_ros.support.errors import FrameError


def read_yolo_boxes(data: Buffer) -> BoxMessage:
    cursor = Cursor(data)
    header, count = cursor.header(), cursor.number("I")
    if count > MAX_BOXES:
        raise FrameError(f"{count:,} boxes in a frame; the limit is {MAX_BOXES:,}")
    rows, classes, ids = [], [], []
    for _ in range(count):
        class_id, class_name = cursor.number("i"), cursor.text()
        (score,), track = cursor.reals(1), cursor.text()
        rows.append([*cursor.reals(5), score, 0, 0, 0, 0])
        classes.append(class_name or str(class_id))
        ids.append(track)
        _pass_the_rest(cursor)
    if len(cursor.data) - cursor.at >= 8:
        raise FrameError("the message is not a DetectionArray of today's yolo_msgs")
    return box_message(header, rows, classes, ids)


def _pass_the_rest(cursor: Cursor) -> None:
    _box_3d, _frame = cursor.reals(10), cursor.text()
    _height, _width, mask_points = (cursor.number(code) for code in "iiI")
    cursor.reals(2 * mask_points)
    for dimensions in (2, 3):
        for _ in range(cursor.number("I")):
            _id, _point_and_score = cursor.number("i"), cursor.reals(dimensions + 1)
    cursor.text()  # the frame of the key points in 3D

"""Write the same labels, {image name: [(class, x1, y1, x2, y2)]}, in every format."""

import json
from pathlib import Path

WIDTH, HEIGHT = 640, 360
CLASSES = ["person", "car"]


def coco(labels):
    return {
        "labels.json": json.dumps(
            {
                "images": [
                    {"id": i, "file_name": f"images/{name}"} for i, name in enumerate(labels)
                ],
                "categories": [{"id": 7 + i, "name": name} for i, name in enumerate(CLASSES)],
                "annotations": [
                    {
                        "image_id": i,
                        "category_id": 7 + CLASSES.index(c),
                        "bbox": [x1, y1, x2 - x1, y2 - y1],
                    }
                    for i, boxes in enumerate(labels.values())
                    for c, x1, y1, x2, y2 in boxes
                ],
            }
        )
    }


def bdd100k(labels):
    def entry(name, *box):
        return {"category": name, "box2d": dict(zip(("x1", "y1", "x2", "y2"), box, strict=True))}

    return {
        "labels.json": json.dumps(
            [{"name": n, "labels": [entry(*b) for b in boxes]} for n, boxes in labels.items()]
        )
    }


def label_studio(labels):
    def result(name, x1, y1, x2, y2):
        x, y = 100 / WIDTH, 100 / HEIGHT
        value = {"x": x1 * x, "y": y1 * y, "width": (x2 - x1) * x, "height": (y2 - y1) * y}
        return {"type": "rectanglelabels", "value": value | {"rectanglelabels": [name]}}

    tasks = [
        {
            "data": {"image": f"/data/upload/1/0a1b2c3d-{name}"},
            "annotations": [{"result": [result(*b) for b in boxes]}],
        }
        for name, boxes in labels.items()
    ]
    return {"labels.json": json.dumps(tasks)}


def cvat(labels):
    box = '<box label="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}"/>'
    images = (
        f'<image name="{name}">{"".join(box.format(*b) for b in boxes)}</image>'
        for name, boxes in labels.items()
    )
    return {"labels.xml": f"<annotations>{''.join(images)}</annotations>"}


def voc(labels):
    box = "<object><name>{}</name><bndbox><xmin>{}</xmin>"
    box += "<ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></object>"
    return {
        f"labels/{name[:-4]}.xml": "".join(
            ["<annotation>", *(box.format(*b) for b in boxes), "</annotation>"]
        )
        for name, boxes in labels.items()
    }


def _text_files(labels, row):
    return {
        f"labels/{name[:-4]}.txt": "".join(f"{row(*box)}\n" for box in boxes)
        for name, boxes in labels.items()
    }


def yolo(labels):
    def row(name, x1, y1, x2, y2):
        centre = f"{(x1 + x2) / 2 / WIDTH} {(y1 + y2) / 2 / HEIGHT}"
        return f"{CLASSES.index(name)} {centre} {(x2 - x1) / WIDTH} {(y2 - y1) / HEIGHT}"

    return _text_files(labels, row) | {"labels/classes.txt": "\n".join(CLASSES)}


def kitti(labels):
    return _text_files(labels, "{} 0 0 0 {} {} {} {} 0 0 0 0 0 0 0".format)


def mot(labels):
    rows = (
        f"{frame},-1,{x1},{y1},{x2 - x1},{y2 - y1},1,{CLASSES.index(name) + 1},1\n"
        for frame, boxes in enumerate(labels.values(), 1)
        for name, x1, y1, x2, y2 in boxes
    )
    return {"gt.txt": "".join(rows), "labels.txt": "\n".join(CLASSES)}


def csv(labels, title="", delimiter=",", decimal=".", end="\n", case=str):
    rows = [case("image class x1 y1 x2 y2").split()]
    for name, boxes in labels.items():
        rows += [
            [name, case(c), *(str(v).replace(".", decimal) for v in box)] for c, *box in boxes
        ] or [[name]]
    return {"labels.csv": title + "".join(delimiter.join(row) + end for row in rows)}


FORMATS = {
    write.__name__: write
    for write in (coco, bdd100k, label_studio, cvat, voc, yolo, kitti, mot, csv)
}
FORMATS |= {
    "spreadsheet": lambda labels: csv(
        labels, "\ufeffLabels, week 12;;\r\n;;;\r\n", ";", ",", "\r\n", str.title
    ),
    "tabs": lambda labels: csv(labels, "", "\t", ".", "\n\n", str.upper),
    "loud coco": lambda labels: {"labels.json": "\ufeff" + coco(labels)["labels.json"].upper()},
    "mot from a spreadsheet": lambda labels: (
        (files := mot(labels))
        | {"gt.txt": "frame;id;left\n" + files["gt.txt"].replace(",", ";").replace(".", ",")}
    ),
}


def write_labels(name, labels, folder):
    """Returns what to pass as --labels."""
    return write_files(FORMATS[name](labels), folder)


def write_files(files, folder=Path()):
    """Text as it is and all else as JSON. Returns the first file, or the folder that holds it."""
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content)
        (folder / path).write_bytes(text.encode())
    return folder / next(iter(files)).split("/")[0]


def rows_of(frame, size=None):
    """Class and corners of each box, to a tenth of a pixel."""
    boxes = frame.in_pixels(size, "").boxes
    return [(c, *box) for c, box in zip(boxes.classes, boxes.xyxy.round(1).tolist(), strict=True)]

from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpod_ros.core.picture import Picture
from cpod_ros.demo.constants import CLASSES
from cpod_ros.detector.convert import darknet
from cpod_ros.detector.detector import Detector
from cpod_ros.detector.letterbox import Letterbox
from cpod_ros.support.errors import CpodError
from cpod_ros.support.files import read_names
from support.released_network import CFG, INPUT_SIZE, WEIGHTS
from support.seeded_weights import write_seeded_weights


@pytest.mark.parametrize("name", ["yolov3-tiny", "yolov3", "yolov3-spp"])
def test_candidates_agree_with_opencvs_darknet_reader(shared, tmp_path, name):
    folder, size = shared / "models" / "darknet", (416, 256)
    cfg, weights = folder / f"{name}.cfg", folder / f"{name}.weights"
    text = cfg.read_text()
    if weights.exists():
        text = text.replace("mask = 0,1,2", "mask = 1,2,3")
    else:
        weights = write_seeded_weights(cfg, tmp_path / "seeded.weights")
    (tmp_path / "theirs.cfg").write_text(text.replace("[yolo]", "[yolo]\nthresh=0"))
    converted = darknet.convert(cfg, weights, read_names(folder / "coco.names"), size)
    (tmp_path / "m.onnx").write_bytes(converted.SerializeToString())
    detector, theirs = Detector("m.onnx"), cv2.dnn.readNetFromDarknet("theirs.cfg", str(weights))
    worst = np.zeros(2)
    for photo in sorted((shared / "data" / "photos").glob("*.jpg")):
        frame = Letterbox(detector.input).fill(Picture.from_bgr(cv2.imread(str(photo))))
        theirs.setInput(cv2.dnn.blobFromImage(frame.pixels, 1 / 255))
        rows = np.vstack(theirs.forward(theirs.getUnconnectedOutLayersNames()))
        centre, half = rows[:, :2] * size, rows[:, 2:4] * size / 2
        expected = np.hstack([centre - half, centre + half])
        for ours in detector.infer(frame)[:200]:
            distance = np.abs(expected - ours[:4]).max(axis=1)
            twin = rows[distance.argmin()]
            worst = np.maximum(worst, [distance.min(), abs(twin[5:].max() - ours[4])])
            assert twin[5 + int(ours[5])] == pytest.approx(twin[5:].max(), abs=1e-4)
    print(f"{name}: at most {worst[0]:.4f} px and {worst[1]:.1e} in score")
    assert (worst < [0.1, 1e-3]).all()


def test_a_cfg_as_people_type_it_gives_the_same_file(tmp_path):
    typed = "\ufeff; mine\n" + CFG.read_text().upper().replace("=", " = ").replace("\n", "  \r\n")
    (tmp_path / "typed.cfg").write_bytes(typed.encode())
    ours, theirs = (darknet.convert(cfg, WEIGHTS, CLASSES) for cfg in (CFG, tmp_path / "typed.cfg"))
    assert ours.SerializeToString() == theirs.SerializeToString()


@pytest.mark.parametrize(
    ("old", "new", "cut", "message"),
    [
        ("", "", 400, "ends early"),
        ("", "", -8, "2 values are left over"),
        ("leaky", "selu", 0, "line 7: .*activation=selu"),
        ("[upsample]", "[dropout]", 0, "not a layer that can be converted"),
        ("num=5", "scale_x_y=0", 0, "scale_x_y must be positive"),
        ("num=5", "new_coords=1", 0, "needs activation=logistic"),
        ("[upsample]", "[route]\nlayers=-1\ngroup_id=1", 0, "cannot take group 1 of 1"),
        ("[convolutional]", "[convolutional]\ngroups=2", 0, "groups=2 cannot be converted"),
        ("[convolutional]", "[convolutional]\nstride_x=7", 0, "stride_x=7 cannot be converted"),
        ("[convolutional]", "[convolutional]\ncoordconv=1", 0, "coordconv=1 cannot be"),
        ("classes=2", "classes=3", 0, "needs filters=40"),
        ("mask=0", "mask=9", 0, "mask must index"),
    ],
)
def test_what_does_not_fit_is_refused(tmp_path, old, new, cut, message):
    data = WEIGHTS.read_bytes()
    (tmp_path / "a.cfg").write_text(CFG.read_text().replace(old, new))
    (tmp_path / "a.weights").write_bytes(data[: len(data) - cut].ljust(len(data) - cut, b"\0"))
    with pytest.raises(CpodError, match=message):
        darknet.convert(tmp_path / "a.cfg", tmp_path / "a.weights", CLASSES, INPUT_SIZE)


@given(
    st.integers(0, 1100),
    st.integers(0, 9),
    st.text("0123456789-=,.[]e\n", max_size=8),
    st.binary(max_size=24),
)
def test_fuzzed_cfgs_and_weights_give_a_model_or_a_clear_error(work, at, cut, insert, header):
    text, cfg, weights = CFG.read_text(), work / "fuzzed.cfg", work / "fuzzed.weights"
    cfg.write_text(text[:at] + insert + text[at + cut :])
    weights.write_bytes(header + WEIGHTS.read_bytes()[len(header) :])
    with suppress(CpodError):
        assert darknet.convert(cfg, weights, CLASSES).graph.output

import gc
import itertools
import queue
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import cv2
import numpy as np
import oclnet
import pytest

TINY = np.zeros((8, 8, 3), np.uint8)


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_a_stream_gives_what_single_calls_do(yolo, street, backend):
    detector = yolo(backend=backend, classes="person")
    expected = [(frame.copy(), detector(frame)) for frame in street(5)]
    assert all(found and {each.label for each in found} == {"person"} for _, found in expected)
    for batch in (0, 2) if backend == "cpu" else (0,):
        streamed = list(detector.stream(street(5), batch=batch))
        for (frame, found), (their_frame, theirs) in zip(streamed, expected, strict=True):
            np.testing.assert_array_equal(frame, their_frame)
            np.testing.assert_allclose([each.box for each in found], [each.box for each in theirs], atol=0.01)


def test_tracks_are_drawn(yolo, street):
    tracker = oclnet.Tracker()
    ids = []
    for frame, found in yolo(backend="cpu", threshold=tracker.low_score).stream(street(4)):
        tracked, before = tracker(found), frame.copy()
        ids.append({each.track for each in tracked})
        assert found[0].track is None and "track=" in repr(tracked[0])
        assert (oclnet.draw(frame, tracked) != before).any()
    assert 1 in set.intersection(*ids)


def test_a_tracker_takes_made_up_detections():
    tracker = oclnet.Tracker()
    assert [tracker([oclnet.Detection((x, 0, 20, 20), 0.9)])[0].track for x in (0, 2, 4)] == [1, 1, 1]


def test_settings_say_where_they_come_from(yolo):
    detector = yolo(backend="cpu", nms=0.5, size=(256, 192))
    assert detector.settings()["size"] == ("256x192", "the user")
    assert (detector.nms, detector.threshold, detector.labels[16]) == (0.5, 0.25, "dog")
    with pytest.raises(TypeError, match="read already"):
        oclnet.Detector(detector.net, precision="fp16")
    with pytest.raises(TypeError, match="imread"):
        detector(None)
    with pytest.raises(oclnet.RefusedError, match="channels"):
        detector(np.zeros((3, 32, 32), np.uint8))


def test_key_points_and_masks_are_views_that_outlive_their_detection(model, photo):
    points = oclnet.Detector(model("yolo11n-pose/yolo11n-pose.onnx"), backend="cpu")(photo("astronaut"))[0].keypoints
    found = oclnet.Detector(model("yolov8n-seg/yolov8n-seg.onnx"), backend="cpu")(photo("astronaut"))[0]
    mask, (_, _, width, height), polygons = found.mask, found.mask_area, found.polygons()
    assert found.label == "person" and found.keypoints is None and found.corners is None
    del found
    gc.collect()
    assert points.shape == (17, 3) and not points.flags.owndata and points[0, 2] > 0.9
    assert mask.shape == (height, width) and set(np.unique(mask)) == {0, 255}
    assert polygons[0].shape[1] == 2


def test_classes(model, photo):
    path, labels = model("squeezenet1.1/SqueezeNet_fp16.onnx"), model("squeezenet1.1/Labels.txt")
    classifier = oclnet.Classifier(path, backend="cpu", labels=labels, std=1, top=2)
    best, second = classifier(photo("horses"))
    assert best.score > second.score and best.label in repr(best) and best.label == classifier.labels[best.class_id]
    ((_, streamed),) = classifier.stream([photo("horses")])
    assert streamed[0].class_id == best.class_id


def test_mattes_and_depth(model, photo):
    frame = photo("astronaut")
    segmenter = oclnet.Segmenter(
        model("selfie-segmentation/selfie_segmentation.onnx"), backend="cpu", order="rgb", std=255
    )
    matte = segmenter(frame)
    assert matte.shape == frame.shape[:2] and (matte < 0.001).mean() > 0.1 and (matte > 0.99).mean() > 0.1
    assert (segmenter.replace_background(frame, (1, 2, 3))[matte < 0.001] == (1, 2, 3)).all()
    assert (segmenter.replace_background(frame, np.zeros_like(frame))[matte < 0.001] == 0).all()
    assert np.abs(segmenter.remove_background(frame)[..., 3] - 255 * segmenter.matte(frame)).max() <= 1
    assert segmenter.blur_background(frame, 8)[matte < 0.001].std() < frame[matte < 0.001].std()
    assert (oclnet.draw(frame.copy(), matte) != frame).any()

    estimator = oclnet.DepthEstimator(
        model("tcmonodepth/tcmonodepth_tcsmallnet_192x320.onnx"), backend="cpu", order="rgb"
    )
    depth = estimator(frame)
    np.testing.assert_array_equal(next(estimator.stream([frame]))[1], depth)
    assert oclnet.draw_depth(depth, colour=False).flat[depth.argmax()] == 255


def test_the_upscaler_keeps_a_pictures_kind():
    upscaler = oclnet.Upscaler(backend="cpu", scale=3)
    for frame, dtype in [
        (TINY + 99, "u1"),
        (np.full((8, 8), 0.5, "f2"), "f4"),
        (np.full((8, 8, 4), 30000, ">u2"), "u2"),
    ]:
        large = upscaler(frame)
        assert large.shape == (24, 24, *frame.shape[2:]) and large.dtype == dtype
        np.testing.assert_allclose(large, frame.flat[0], rtol=0.02)


def test_an_error_in_a_stream_comes_after_the_frames_before_it():
    def failing():
        yield from [TINY] * 3
        raise KeyError("the camera")

    upscaler = oclnet.Upscaler(backend="cpu")
    for frames, error in [(failing(), KeyError), ([TINY] * 3 + [TINY.astype("i2"), TINY], oclnet.RefusedError)]:
        seen = []
        with pytest.raises(error):
            seen.extend(upscaler.stream(frames))
        assert len(seen) == 3


@pytest.mark.parametrize("live", [False, True])
def test_leaving_a_stream_ends_it(live):
    for _ in oclnet.Upscaler(backend="cpu").stream(itertools.repeat(TINY), live=live):
        break
    assert "oclnet pipeline" not in [thread.name for thread in threading.enumerate()]


def test_after_a_stream_its_iterable_is_free_again():
    def slow():
        while True:
            time.sleep(0.05)
            yield TINY

    frames, upscaler = slow(), oclnet.Upscaler(backend="cpu")
    for _ in range(2):
        for _ in upscaler.stream(frames):
            break
    assert next(frames) is TINY


def test_a_stream_that_is_kept_goes_on_without_a_gap():
    results = oclnet.Upscaler(backend="cpu").stream(TINY + number for number in range(20))
    for _ in results:
        break
    assert [frame.flat[0] for frame, _ in results] == list(range(1, 20))


def test_a_tasks_error_does_not_wait_for_the_next_frame():
    frames = queue.SimpleQueue()
    frames.put(TINY[..., :2])
    with pytest.raises(oclnet.RefusedError):
        next(oclnet.Upscaler(backend="cpu").stream(frames.get() for _ in range(2)))
    frames.put(TINY)


def test_streams_may_be_left_to_the_garbage_collector():
    upscaler, thresholds = oclnet.Upscaler(backend="cpu"), gc.get_threshold()
    gc.set_threshold(5, 1, 1)
    try:
        for _ in range(20):
            cycle = [upscaler.stream(itertools.repeat(TINY), live=True)]
            cycle.append(cycle)
            next(cycle[0])
    finally:
        gc.set_threshold(*thresholds)
    del cycle
    for _ in range(1000):
        gc.collect()  # which does nothing while another thread collects
        if not (left := [thread for thread in threading.enumerate() if thread.name == "oclnet pipeline"]):
            break
        left[0].join(0.02)
    assert not left


def test_a_live_stream_tells_of_each_frame_that_it_drops():
    all_read, seen = threading.Event(), []

    def camera():
        yield from (TINY + number for number in range(40))
        all_read.set()

    def count(dropped):
        seen.extend([None] * dropped)

    for frame, _ in oclnet.Upscaler(backend="cpu").stream(camera(), live=True, on_drop=count):
        assert frame.flat[0] == len(seen)
        seen.append(frame)
        assert all_read.wait(30)
    assert len(seen) == 40 and any(each is None for each in seen)


def test_streams_share_a_task_and_keep_their_order(yolo, street):
    frames = [frame.copy() for frame in street(3)]
    sources = [frames[:2], [frames[2][:300]]]
    detector, boxes = yolo(backend="cpu"), [[], []]
    for source, _, found in detector.streams(sources):
        boxes[source].append([each.box for each in found])
    for given, streamed in zip(sources, boxes, strict=True):
        for frame, theirs in zip(given, streamed, strict=True):
            np.testing.assert_allclose(theirs, [each.box for each in detector(frame)], atol=0.01)


def test_an_error_in_one_stream_ends_the_endless_others():
    upscaler = oclnet.Upscaler(backend="cpu")
    with pytest.raises(TypeError, match="is None"):
        list(upscaler.streams([itertools.repeat(TINY), [TINY, None]], live=[True, False]))
    with pytest.raises(oclnet.RefusedError, match="1 values for 2 sources"):
        upscaler.streams([[TINY], [TINY]], live=[True])


def test_yuv_frames_stand_for_their_bgr_pictures(yolo, street):
    i420 = cv2.cvtColor(next(street(1)), cv2.COLOR_BGR2YUV_I420)
    luma, (u, v) = i420[:576], i420[576:].reshape(2, -1)
    nv12 = np.vstack([luma, np.dstack([u, v]).reshape(-1, 768)])
    expected = [each.box for each in yolo(backend="cpu")(cv2.cvtColor(i420, cv2.COLOR_YUV2BGR_I420))]
    assert expected
    for layout, frame in {"i420": i420, "nv12": nv12}.items():
        detector = yolo(backend="cpu", yuv=oclnet.Yuv(layout, matrix="bt601", chroma="repeated"))
        for found in (detector(frame), next(detector.stream([frame]))[1]):
            np.testing.assert_allclose([each.box for each in found], expected, atol=1)
    assert oclnet.blob_from_frames(nv12, yuv="nv12").shape == (1, 3, 576, 768)
    with pytest.raises(oclnet.RefusedError, match="yuv must be one of"):
        yolo(yuv="yuyv")


def test_one_picture_is_not_streamed_by_its_rows():
    with pytest.raises(TypeError, match="one picture"):
        oclnet.Upscaler(backend="cpu").stream(TINY)


STALLING = """
import cv2
import numpy, oclnet, threading
def frames():
    yield numpy.zeros((8, 8), "u1")
    threading.Event().wait()
results = oclnet.Upscaler(backend="cpu").stream(frames())
print(next(results)[1].shape, flush=True)
"""


def test_ctrl_c_stops_a_stream_whose_source_hangs():
    code = STALLING + "next(results)"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        assert child.stdout.readline() == b"(16, 16)\n"
        child.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in child.communicate(timeout=30)[1]


def test_a_program_may_end_in_the_middle_of_a_stream():
    done = subprocess.run([sys.executable, "-c", STALLING], capture_output=True, timeout=30)
    assert done.returncode == 0 and b"terminate" not in done.stderr


def test_the_manuals_examples_run(model, photo, street, tmp_path, monkeypatch):
    root = Path(__file__).parents[2]
    (tmp_path / "yolo26n.onnx").symlink_to(model("yolo26n/yolo26n.onnx"))
    (tmp_path / "photo.jpg").symlink_to(model("images/dog.jpg"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(oclnet._native, "select_device", lambda which: None)  # spares the time of building kernels
    blocks = re.findall(r"```python\n(.*?)```", (root / "docs/python.md").read_text(), re.DOTALL)
    known = {"frames": [frame.copy() for frame in street(2)]}
    for block in blocks:
        exec(block, known)
    assert len(blocks) >= 3 and known["found"][0].label == "person"

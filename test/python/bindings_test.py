"""cv2.oclnet against NumPy and OpenCV. scripts/test-python and scripts/opencv-module build it and run this."""

import io
import os
import re
import struct
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path

import cv2
import numpy as np
from cv2 import oclnet
from numpy.testing import assert_allclose, assert_array_equal

ROOT = Path(__file__).resolve().parents[2]
RANDOM = np.random.default_rng(1)

# One cell that, whatever the picture, holds a box of half its width and a quarter of its height.
YOLO_CFG = b"""[net]\nwidth=32\nheight=32\nchannels=3
[maxpool]\nsize=32\nstride=32
[convolutional]\nfilters=6\nsize=1\nactivation=linear
[yolo]\nmask=0\nanchors=16,8\nclasses=1\nnum=1
"""
YOLO_WEIGHTS = struct.pack("<3iq24f", 0, 2, 0, 0, *[0, 0, 0, 0, 2, 3], *[0] * 18)


def setUpModule() -> None:
    oclnet.selectDevice(os.environ.get("OCLNET_TEST_DEVICE", "auto"))
    assert oclnet.getDeviceName(), "these tests need an OpenCL device"


def tensor(*shape: int) -> np.ndarray:
    return RANDOM.standard_normal(shape, dtype=np.float32)


def picture(rows: int = 12, columns: int = 16) -> np.ndarray:
    return RANDOM.integers(0, 256, (rows, columns, 3), dtype=np.uint8)


def planes(*frames: np.ndarray) -> np.ndarray:
    return np.stack(frames).transpose(0, 3, 1, 2).astype(np.float32)


def correlate(blob: np.ndarray, weights: np.ndarray) -> np.ndarray:
    windows = np.lib.stride_tricks.sliding_window_view(blob, weights.shape[2:], axis=(2, 3))  # type: ignore
    return np.einsum("nchwyx,ocyx->nohw", windows, weights, dtype=np.float64)


def softmax(scores: np.ndarray, axis: int) -> np.ndarray:
    return np.exp(scores) / np.exp(scores).sum(axis, keepdims=True)


def chain(*layers: "oclnet.Layer") -> "oclnet.Net":
    net = oclnet.Net.create()
    net.addInput("input")
    for index, layer in enumerate(layers):
        net.addLayer(f"layer{index}", layer)
    return net


class Case(unittest.TestCase):
    def assert_on_device(self, array: cv2.UMat, expected: np.ndarray, tolerance: float = 1e-4) -> None:
        self.assertIsInstance(array, cv2.UMat)
        self.assertTrue(array.handle(cv2.ACCESS_READ))
        self.assert_on_host(array.get(), expected, tolerance)

    def assert_on_host(self, array: np.ndarray, expected: np.ndarray, tolerance: float = 1e-4) -> None:
        self.assertIsInstance(array, np.ndarray)
        self.assertEqual(array.shape, expected.shape)
        assert_allclose(array, expected, rtol=0, atol=tolerance)

    def assert_both_ways(self, function: Callable, source: np.ndarray, expected: np.ndarray) -> None:
        self.assert_on_host(function(source), expected)
        self.assert_on_device(function(cv2.UMat(source)), expected)

    def scratch(self) -> Path:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name)


class Nets(Case):
    def setUp(self) -> None:
        self.weights = tensor(4, 3, 3, 3) / 255
        self.net = chain(oclnet.Layer.conv2d(self.weights), oclnet.Layer.activation(oclnet.ACTIVATION_RELU))

    def expected(self, *frames: np.ndarray) -> np.ndarray:
        return np.maximum(correlate(planes(*frames), self.weights), 0)

    def test_one_frame_is_not_a_batch_of_its_rows(self) -> None:
        frame = picture()
        self.assert_both_ways(lambda x: self.net.apply(x)[0], frame, self.expected(frame))
        self.assert_both_ways(lambda x: self.net.forward(x)[0], planes(frame), self.expected(frame))

    def test_a_list_of_frames_is_a_batch(self) -> None:
        first, second = picture(), picture()
        self.assert_on_host(self.net.apply([first, second])[0], self.expected(first, second))
        self.assert_on_device(self.net.apply((first, cv2.UMat(second)))[0], self.expected(first, second))
        self.assertRaises(cv2.error, self.net.apply, np.stack([first, second]))

    def test_kernels_run_on_the_device(self) -> None:
        blob = planes(picture())
        self.assertEqual(self.net.getActiveBackend(), oclnet.BACKEND_OPENCL)
        launches = self.net.profile(cv2.UMat(blob))
        self.assertGreater(sum(launch.milliseconds for launch in launches), 0)
        self.net.setBackend(oclnet.BACKEND_CPU)
        self.assertNotEqual([step.kernel for step in self.net.profile(blob)], [launch.kernel for launch in launches])

    def test_outputs_that_are_passed_in_are_written_in_place(self) -> None:
        first, second = picture(), picture()
        outputs = self.net.apply(cv2.UMat(first))
        self.net.apply(cv2.UMat(second), outputs)
        self.assert_on_device(outputs[0], self.expected(second))
        output = np.zeros((1, 4, 10, 14), np.float32)
        self.assertIs(self.net.apply(first, output)[0], output)
        self.assert_on_host(output, self.expected(first))
        self.assertRaisesRegex(cv2.error, "must be a cv2.UMat", self.net.apply, cv2.UMat(first), output)

    def test_views_are_read_as_they_look(self) -> None:
        frame = picture(20, 20)
        for view in frame[2:9, 3:15], frame[::-2, ::2, ::-1]:
            self.assert_on_host(self.net.apply(view)[0], self.expected(view))
        region = cv2.UMat(cv2.UMat(frame), (3, 2, 12, 7))
        self.assert_on_device(self.net.apply(region)[0], self.expected(frame[2:9, 3:15]))

    def test_tensors_are_chosen_by_name(self) -> None:
        frame = picture()
        self.assertEqual(self.net.getLayerNames(), ("layer0", "layer1"))
        assert_array_equal(self.net.getOutputShapes([[1, 3, 12, 16]]), [[1, 4, 10, 14]])
        after, before = self.net.apply(frame, names=["layer1", "layer0"])
        self.assert_on_host(after, self.expected(frame))
        self.assert_on_host(before, correlate(planes(frame), self.weights))
        self.assert_on_host(self.net.apply(frame, names="layer0")[0], before)

    def test_a_list_of_tensors_is_one_for_each_input(self) -> None:
        net = oclnet.Net.create()
        net.addInput("left")
        net.addInput("right")
        net.addLayer("difference", oclnet.Layer.arithmetic(oclnet.ARITHMETIC_SUBTRACT))
        left, right = tensor(2, 3, 4), tensor(2, 3, 1)
        self.assert_on_host(net.forward([left, right])[0], left - right)

    def test_input_parameters_apply(self) -> None:
        params = oclnet.InputParams()
        params.size, params.mean, params.scale, params.swapRB = (8, 6), (10, 20, 30), 0.5, True
        self.net.setInputParams(params)
        self.assertEqual(self.net.getInputParams().scale, (0.5,) * 4)
        self.assertEqual(params.toFrame((1, 2, 3, 4), (16, 12)), (2, 4, 6, 8))
        frame = picture()
        pixels = (cv2.resize(frame.astype(np.float32), (8, 6))[..., ::-1] - (10, 20, 30)) / 2
        self.assert_both_ways(lambda x: self.net.apply(x)[0], frame, self.expected(pixels))

    def test_clones_run_in_threads(self) -> None:
        frames = [picture() for _ in range(4)]
        with ThreadPoolExecutor(4) as pool:
            outputs = list(pool.map(lambda frame: self.net.clone().apply(frame)[0], frames))
        self.assert_on_host(np.concatenate(outputs), self.expected(*frames))

    def test_a_saved_net_is_read_from_a_path_or_from_bytes(self) -> None:
        path, frame = self.scratch() / "net.yml", picture()
        self.net.save(str(path))
        for model in path, str(path), path.read_bytes(), bytearray(path.read_bytes()), np.fromfile(path, np.uint8):
            with self.subTest(type(model).__name__):
                self.assert_on_host(oclnet.readNet(model).apply(frame)[0], self.expected(frame))

    def test_refusals_are_cv2_errors(self) -> None:
        self.assertRaisesRegex(cv2.error, "absent.onnx", oclnet.readNet, "absent.onnx")
        self.assertRaisesRegex(cv2.error, "CV_64F", self.net.forward, np.zeros((1, 3, 4, 4)))
        self.assertRaisesRegex(cv2.error, "nowhere", self.net.apply, picture(), names=["nowhere"])
        for frames in None, (), [None], "frame.png", {"frame": picture()}:
            self.assertRaises(cv2.error, self.net.apply, frames)
        for takes_object in oclnet.Detector.create, oclnet.Classifier.create, lambda x: self.net.addLayer("new", x):
            self.assertRaises(cv2.error, takes_object, None)

    def test_arrays_that_opencv_would_misread_are_refused(self) -> None:
        net, locked = chain(oclnet.Layer.softmax()), tensor(2, 2)
        locked.flags.writeable = False
        self.assertRaisesRegex(cv2.error, "empty", net.forward, tensor(2, 3, 0))
        self.assertRaisesRegex(cv2.error, "byte order", net.forward, tensor(2, 2).astype(locked.dtype.newbyteorder()))
        self.assertRaisesRegex(cv2.error, "read-only", net.forward, tensor(2, 2), locked)

    def test_a_files_name_need_not_be_utf8(self) -> None:
        path = self.scratch() / os.fsdecode(b"\xff.txt")
        path.write_text("cat\ndog\n")
        self.assertEqual(oclnet.readLabels(path), ("cat", "dog"))

    def test_calls_keep_no_reference_to_their_arrays(self) -> None:
        blob, layer = tensor(2, 3, 4), oclnet.Layer.softmax()
        references = sys.getrefcount(blob)
        for _ in range(3):
            layer.forward(blob)
            layer.forward([blob], blob)
        self.assertEqual(sys.getrefcount(blob), references)


class Layers(Case):
    def test_a_third_axis_of_a_tensor_is_not_channels(self) -> None:
        for length in 3, 512, 600:
            scores = tensor(2, 5, length)
            self.assert_both_ways(lambda x: oclnet.softmax(x, axis=2), scores, softmax(scores, 2))
            self.assert_both_ways(lambda x: oclnet.Layer.softmax(1).forward(x)[0], scores, softmax(scores, 1))
        self.assert_on_host(oclnet.softmax(tensor(2, 5, 1), axis=-1), np.ones((2, 5, 1)))
        self.assert_on_host(oclnet.softmax(scores[:, 1:4, :7]), softmax(scores[:, 1:4, :7], 1))

    def test_parameters_may_be_numbers_or_lists(self) -> None:
        blob = tensor(1, 4, 3, 3)
        leaky, clip = oclnet.ACTIVATION_LEAKY_RELU, oclnet.ACTIVATION_CLIP
        self.assert_both_ways(lambda x: oclnet.activation(x, leaky, parameters=0.5), blob, np.maximum(blob, blob / 2))
        self.assert_both_ways(lambda x: oclnet.activation(x, clip, parameters=[-1, 0.5]), blob, blob.clip(-1, 0.5))

    def test_convolution_and_pooling(self) -> None:
        blob, weights, bias = tensor(2, 3, 8, 8), tensor(5, 3, 3, 3), tensor(5)
        params = oclnet.ConvParams()
        params.stride = (2, 1)
        expected = correlate(blob, weights)[..., ::2] + bias[:, None, None]
        self.assert_both_ways(lambda x: oclnet.conv2d(x, weights, bias, params=params), blob, expected)
        maxima = blob.reshape(2, 3, 4, 2, 4, 2).max((3, 5))
        self.assert_both_ways(lambda x: oclnet.pool2d(x, oclnet.PoolParams()), blob, maxima)

    def test_fully_connected_and_lrn(self) -> None:
        rows, weights, blob = tensor(2, 6), tensor(4, 6), tensor(1, 3, 2, 2)
        self.assert_both_ways(lambda x: oclnet.fullyConnected(x, weights, None), rows, rows @ weights.T)
        params = oclnet.LrnParams()
        params.size, params.alpha, params.beta = 1, 1, 1
        self.assert_both_ways(lambda x: oclnet.lrn(x, params=params), blob, blob / (1 + blob**2))

    def test_planes_are_filtered(self) -> None:
        plane, kernel = tensor(6, 7), tensor(3, 3)
        expected = cv2.filter2D(plane, -1, kernel, delta=2, borderType=cv2.BORDER_REPLICATE)
        self.assert_both_ways(lambda x: oclnet.filterPlanes([x], [kernel], [2], slope=1)[0], plane, expected)


class Images(Case):
    def test_frames_become_a_blob_and_back(self) -> None:
        frame, params = picture(), oclnet.InputParams()
        self.assert_both_ways(lambda x: oclnet.blobFromFrames(x, params), frame, planes(frame))
        self.assert_both_ways(lambda x: oclnet.framesFromBlob(x, cv2.CV_8U, params)[0], planes(frame), frame)

    def test_a_yuv_frame_becomes_the_blob_of_its_picture(self) -> None:
        yuv, params = oclnet.YuvFormat(), oclnet.InputParams()
        yuv.layout, yuv.fullRange = oclnet.YUV_NV12, True
        params.yuv = yuv
        grey = picture()[:4, :6, 0]
        frame = np.vstack([grey, np.full((2, 6), 128, np.uint8)])
        self.assert_both_ways(lambda x: oclnet.blobFromFrames(x, params), frame, planes(np.dstack([grey] * 3)))

    def test_filters_agree_with_opencv(self) -> None:
        frame, taps = tensor(9, 11, 3), tensor(3)
        expected = cv2.sepFilter2D(frame, -1, taps, taps, borderType=cv2.BORDER_REFLECT)
        self.assert_both_ways(lambda x: oclnet.sepFilter(x, -1, taps, taps), frame, expected)
        expected = cv2.GaussianBlur(frame, (5, 5), 1.5, borderType=cv2.BORDER_REFLECT)
        self.assert_both_ways(lambda x: oclnet.gaussianBlur(x, (5, 5), 1.5), frame, expected)

    def test_masks_select_what_is_written(self) -> None:
        frame, other, mask = picture(), picture(), picture()[..., 0] // 128
        chosen = mask[..., None] != 0
        self.assert_both_ways(lambda x: oclnet.setTo(x, 7, mask), frame.copy(), np.where(chosen, 7, frame))
        self.assert_both_ways(lambda x: oclnet.setTo(x, (1, 2, 3)), frame.copy(), np.full_like(frame, (1, 2, 3)))
        self.assert_both_ways(lambda x: oclnet.copyMasked(other, x, mask), frame.copy(), np.where(chosen, other, frame))

    def test_conversion_is_right_or_refused(self) -> None:
        frame = picture()
        self.assert_both_ways(lambda x: oclnet.convertTo(x, cv2.CV_32F, alpha=0.5, beta=1), frame, frame / 2 + 1)
        try:
            self.assert_on_host(oclnet.convertTo(frame, 7), frame)  # CV_16F, which OpenCV 4.6's Python lacks
        except cv2.error as error:
            self.assertIn("CV_16F", str(error))


class Tasks(Case):
    def test_a_detector_gives_boxes_in_the_frame(self) -> None:
        detector = oclnet.Detector.create(oclnet.readNet(YOLO_CFG, YOLO_WEIGHTS))
        detector.setLabels(["thing"])
        frame = np.zeros((128, 256, 3), np.uint8)
        for source in frame, cv2.UMat(frame):
            (found,) = detector.detect(source)
            self.assertEqual((found.classId, found.label), (0, "thing"))
            assert_allclose(found.box, (64, 48, 128, 32), atol=1e-3)
            self.assertAlmostEqual(found.score, 1 / (1 + np.exp(-2)) / (1 + np.exp(-3)), 5)
        self.assertEqual(detector.getLayout(), oclnet.LAYOUT_DARKNET)
        oclnet.drawDetections(frame, [found])
        self.assertTrue(frame[79:82, 128].any() and not frame[100:].any())

    def test_a_tracker_takes_a_detectors_boxes(self) -> None:
        found = oclnet.Detection()
        found.box, found.score = (1, 2, 30, 40), 0.9
        (tracked,) = oclnet.Tracker.create().update([found])
        self.assertEqual((tracked.trackId, len(tracked.keypoints), len(tracked.polygons())), (1, 0, 0))

    def test_a_segmenter_takes_pictures_and_colours(self) -> None:
        segmenter = oclnet.Segmenter.create(chain(oclnet.Layer.slice(1, 0, 1)))
        frame = np.zeros((6, 8, 3), np.uint8)
        self.assertEqual(segmenter.segment(frame).shape, (6, 8))
        for background in (1, 2, 3), np.full_like(frame, (1, 2, 3)):
            self.assertEqual(segmenter.replaceBackground(frame, background)[0, 0].tolist(), [1, 2, 3])
        self.assertEqual(segmenter.getSettings((8, 6))[0].value, "8x6")

    def test_a_classifier_names_the_likeliest_classes(self) -> None:
        labels = self.scratch() / "labels.txt"
        labels.write_text("blue\ngrün\nred\n", encoding="utf-8")
        mean = oclnet.PoolParams()
        mean.type, mean.globalPooling = oclnet.POOL_AVERAGE, True
        classifier = oclnet.Classifier.create(chain(oclnet.Layer.pool2d(mean)))
        classifier.setLabels(oclnet.readLabels(labels))
        classes = classifier.classify(cv2.UMat(np.full((4, 4, 3), (1, 3, 2), np.uint8)))
        self.assertEqual([each.label for each in classes], ["grün", "red", "blue"])
        assert_allclose([each.score for each in classes], softmax(np.array([3, 2, 1]), 0), atol=1e-5)

    def test_the_built_in_upscaler_is_the_onnx_file(self) -> None:
        frame = cv2.GaussianBlur(picture(), (0, 0), 2)
        net = oclnet.readNet(ROOT / "models/upscale2x.onnx")
        net.setBackend(oclnet.BACKEND_CPU)
        expected = oclnet.Upscaler.create(net).upscale(frame)
        self.assertGreater(cv2.PSNR(expected, cv2.resize(frame, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)), 35)
        self.assert_on_device(oclnet.Upscaler.create().upscale(cv2.UMat(frame)), expected.astype(int), 1)


class Manual(Case):
    def test_its_code_runs(self) -> None:
        folder = self.scratch()
        for name, content in {
            "model.onnx": (ROOT / "models/upscale2x.onnx").read_bytes(),
            "yolo-fastest-1.1.cfg": YOLO_CFG,
            "yolo-fastest-1.1.weights": YOLO_WEIGHTS,
            "coco.names": b"thing\n",
        }.items():
            (folder / name).write_bytes(content)
        self.addCleanup(os.chdir, Path.cwd())
        self.addCleanup(setUpModule)  # the page selects a device too
        os.chdir(folder)

        names: dict = {"frames": [picture(), picture()]}
        with redirect_stdout(io.StringIO()) as printed:
            for code in re.findall(r"(?ms)^```python\n(.*?)^```$", (ROOT / "docs/cv2.md").read_text("utf-8")):
                exec(code, names)
        self.assertEqual(names["scores"].shape, (1, 3, 428, 428))  # twice 224, less the border of 5
        self.assertTrue(printed.getvalue().startswith("thing 0.83"))
        self.assertEqual(names["large"].shape, (24, 32, 3))


class Sample(Case):
    @unittest.skipUnless(hasattr(cv2, "VideoCapture"), "this cv2 has no videoio")
    def test_it_marks_each_frame_of_a_video(self) -> None:
        folder = self.scratch()
        for name, content in ("one.cfg", YOLO_CFG), ("one.weights", YOLO_WEIGHTS), ("one.names", b"thing\n"):
            (folder / name).write_bytes(content)
        writer = cv2.VideoWriter(str(folder / "in.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 10, (256, 128))
        for _ in range(2):
            writer.write(np.zeros((128, 256, 3), np.uint8))
        writer.release()

        files = [folder / name for name in ("one.cfg", "one.names", "in.avi", "out.avi")]
        printed = subprocess.check_output([sys.executable, ROOT / "samples/detect.py", *files], text=True)
        self.assertEqual(printed.splitlines(), [f"frame {index}: thing 0.84 at 64 48 128 32" for index in range(2)])
        _, marked = cv2.VideoCapture(str(files[-1])).read()
        self.assertGreater(marked[78:83, 128].max(), 50)


if __name__ == "__main__":
    unittest.main()

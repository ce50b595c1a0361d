import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import oclnet
import pytest
from onnx import TensorProto as Types
from onnx import helper

BACKENDS = ["cpu", "opencl"]


def onnx_model(nodes, inputs, outputs):
    def ends(described):
        return [helper.make_tensor_value_info(*each) for each in described]

    graph = helper.make_graph([helper.make_node(*each) for each in nodes], "made up", ends(inputs), ends(outputs))
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()


def negation(shape=(None, None), kind=Types.FLOAT):
    return onnx_model([("Neg", ["x"], ["y"])], [("x", kind, shape)], [("y", kind, shape)])


def in_new_process(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("backend", BACKENDS)
def test_any_array_is_taken(backend):
    net = oclnet.read_net(negation(), backend=backend)
    assert (net.device is None) == (backend == "cpu")
    x = np.arange(24, dtype=np.float32).reshape(4, 6)
    unaligned = np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(4, 6)
    for given in [x, x.T, x[::-1, ::2], x.astype("f2"), x.astype(">f8"), x.astype(int), x.tolist(), unaligned]:
        (y,) = net.forward(given)
        assert y.dtype == np.float32
        np.testing.assert_array_equal(y, -np.asarray(given, np.float32))
    with pytest.raises(TypeError, match="numbers"):
        net.forward([["a"]])


@pytest.mark.parametrize("shape", [(), (3,), (3, 1), (2, 3, 1), (2, 5, 3)])
def test_results_have_the_models_rank(shape):
    (y,) = oclnet.read_net(negation(shape), backend="cpu").forward(np.ones(shape))
    assert y.shape == shape and (y == -1).all()


def test_a_rank_may_change_with_the_input():
    model = onnx_model([("Squeeze", ["x"], ["y"])], [("x", Types.FLOAT, (None,))], [("y", Types.FLOAT, None)])
    net = oclnet.read_net(model, backend="cpu")
    assert [net.forward(x)[0].shape for x in ([1], [1, 2, 3], [1])] == [(), (3,), ()]


def test_integers_are_exact_or_refused():
    net = oclnet.read_net(negation((None,), Types.INT64), backend="cpu")
    assert net.forward([20240131])[0].tolist() == [-20240131]
    for wrong in ([1 << 31], [0.5], [float("nan")]):
        with pytest.raises(oclnet.RefusedError, match="whole numbers"):
            net.forward(wrong)


def test_a_result_may_have_no_rows():
    model = onnx_model([("NonZero", ["x"], ["y"])], [("x", Types.FLOAT, (2, 3))], [("y", Types.INT64, (2, None))])
    assert oclnet.read_net(model, backend="cpu").forward(np.zeros((2, 3)))[0].shape == (2, 0)


def test_values_and_state():
    ends = [(name, Types.FLOAT, (1, 2)) for name in ("x", "gain", "before", "sum")]
    model = onnx_model([("Mul", ["x", "gain"], ["t"]), ("Add", ["t", "before"], ["sum"])], ends[:3], ends[3:])
    net = oclnet.read_net(model, backend="cpu", values={"gain": 2}, state={"sum": "before"})
    assert net.inputs == {"x": (1, 2), "gain": (1, 2), "before": (1, 2)}

    def step(on):
        return on.forward([[1, 10]], outputs="sum")[0].tolist()

    assert [step(net), step(net), step(net.clone())] == [[[2, 20]], [[4, 40]], [[2, 20]]]
    net.reset_state()
    net.set_value("gain", [[3, 1]])
    assert step(net) == [[3, 10]]


def test_frames_go_in_by_the_keywords():
    net = oclnet.read_net(
        negation((None, 3, None, None)), backend="cpu", size=(4, 2), order="rgb", mean=10, std=(1, 2, 4)
    )
    frame = np.full((6, 6, 3), (50, 30, 20), np.uint8)
    for frames, count in [(frame, 1), ([frame, frame[:3]], 2), (np.stack([frame] * 3), 3)]:
        (y,) = net.apply(frames)
        assert y.shape == (count, 3, 2, 4) and (y == -10).all()


def test_a_saved_net_comes_back_under_any_name(tmp_path):
    path = tmp_path / os.fsdecode(b"n\xe9t.yml.gz")
    oclnet.read_net(negation(), backend="cpu").save(path)
    assert oclnet.read_net(path, backend="cpu").forward([[1]])[0] == -1


def test_errors_have_kinds_and_name_the_cause(tmp_path):
    with pytest.raises(oclnet.RefusedError, match="absent.onnx"):
        oclnet.read_net(tmp_path / "absent.onnx")
    with pytest.raises(ValueError, match="'fp32', 'fp16'"):
        oclnet.read_net(negation(), backend="cpu", precision="half")
    with pytest.raises(TypeError, match="'sise'"):
        oclnet.read_net(negation(), sise=(1, 1))
    with pytest.raises(oclnet.Error, match="no OpenCL device matches"):
        oclnet.read_net(negation(), device="nothing")
    with pytest.raises(oclnet.DeviceError, match="CPU path"):
        oclnet.read_net(negation(), backend="cpu").verify()


def test_reports(tmp_path):
    net = oclnet.read_net(negation((2, 3)), device=oclnet.devices()[0].index)
    assert oclnet.devices()[0].name in repr(net)
    assert "1 steps after fusion" in net.inspect()
    assert "agrees with the CPU path" in net.verify()
    oclnet.set_cache_directory(tmp_path)
    try:
        assert oclnet.cache_directory() == tmp_path
        assert "no layer with a choice" in net.tune()
    finally:
        oclnet.set_cache_directory(None)


def test_a_net_works_on_any_thread():
    net = oclnet.read_net(negation(), backend="opencl")
    with ThreadPoolExecutor(3) as pool:
        assert [y[0].item() for y in pool.map(lambda x: net.clone().forward([[x]]), range(6))] == [
            0,
            -1,
            -2,
            -3,
            -4,
            -5,
        ]


def test_a_call_releases_the_gil():
    upscaler, frame, ticks = oclnet.Upscaler(backend="cpu"), np.zeros((400, 400, 3), np.uint8), 0
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that only a release lets this thread run
    try:
        worker = threading.Thread(target=upscaler, args=[frame])
        worker.start()
        while worker.is_alive():
            ticks += 1
            worker.join(0.0001)
    finally:
        sys.setswitchinterval(interval)
    assert ticks > 10


@pytest.mark.parametrize("imports", ["cv2, oclnet", "oclnet, cv2", "oclnet"])
def test_it_works_beside_cv2_and_without(imports):
    code = f"import sys, numpy, {imports}\nprint(oclnet.Upscaler(backend='cpu')(numpy.zeros((8, 9), 'u1')).shape)\n"
    code += "print('cv2' in sys.modules and cv2.blur(numpy.ones((3, 3)), (3, 3)).size)"
    assert in_new_process(code) == f"(16, 18)\n{9 if 'cv2' in imports else False}\n"


def test_without_a_driver_it_runs_on_the_cpu_path_and_says_why(tmp_path):
    code = "import numpy, oclnet\nprint(oclnet.devices())\nup = oclnet.Upscaler()\n"
    code += "print(up.net.device, next(up.stream([numpy.zeros((8, 9), 'u1')]))[1].shape)"
    listed, result = in_new_process(code, OCL_ICD_VENDORS=str(tmp_path)).splitlines()
    assert listed.startswith("[]") and "driver" in listed
    assert result == "None (16, 18)"


def test_the_image_functions():
    image = np.arange(36, dtype=np.uint8).reshape(3, 4, 3)
    blob = oclnet.blob_from_frames(image, order="rgb", std=2)
    np.testing.assert_array_equal(blob[0], image[..., ::-1].transpose(2, 0, 1) / 2)
    np.testing.assert_array_equal(oclnet.frames_from_blob(blob, order="rgb", std=2)[0], image)
    assert (oclnet.sep_filter(image, [-1, 1], dtype=np.int16)[:, 1:] == 3).all()
    assert oclnet.gaussian_blur(image, taps=(3, 3))[1, 1].tolist() == image[1, 1].tolist()
    assert oclnet.convert_to([0.25, 300, np.nan], np.uint8, 10).tolist() == [2, 255, 0]
    assert oclnet.convert_to(image, np.float16, 0.5)[2, 3, 2] == 17.5

    changed = image.copy()
    oclnet.set_to(changed[:, ::2], (1, 2, 3), [[1, 0]] * 3)
    assert (changed[:, 0] == (1, 2, 3)).all() and (changed[:, 1:] == image[:, 1:]).all()
    oclnet.copy_masked(image, changed, np.ones((3, 4), bool))
    np.testing.assert_array_equal(changed, image)

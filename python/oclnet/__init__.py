"""Vision networks on video frames, on any OpenCL device. Frames are NumPy arrays in BGR, as cv2 gives them.

>>> detector = oclnet.Detector("yolo26n.onnx")
>>> for frame, found in detector.stream(frames):
...     oclnet.draw(frame, found)
"""

from ._devices import Device, DeviceList, cache_directory, devices, set_cache_directory
from ._drawing import draw, draw_depth
from ._image import blob_from_frames, convert_to, copy_masked, frames_from_blob, gaussian_blur, sep_filter, set_to
from ._native import Classification, Detection, DeviceError, Error, OutOfMemoryError, RefusedError
from ._native import version as __version__
from ._net import Net, read_labels, read_net
from ._settings import Yuv
from ._tasks import Classifier, DepthEstimator, Detector, Segmenter, Setting, Tracker, Upscaler

__all__ = [
    "Classification",
    "Classifier",
    "DepthEstimator",
    "Detection",
    "Detector",
    "Device",
    "DeviceError",
    "DeviceList",
    "Error",
    "Net",
    "OutOfMemoryError",
    "RefusedError",
    "Segmenter",
    "Setting",
    "Tracker",
    "Upscaler",
    "Yuv",
    "__version__",
    "blob_from_frames",
    "cache_directory",
    "convert_to",
    "copy_masked",
    "devices",
    "draw",
    "draw_depth",
    "frames_from_blob",
    "gaussian_blur",
    "read_labels",
    "read_net",
    "sep_filter",
    "set_cache_directory",
    "set_to",
]

# So that tracebacks and help() show the names that users write.
for _public in map(globals().get, __all__):
    if isinstance(_public, type):
        _public.__module__ = __name__

// The answers of the tasks, which users get as they are here.
#include "casters.hpp"

namespace cv::oclnet::python {
namespace {

using namespace nb::literals;

/// A row for each point. None if there are none.
template <class Point>
std::optional<nb::ndarray<nb::numpy, float, nb::ndim<2>>> viewOf(std::vector<Point>& points)
{
    if (points.empty())
        return std::nullopt;
    return nb::ndarray<nb::numpy, float, nb::ndim<2>>(points.data(), {points.size(), sizeof(Point) / sizeof(float)});
}

void makeDetection(Detection* place, const Rect2f& box, float score, int classId, const std::optional<String>& label)
{
    Detection& made = *new (place) Detection;
    made.box = box;
    made.score = score;
    made.classId = classId;
    made.label = label.value_or(std::to_string(classId));
}

nb::str describe(const Detection& found)
{
    const Rect2f& box = found.box;
    return nb::str("Detection({!r}, score={:.3f}, box=({:.1f}, {:.1f}, {:.1f}, {:.1f}){}{}{})")
        .format(found.label, found.score, box.x, box.y, box.width, box.height,
                found.trackId > 0 ? ", track=" + std::to_string(found.trackId) : "",
                found.keypoints.empty() ? "" : ", with keypoints", found.mask.empty() ? "" : ", with a mask");
}

std::vector<Mat> polygonsOf(const Detection& found)
{
    std::vector<Mat> polygons;
    for (const std::vector<Point>& polygon : found.polygons())
        polygons.push_back(Mat(polygon, true).reshape(1));
    return polygons;
}

} // namespace

void addResults(nb::module_& module)
{
    nb::class_<Detection>(module, "Detection", "An object in a frame. All places are in the frame's pixels.")
        .def("__init__", makeDetection, "box"_a, "score"_a = 1.f, "class_id"_a = 0, "label"_a = nb::none())
        .def("__repr__", describe)
        .def_rw("class_id", &Detection::classId, "The class's number, from 0.")
        .def_rw("label", &Detection::label, "The class's name, or its number if it has none.")
        .def_rw("score", &Detection::score, "From 0 to 1.")
        .def_rw("box", &Detection::box, "x, y, width and height.")
        .def_prop_ro(
            "track",
            [](const Detection& found) { return found.trackId > 0 ? std::optional(found.trackId) : std::nullopt; },
            "The id that a Tracker has given it, from 1.")
        .def_prop_ro(
            "keypoints", [](Detection& found) { return viewOf(found.keypoints); },
            "x, y and a score for each, if the model has them.")
        .def_prop_ro(
            "corners", [](Detection& found) { return viewOf(found.corners); },
            "x and y of a turned box's four corners.")
        .def_prop_ro(
            "mask",
            [](const Detection& found) { return found.mask.empty() ? std::nullopt : std::optional(found.mask); },
            "255 on the object and 0 off it, if the model has masks. It covers mask_area.")
        .def_ro("mask_area", &Detection::maskArea, "x, y, width and height of the mask in the frame.")
        .def("polygons", polygonsOf, "The mask's outer contours, each with a row of x and y for a point.");

    nb::class_<Classification>(module, "Classification", "What a frame may show.")
        .def("__repr__",
             [](const Classification& found) {
                 return nb::str("Classification({!r}, score={:.3f})").format(found.label, found.score);
             })
        .def_ro("class_id", &Classification::classId, "The class's number, from 0.")
        .def_ro("label", &Classification::label, "The class's name, or its number if it has none.")
        .def_ro("score", &Classification::score, "A probability.");

    module.def(
        "draw_detections", [](Picture frame, const std::vector<Detection>& found) { drawDetections(frame, found); },
        WithoutGil());
    module.def(
        "draw_segmentation", [](Picture frame, const Mat& map) { drawSegmentation(frame, map); }, WithoutGil());
    const auto depthPicture = [](const Mat& depth, bool inColour) {
        Mat picture;
        drawDepth(depth, picture, inColour);
        return picture;
    };
    module.def("draw_depth", depthPicture, WithoutGil());
}

} // namespace cv::oclnet::python

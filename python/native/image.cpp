#include "casters.hpp"

namespace cv::oclnet::python {
namespace {

void addInputParams(nb::module_& module)
{
    nb::class_<YuvFormat>(module, "YuvFormat")
        .def(nb::init<>())
        .def_rw("layout", &YuvFormat::layout)
        .def_rw("matrix", &YuvFormat::matrix)
        .def_rw("full_range", &YuvFormat::fullRange)
        .def_rw("chroma", &YuvFormat::chroma);
    nb::class_<InputParams>(module, "InputParams")
        .def(nb::init<>())
        .def_rw("size", &InputParams::size)
        .def_rw("fit_size", &InputParams::fitSize)
        .def_rw("mean", &InputParams::mean)
        .def_rw("scale", &InputParams::scale)
        .def_rw("pad", &InputParams::padValue)
        .def_rw("fit", &InputParams::fit)
        .def_rw("interpolation", &InputParams::interpolation)
        .def_rw("swap_rb", &InputParams::swapRB)
        .def_rw("transpose", &InputParams::transpose)
        .def_rw("yuv", &InputParams::yuv);
}

Mat blobOf(const std::vector<Picture>& frames, const InputParams& params, int channels)
{
    Mat blob;
    blobFromFrames(std::vector<Mat>(frames.begin(), frames.end()), blob, params, channels);
    return blob;
}

std::vector<Mat> framesOf(const Mat& blob, int depth, const InputParams& params)
{
    std::vector<Mat> frames;
    framesFromBlob(blob, frames, depth, params);
    return frames;
}

/// Of a function from a picture to a picture, one that returns its result.
template <class... Arguments>
auto returning(void (*function)(InputArray, OutputArray, Arguments...))
{
    return [function](const Picture& src,
                      std::conditional_t<std::is_same_v<Arguments, InputArray>, const Mat&, Arguments>... arguments) {
        Mat dst;
        function(src, dst, arguments...);
        return dst;
    };
}

} // namespace

void addImageFunctions(nb::module_& module)
{
    addInputParams(module);
    module.def("blob_from_frames", blobOf, WithoutGil());
    module.def("frames_from_blob", framesOf, WithoutGil());
    module.def("sep_filter", returning(sepFilter), WithoutGil());
    module.def("gaussian_blur", returning(gaussianBlur), WithoutGil());
    module.def("convert_to", returning(convertTo), WithoutGil());
    module.def(
        "set_to", [](Picture dst, const Scalar& value, const Picture& mask) { setTo(dst, value, mask); }, WithoutGil());
    module.def(
        "copy_masked", [](const Picture& src, Picture dst, const Picture& mask) { copyMasked(src, dst, mask); },
        WithoutGil());
}

} // namespace cv::oclnet::python

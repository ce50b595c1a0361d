#include "casters.hpp"

namespace cv::oclnet::python {
namespace {

constexpr size_t mostAxes = 32; // of a Mat

/// By OpenCV's depth.
constexpr nb::dlpack::dtype dataTypes[] = {
    nb::dtype<uchar>(),  nb::dtype<schar>(),
    nb::dtype<ushort>(), nb::dtype<short>(),
    nb::dtype<int>(),    nb::dtype<float>(),
    nb::dtype<double>(), {static_cast<uint8_t>(nb::dlpack::dtype_code::Float), 16, 1}};

} // namespace

bool viewAsMat(const Array& array, bool asPicture, Mat& view)
{
    const auto depth =
        static_cast<int>(std::find(std::begin(dataTypes), std::end(dataTypes), array.dtype()) - dataTypes);
    if (depth == static_cast<int>(std::size(dataTypes)) || array.ndim() > mostAxes || array.size() > INT_MAX)
        return false;
    std::vector<int> shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
    const int channels = asPicture && shape.size() == 3 && shape[2] >= 1 && shape[2] <= 4 ? shape[2] : 0;
    shape.resize(std::max<size_t>(shape.size() - (channels > 0), 2), 1);
    view = Mat(shape, CV_MAKETYPE(depth, std::max(channels, 1)), const_cast<void*>(array.data()));
    return true;
}

nb::object toNumpy(const Mat& matrix)
{
    // A Mat that does not own its memory is a view of an argument.
    auto owned = std::make_unique<Mat>((matrix.u && matrix.isContinuous()) || matrix.empty() ? matrix : matrix.clone());
    std::vector<size_t> shape(matrix.size.p, matrix.size.p + std::max(matrix.dims, 1));
    if (matrix.channels() > 1)
        shape.push_back(matrix.channels());
    void* data = owned->data ? owned->data : static_cast<void*>(owned.get());
    const nb::capsule owner(owned.release(), [](void* mat) noexcept { delete static_cast<Mat*>(mat); });
    return nb::ndarray<nb::numpy>(data, shape.size(), shape.data(), owner, nullptr, dataTypes[matrix.depth()]).cast();
}

} // namespace cv::oclnet::python

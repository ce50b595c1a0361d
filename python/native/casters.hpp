// How OpenCV's types and strings cross to Python and back.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <opencv2/oclnet.hpp>

namespace cv::oclnet::python {

namespace nb = nanobind;

/// A Mat is a tensor of one channel. This one is a picture, whose third axis in NumPy is its channels.
struct Picture : Mat
{
    Picture() = default;
    Picture(Mat picture) : Mat(std::move(picture)) {}
};

using Array = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

/// A view, for as long as the array lives. False if no Mat has its type or shape.
bool viewAsMat(const Array& array, bool asPicture, Mat& view);
/// Shares the Mat's memory, and keeps it alive.
nb::object toNumpy(const Mat& matrix);

/// For `def`: the GIL is released during the call.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

void addNets(nb::module_& module);
void addTasks(nb::module_& module);
void addResults(nb::module_& module);
void addImageFunctions(nb::module_& module);

} // namespace cv::oclnet::python

// NOLINTBEGIN(readability-identifier-naming): nanobind's names
namespace nanobind::detail {

template <class Matrix>
struct type_caster<Matrix, enable_if_t<std::is_base_of_v<cv::Mat, Matrix>>>
{
    NB_TYPE_CASTER(Matrix, const_name("numpy.typing.NDArray[typing.Any]"))

    bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept
    {
        cv::oclnet::python::Array array;
        return try_cast(source, array, false) &&
               cv::oclnet::python::viewAsMat(array, !std::is_same_v<Matrix, cv::Mat>, value);
    }

    static handle from_cpp(const cv::Mat& matrix, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept
    try
    {
        return cv::oclnet::python::toNumpy(matrix).release();
    }
    catch (...)
    {
        return PyErr_NoMemory();
    }
};

/// Names in models and of files may be any bytes. Those that are not UTF-8 go both ways as Python's paths do.
template <>
struct type_caster<std::string>
{
    NB_TYPE_CASTER(std::string, const_name("str"))

    bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept
    {
        const object encoded = steal(PyUnicode_AsEncodedString(source.ptr(), "utf-8", "surrogateescape"));
        if (!encoded.is_valid())
        {
            PyErr_Clear();
            return false;
        }
        value.assign(PyBytes_AsString(encoded.ptr()), PyBytes_Size(encoded.ptr()));
        return true;
    }

    static handle from_cpp(const std::string& words, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept
    {
        return PyUnicode_DecodeUTF8(words.data(), static_cast<Py_ssize_t>(words.size()), "surrogateescape");
    }
};

/// A struct that Python knows as a tuple. `Members::tie(value)` has references to its numbers.
template <class Struct, class Tuple, class Members>
struct tuple_like_caster
{
    NB_TYPE_CASTER(Struct, make_caster<Tuple>::Name)

    bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept
    {
        Tuple numbers;
        const bool fits = try_cast(source, numbers);
        Members::tie(value) = numbers;
        return fits;
    }

    static handle from_cpp(Struct given, rv_policy policy, cleanup_list* cleanup) noexcept
    {
        return make_caster<Tuple>::from_cpp(Tuple(Members::tie(given)), policy, cleanup);
    }
};

struct opencv_members
{
    static auto tie(cv::Size& size) { return std::tie(size.width, size.height); }
    static auto tie(cv::Point& point) { return std::tie(point.x, point.y); }
    static auto tie(cv::Scalar& all) { return std::tie(all[0], all[1], all[2], all[3]); }
    template <class T>
    static auto tie(cv::Rect_<T>& box)
    {
        return std::tie(box.x, box.y, box.width, box.height);
    }
};

template <>
struct type_caster<cv::Size> : tuple_like_caster<cv::Size, std::tuple<int, int>, opencv_members>
{
};

template <>
struct type_caster<cv::Point> : tuple_like_caster<cv::Point, std::tuple<int, int>, opencv_members>
{
};

template <class T>
struct type_caster<cv::Rect_<T>> : tuple_like_caster<cv::Rect_<T>, std::tuple<T, T, T, T>, opencv_members>
{
};

template <class Four>
struct type_caster<Four, enable_if_t<std::is_base_of_v<cv::Scalar, Four>>>
    : tuple_like_caster<Four, std::tuple<double, double, double, double>, opencv_members>
{
};

} // namespace nanobind::detail
// NOLINTEND(readability-identifier-naming)

// How Python's objects become the arguments of cv2.oclnet. OpenCV includes this in its generated bindings.
//
// OpenCV's own conversions would misread what people naturally pass, without a word: one array where a list may stand
// as a list of its rows, a tensor of three axes as a picture with channels, a number as (number, 0, 0, 0). A generated
// wrapper converts each argument with pyopencv_to_safe, after `using namespace` of its own module, so the overloads in
// cv::oclnet below take the place of OpenCV's template for our functions and for no others.
#ifdef HAVE_OPENCV_OCLNET

// OpenCV 4.6 cannot convert a Rect2f. A version that can does not look here.
template <>
struct PyOpenCV_Converter<Rect2f>
{
    static PyObject* from(const Rect2f& box) { return pyopencv_from(Rect2d(box)); }

    static bool to(PyObject* object, Rect2f& box, const ArgInfo& info)
    {
        Rect2d wide = box;
        const bool converted = pyopencv_to(object, wide, info);
        box = wide;
        return converted;
    }
};

namespace cv {
namespace oclnet {
namespace python {

static bool isGiven(PyObject* object)
{
    return object && object != Py_None;
}

static bool isNumber(PyObject* object)
{
    return PyFloat_Check(object) || PyLong_Check(object) || PyArray_IsScalar(object, Number);
}

static bool isUMat(PyObject* object)
{
    Ptr<UMat>* unused = nullptr;
    return pyopencv_UMat_getp(object, unused);
}

/// Whether an array's third axis is a picture's channels. `wrapper` is the name of the generated function.
static bool isPicture(const std::string& argument, const std::string& wrapper)
{
    if (argument != "src" && argument != "dst")
        return argument == "frame" || argument == "frames" || argument == "mask";
    for (const char* function : {"sepFilter", "gaussianBlur", "setTo", "copyMasked", "convertTo", "upscale"})
        if (wrapper.substr(wrapper.rfind('_') + 1) == function)
            return true;
    return false;
}

/// The same memory, with the channels as a third axis.
static Mat withChannelsAsAxis(const Mat& picture)
{
    const int sizes[] = {picture.rows, picture.cols, picture.channels()};
    const size_t steps[] = {picture.step[0], picture.elemSize()};
    Mat tensor(3, sizes, picture.depth(), picture.data, steps);
    tensor.allocator = picture.allocator;
    tensor.u = picture.u; // which owns the NumPy array
    tensor.addref();
    return tensor;
}

static bool toArray(PyObject* object, Mat& array, const ArgInfo& info, bool picture)
{
    if (picture || !isGiven(object))
        return ::pyopencv_to_safe(object, array, info);

    if (!info.outputarg && (isNumber(object) || PyList_Check(object) || PyTuple_Check(object)))
    {
        PySafeObject numbers(PyArray_FROMANY(object, NPY_DOUBLE, 0, 0, NPY_ARRAY_DEFAULT));
        PyObject* const converted = numbers;
        return converted && toArray(converted, array, info, picture);
    }
    if (!::pyopencv_to_safe(object, array, info))
        return false;
    if (PyArray_Check(object) && PyArray_NDIM(reinterpret_cast<PyArrayObject*>(object)) == 3 && array.dims == 2)
        array = withChannelsAsAxis(array);
    return true;
}

/// A wrapper takes all its arrays as UMats if one of them is.
static bool toArray(PyObject* object, UMat& array, const ArgInfo& info, bool picture)
{
    if (!isGiven(object))
        return true;
    if (isUMat(object))
    {
        if (!::pyopencv_to_safe(object, array, info))
            return false;
        // cv2.UMat(tensor) has made channels of a third axis.
        const int sizes[] = {array.rows, array.cols, array.channels()};
        if (!picture && array.dims == 2 && array.channels() > 1 && array.isContinuous())
            array = array.reshape(1, 3, sizes);
        return true;
    }
    if (info.outputarg) // a copy would be written, and the caller's array left as it was
        return failmsg("'%s' must be a cv2.UMat when another argument is", info.name) != 0;

    Mat host;
    if (!toArray(object, host, info, picture))
        return false;
    ERRWRAP2(host.copyTo(array));
    return true;
}

/// A list or a tuple is several arrays, and anything else is one.
template <class Array>
static bool toArrays(PyObject* object, std::vector<Array>& arrays, const ArgInfo& info, bool pictures)
{
    if (!isGiven(object))
        return true;
    if (!PyList_Check(object) && !PyTuple_Check(object))
    {
        arrays.resize(1);
        return toArray(object, arrays[0], info, pictures);
    }
    arrays.resize(static_cast<size_t>(PySequence_Size(object)));
    for (size_t index = 0; index < arrays.size(); ++index)
    {
        PySafeObject item(PySequence_GetItem(object, static_cast<Py_ssize_t>(index)));
        if (!toArray(item, arrays[index], info, pictures))
            return false;
    }
    return true;
}

} // namespace python

typedef std::vector<Detection> vector_Detection;
typedef std::vector<std::vector<int>> vector_vector_int;

static bool pyopencv_to_safe(PyObject* object, Mat& array, const ArgInfo& info,
                             const char* wrapper = __builtin_FUNCTION())
{
    return python::toArray(object, array, info, python::isPicture(info.name, wrapper));
}

static bool pyopencv_to_safe(PyObject* object, UMat& array, const ArgInfo& info,
                             const char* wrapper = __builtin_FUNCTION())
{
    return python::toArray(object, array, info, python::isPicture(info.name, wrapper));
}

static bool pyopencv_to_safe(PyObject* object, std::vector<Mat>& arrays, const ArgInfo& info,
                             const char* wrapper = __builtin_FUNCTION())
{
    return python::toArrays(object, arrays, info, python::isPicture(info.name, wrapper));
}

static bool pyopencv_to_safe(PyObject* object, std::vector<UMat>& arrays, const ArgInfo& info,
                             const char* wrapper = __builtin_FUNCTION())
{
    return python::toArrays(object, arrays, info, python::isPicture(info.name, wrapper));
}

/// A pathlib.Path will do for a string.
static bool pyopencv_to_safe(PyObject* object, String& text, const ArgInfo& info)
{
    if (!object || !PyObject_HasAttrString(object, "__fspath__"))
        return ::pyopencv_to_safe(object, text, info);
    PySafeObject path(PyObject_CallMethod(object, "__fspath__", nullptr));
    PyObject* const converted = path;
    return converted && ::pyopencv_to_safe(converted, text, info);
}

/// A string is one name, not a name for each letter.
static bool pyopencv_to_safe(PyObject* object, std::vector<String>& names, const ArgInfo& info)
{
    if (!object || !PyUnicode_Check(object))
        return ::pyopencv_to_safe(object, names, info);
    names.resize(1);
    return ::pyopencv_to_safe(object, names[0], info);
}

/// A model's bytes are copied at once, where OpenCV would make an integer object of each.
static bool pyopencv_to_safe(PyObject* object, std::vector<uchar>& bytes, const ArgInfo& info)
{
    if (!python::isGiven(object))
        return true;
    PySafeObject buffer(PyBytes_FromObject(object));
    PyObject* const converted = buffer;
    if (!converted)
        return false;
    const char* const start = PyBytes_AsString(converted);
    const char* const end = start + PyBytes_Size(converted);
    ERRWRAP2(bytes.assign(start, end));
    return true;
}

/// OpenCV 4.6 knows no float16, and would hand out the bits of such a result as integers.
static PyObject* pyopencv_from(const Mat& array)
{
    PyObject* const result = ::pyopencv_from(array);
    if (!result || !PyArray_Check(result) || array.depth() != CV_16F ||
        PyArray_TYPE(reinterpret_cast<PyArrayObject*>(result)) == NPY_HALF)
        return result;
    Py_DECREF(result);
    PyErr_SetString(opencv_error, "this version of OpenCV cannot return CV_16F as a NumPy array");
    return nullptr;
}

} // namespace oclnet
} // namespace cv

/// `params.scale = 1 / 255` means every channel. A field's setter sees no namespace of ours, so all modules' Scalars
/// come through here, and the others' pass unchanged.
static bool pyopencv_to_safe(PyObject* object, Scalar& scalar, const ArgInfo& info,
                             const char* wrapper = __builtin_FUNCTION())
{
    if (!object || !oclnet::python::isNumber(object) || !std::strstr(wrapper, "oclnet_InputParams_set_"))
        return pyopencv_to_safe<Scalar>(object, scalar, info);
    const double value = PyFloat_AsDouble(object);
    if (PyErr_Occurred())
        return false;
    scalar = Scalar::all(value);
    return true;
}

#endif

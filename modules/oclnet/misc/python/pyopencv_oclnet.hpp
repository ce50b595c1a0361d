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

static bool isList(PyObject* object)
{
    return PyList_Check(object) || PyTuple_Check(object);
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
        return argument == "frame" || argument == "frames" || argument == "mask" || argument == "background" ||
               argument == "picture";
    for (const char* function : {"sepFilter", "gaussianBlur", "setTo", "copyMasked", "convertTo", "upscale",
                                 "blurBackground", "replaceBackground", "removeBackground"})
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

static bool fromNumPy(PyArrayObject* source, Mat& array, const ArgInfo& info, bool picture)
{
    if (PyArray_ISBYTESWAPPED(source))
        return failmsg("'%s' is not in this machine's byte order", info.name) != 0;
    if (info.outputarg && !PyArray_ISWRITEABLE(source))
        return failmsg("'%s' is read-only", info.name) != 0;
    if (PyArray_SIZE(source) == 0) // OpenCV would take 0 channels for 512
        return true;
    if (!::pyopencv_to_safe(reinterpret_cast<PyObject*>(source), array, info))
        return false;
    if (!picture && PyArray_NDIM(source) == 3 && array.dims == 2)
        array = withChannelsAsAxis(array);
    return true;
}

static bool toArray(PyObject* object, Mat& array, const ArgInfo& info, bool picture)
{
    if (object && PyArray_Check(object))
        return fromNumPy(reinterpret_cast<PyArrayObject*>(object), array, info, picture);
    if (picture || info.outputarg || !object || !(isNumber(object) || isList(object)))
        return ::pyopencv_to_safe(object, array, info);
    PySafeObject numbers(PyArray_FROMANY(object, NPY_DOUBLE, 0, 0, NPY_ARRAY_DEFAULT));
    PyObject* const converted = numbers;
    return converted && toArray(converted, array, info, picture);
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

/// A pathlib.Path will do for a string. So will a file's name that is no UTF-8, on which OpenCV's conversion crashes.
static bool toText(PyObject* object, String& text, const ArgInfo& info)
{
    if (object && PyObject_HasAttrString(object, "__fspath__"))
    {
        PySafeObject path(PyObject_CallMethod(object, "__fspath__", nullptr));
        PyObject* const name = path;
        return name && toText(name, text, info);
    }
    if (!isGiven(object))
        return true;
    if (!PyUnicode_Check(object)) // OpenCV 5 would take bytes, and so a model's content for its file's name
        return failmsg("'%s' must be a str", info.name) != 0;
    PySafeObject encoded(PyUnicode_AsEncodedString(object, "utf-8", "surrogateescape"));
    PyObject* const bytes = encoded;
    if (bytes)
        text = PyBytes_AsString(bytes);
    return bytes != nullptr;
}

/// With `several`, converts each element of a sequence. Otherwise the object is the only element.
template <class Element, class Convert>
static bool toVector(PyObject* object, bool several, std::vector<Element>& elements, const Convert& convert)
{
    const Py_ssize_t count = several ? PySequence_Size(object) : 1;
    if (count < 0)
        return false;
    elements.resize(static_cast<size_t>(count));
    if (!several)
        return convert(object, elements[0]);
    for (Py_ssize_t index = 0; index < count; ++index)
    {
        PySafeObject owner(PySequence_GetItem(object, index));
        PyObject* const item = owner;
        if (!item || !convert(item, elements[static_cast<size_t>(index)]))
            return false;
    }
    return true;
}

/// A list or a tuple is several arrays, and anything else is one.
template <class Array>
static bool toArrays(PyObject* object, std::vector<Array>& arrays, const ArgInfo& info, bool pictures)
{
    const auto convert = [&](PyObject* item, Array& array) { return toArray(item, array, info, pictures); };
    return !isGiven(object) || toVector(object, isList(object), arrays, convert);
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

static bool pyopencv_to_safe(PyObject* object, String& text, const ArgInfo& info)
{
    return python::toText(object, text, info);
}

/// A string is one name, not a name for each letter.
static bool pyopencv_to_safe(PyObject* object, std::vector<String>& names, const ArgInfo& info)
{
    const auto convert = [&](PyObject* item, String& name) { return python::toText(item, name, info); };
    return !python::isGiven(object) || python::toVector(object, !PyUnicode_Check(object), names, convert);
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

/// `params.scale = 1 / 255` means every channel.
template <>
struct PyOpenCV_Converter<oclnet::ChannelValues>
{
    static PyObject* from(const oclnet::ChannelValues& values) { return pyopencv_from<Scalar>(values); }

    static bool to(PyObject* object, oclnet::ChannelValues& values, const ArgInfo& info)
    {
        if (!object || !oclnet::python::isNumber(object))
            return pyopencv_to<Scalar>(object, values, info);
        const double value = PyFloat_AsDouble(object);
        if (PyErr_Occurred())
            return false;
        values = value;
        return true;
    }
};

#endif

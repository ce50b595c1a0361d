// The extension mirrors the C++ API and decides nothing. What users call is in ../oclnet.
#include "casters.hpp"
#include "runtime/availability.hpp"
#include "runtime/device.hpp"

namespace cv::oclnet::python {
namespace {

using namespace nb::literals;

void addExceptions(nb::module_& module)
{
    const auto define = [&](const std::string& name, const char* doc, const nb::tuple& bases) {
        const std::string path = nb::cast<std::string>(module.attr("__name__")) + "." + name;
        PyObject* type = PyErr_NewExceptionWithDoc(path.c_str(), doc, bases.ptr(), nullptr);
        module.attr(name.c_str()) = nb::handle(type);
        return nb::handle(type);
    };
    static const nb::handle base =
        define("Error", "Any failure of oclnet's.", nb::make_tuple(nb::handle(PyExc_Exception)));
    static const nb::handle refused = define("RefusedError", "A model, a file or an argument cannot be used.",
                                             nb::make_tuple(base, nb::handle(PyExc_ValueError)));
    static const nb::handle device =
        define("DeviceError", "The OpenCL device is missing or has failed.", nb::make_tuple(base));
    static const nb::handle memory = define("OutOfMemoryError", "The device or the host is out of memory.",
                                            nb::make_tuple(base, nb::handle(PyExc_MemoryError)));
    nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
        try
        {
            std::rethrow_exception(thrown);
        }
        catch (const Exception& error)
        {
            const bool ofDevice = error.code == Error::OpenCLApiCallError || error.code == Error::OpenCLInitError;
            const nb::handle type = error.code == Error::StsBadArg  ? refused
                                    : error.code == Error::StsNoMem ? memory
                                    : ofDevice                      ? device
                                                                    : base;
            PyErr_SetObject(type.ptr(), nb::cast(error.err).ptr());
        }
    });
}

void addDevices(nb::module_& module)
{
    using Facts = runtime::DeviceFacts;
    nb::class_<Facts>(module, "DeviceFacts")
        .def_ro("name", &Facts::name)
        .def_ro("platform", &Facts::platformName)
        .def_ro("driver", &Facts::driver)
        .def_ro("is_gpu", &Facts::isGpu)
        .def_ro("is_cpu", &Facts::isCpu)
        .def_ro("memory_bytes", &Facts::globalMemoryBytes);
    module.def(
        "list_devices", [] { return ocl::haveOpenCL() ? runtime::listDevices() : std::vector<Facts>(); }, WithoutGil());
    module.def("how_to_get_a_device", runtime::howToGetADevice);

    using Execution = ocl::OpenCLExecutionContext;
    nb::class_<Execution>(module, "Execution")
        .def("bind", &Execution::bind)
        .def_prop_ro("device_name", [](const Execution& execution) { return execution.getDevice().name(); });
    const auto select = [](const String& which) {
        selectDevice(which);
        return getDeviceName().empty() ? std::nullopt : std::optional(Execution::getCurrent());
    };
    module.def("select_device", select, "which"_a, WithoutGil());
    module.def("set_cache_directory", setCacheDirectory);
    module.def("get_cache_directory", getCacheDirectory);
}

} // namespace
} // namespace cv::oclnet::python

NB_MODULE(_native, module) // NOLINT
{
    using namespace cv::oclnet::python;
    nb::set_leak_warnings(false); // a program may end while its threads hold objects
    module.attr("version") = OCLNET_VERSION;
    addExceptions(module);
    addDevices(module);
    addImageFunctions(module);
    addNets(module);
    addResults(module);
    addTasks(module);
}

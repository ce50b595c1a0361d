#include "handles.hpp"
#include "streams.hpp"
#include "tasks/detect/layouts/layouts.hpp"

namespace cv::oclnet::python {
namespace {

using NetHandle = Handle<Net>;

template <class Task>
nb::class_<Handle<Task>> addTask(nb::module_& module, const char* name)
{
    nb::class_<Handle<Task>> type(module, name);
    type.def("run", runFromPython<Task>);
    if constexpr (std::is_base_of_v<FrameTask, Task>)
    {
        addMethod(type, "set_input_params", &Task::setInputParams);
        addMethod(type, "settings", &Task::getSettings);
    }
    return type;
}

/// Of a method from a frame to an array, one that returns the array.
template <class Task, class... Arguments>
auto returning(void (Task::*method)(InputArray, OutputArray, Arguments...))
{
    return [method](const Handle<Task>& task, const Picture& frame, Arguments... arguments) {
        Mat result;
        (*task.object.*method)(frame, result, arguments...);
        return result;
    };
}

template <class Task, class... Arguments>
auto creating(Ptr<Task> (*create)(const Ptr<Net>&, Arguments...))
{
    return [create](const NetHandle& net, Arguments... arguments) {
        return Handle<Task>{create(net.object, arguments...)};
    };
}

void addDetector(nb::module_& module)
{
    auto type = addTask<Detector>(module, "Detector");
    type.def_static("create", creating(Detector::create), WithoutGil());
    type.def(
        "detect", [](const Handle<Detector>& self, const Picture& frame) { return self->detect(frame); }, WithoutGil());
    addMethod(type, "set_threshold", &Detector::setScoreThreshold);
    addMethod(type, "get_threshold", &Detector::getScoreThreshold);
    addMethod(type, "set_nms", &Detector::setNmsThreshold);
    addMethod(type, "get_nms", &Detector::getNmsThreshold);
    addMethod(type, "set_classes", &Detector::setClasses);
    addMethod(type, "set_labels", &Detector::setLabels);
    addMethod(type, "get_labels", &Detector::getLabels);
    nb::dict layouts;
    layouts["auto"] = int{LAYOUT_AUTO};
    for (const tasks::HeadLayout* layout : tasks::allLayouts())
        layouts[layout->name] = int{layout->id};
    module.attr("layouts") = layouts;
}

void addClassifier(nb::module_& module)
{
    auto type = addTask<Classifier>(module, "Classifier");
    type.def_static("create", creating(Classifier::create), WithoutGil());
    type.def(
        "classify", [](const Handle<Classifier>& self, const Picture& frame) { return self->classify(frame); },
        WithoutGil());
    addMethod(type, "set_top", &Classifier::setTopK);
    addMethod(type, "set_labels", &Classifier::setLabels);
    addMethod(type, "get_labels", &Classifier::getLabels);
}

template <class Background>
Mat replaceBackground(const Handle<Segmenter>& segmenter, const Picture& frame, const Background& background)
{
    Mat result;
    segmenter->replaceBackground(frame, result, background);
    return result;
}

void addMapTasks(nb::module_& module)
{
    addTask<Segmenter>(module, "Segmenter")
        .def_static("create", creating(Segmenter::create), WithoutGil())
        .def("segment", returning(&Segmenter::segment), WithoutGil())
        .def("matte", returning(&Segmenter::matte), WithoutGil())
        .def("blur_background", returning(&Segmenter::blurBackground), WithoutGil())
        .def("remove_background", returning(&Segmenter::removeBackground), WithoutGil())
        .def("replace_background_by_picture", replaceBackground<Picture>, WithoutGil())
        .def("replace_background_by_colour", replaceBackground<Scalar>, WithoutGil());
    addTask<DepthEstimator>(module, "DepthEstimator")
        .def_static("create", creating(DepthEstimator::create), WithoutGil())
        .def("estimate", returning(&DepthEstimator::estimate), WithoutGil());
}

void addUpscaler(nb::module_& module)
{
    auto type = addTask<Upscaler>(module, "Upscaler");
    type.def_static("create", creating(Upscaler::create), WithoutGil());
    type.def_static(
        "built_in_net", [] { return NetHandle{Upscaler::create()->getNet()}; }, WithoutGil());
    type.def("upscale", returning(&Upscaler::upscale), WithoutGil());
    addMethod(type, "set_scale", &Upscaler::setScale);
    addMethod(type, "get_scale", &Upscaler::getScale);
    addMethod(type, "set_output_range", &Upscaler::setOutputRange);
    addMethod(type, "set_pre_enlargement", &Upscaler::setPreEnlargement);
    addMethod(type, "set_memory_budget", &Upscaler::setMemoryBudget);
    addMethod(type, "set_tile_size", &Upscaler::setTileSize);
    addMethod(type, "set_blend_tiles", &Upscaler::setBlendTiles);
    addMethod(type, "set_skip_unchanged", &Upscaler::setSkipUnchanged);
}

void addTracker(nb::module_& module)
{
    nb::class_<TrackerParams>(module, "TrackerParams")
        .def(nb::init<>())
        .def_rw("high_score", &TrackerParams::highScore)
        .def_rw("low_score", &TrackerParams::lowScore)
        .def_rw("patience", &TrackerParams::patience);
    nb::class_<Handle<Tracker>> type(module, "Tracker");
    type.def_static("create", [](const TrackerParams& params) { return Handle<Tracker>{Tracker::create(params)}; });
    addMethod(type, "update", &Tracker::update);
    addMethod(type, "reset", &Tracker::reset);
}

} // namespace

void addTasks(nb::module_& module)
{
    nb::class_<TaskSetting>(module, "TaskSetting")
        .def_ro("name", &TaskSetting::name)
        .def_ro("value", &TaskSetting::value)
        .def_ro("origin", &TaskSetting::origin);
    addDetector(module);
    addClassifier(module);
    addMapTasks(module);
    addUpscaler(module);
    addTracker(module);
}

} // namespace cv::oclnet::python

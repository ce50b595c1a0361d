// Running a net, and its settings.
#include "base/error.hpp"
#include "base/two_axes.hpp"
#include "image/blob.hpp"
#include "image/placement.hpp"
#include "net/frames.hpp"
#include "net/net_impl.hpp"
#include "opencl/tuning/tuner.hpp"
#include "runtime/availability.hpp"

namespace cv::oclnet {

LayerProfile::LayerProfile() : milliseconds(0), flops(0), bytes(0) {}

Ptr<Net> Net::create()
{
    return makePtr<net::NetImpl>();
}

namespace net {
namespace {

template <class Named>
std::vector<String> namesOf(const std::vector<Named>& items)
{
    std::vector<String> names;
    names.reserve(items.size());
    for (const Named& item : items)
        names.push_back(item.name);
    return names;
}

void checkNotEmpty(const graph::Graph& graph)
{
    if (graph.outputs.empty())
        fail("the net is empty; use readNet(), or add layers to it");
}

void checkOutputs(const graph::Graph& graph, const graph::LoweringRequest& request, OutputArrayOfArrays outputs)
{
    if (!outputs.needed())
        fail("outputs is noArray(); pass a Mat, a UMat or a vector of them");
    const size_t count = request.outputs.empty() ? graph.outputs.size() : request.outputs.size() - request.stateOutputs;
    if (count > 1 && !isVectorOfArrays(outputs))
        fail("there are ", count, " outputs and one array for them; pass a vector, or name one output");
}

} // namespace

NetImpl::NetImpl(graph::Graph graph) : graph_(std::make_shared<graph::Graph>(std::move(graph)))
{
    settings_.input = defaultInputParams(*graph_);
}

Ptr<Net> NetImpl::clone() const
{
    const std::lock_guard lock(mutex_);
    const auto copy = makePtr<NetImpl>();
    copy->settings_ = settings_;
    copy->graph_ = graph_;
    copy->model_ = graph_->outputs.empty() ? nullptr : model();
    copy->homeDevice_ = activeDevice();
    return copy;
}

void NetImpl::apply(InputArrayOfArrays frames, OutputArrayOfArrays outputs, const std::vector<String>& names)
{
    const std::lock_guard lock(mutex_);
    requireTwoAxes(frames, "frames");
    const FrameFeed feed{settings_.input};
    Call call = frameCall(frames, feed, names);
    run(call, outputs);
}

void NetImpl::forward(InputArrayOfArrays blobs, OutputArrayOfArrays outputs, const std::vector<String>& names)
{
    const std::lock_guard lock(mutex_);
    Call call = tensorCall(blobs, names);
    run(call, outputs);
}

std::vector<LayerProfile> NetImpl::profile(InputArrayOfArrays blobs, const std::vector<String>& names)
{
    const std::lock_guard lock(mutex_);
    std::vector<graph::StepProfile> steps;
    Call call = tensorCall(blobs, names);
    call.profile = &steps;
    std::vector<Mat> outputs;
    run(call, outputs);

    std::vector<LayerProfile> layers(steps.size());
    for (size_t index = 0; index < steps.size(); ++index)
    {
        layers[index].layer = steps[index].layer;
        layers[index].kernel = steps[index].kernel;
        layers[index].milliseconds = steps[index].milliseconds;
        layers[index].flops = steps[index].flops;
        layers[index].bytes = steps[index].bytes;
    }
    return layers;
}

void NetImpl::tune(const std::vector<graph::Shape>& inputShapes)
{
    tune(inputShapes, {});
}

void NetImpl::tune(const std::vector<graph::Shape>& inputShapes, const opencl::TuneOptions& options)
{
    const graph::Schedule schedule = lower(requestFor(inputShapes));
    const std::lock_guard lock(mutex_);
    OpenClRunner* runner = activeOpenClRunner();
    if (!runner)
        fail("tuning is for an OpenCL device, and this net runs on the CPU");
    runner->tune(schedule, planOptionsFor(settings_.precision), options);
}

size_t NetImpl::deviceBytes(InputArrayOfArrays blobs)
{
    const std::lock_guard lock(mutex_);
    return bytesOfPlan(tensorCall(blobs, {}));
}

size_t NetImpl::bytesOfPlan(const Call& call)
{
    OpenClRunner* runner = activeOpenClRunner();
    if (!runner)
        return 0;
    const opencl::PlanSummary& summary = runner->summary(call);
    return summary.weightBytes + summary.arenaBytes;
}

void NetImpl::run(Call& call, OutputArrayOfArrays outputs)
{
    checkOutputs(*graph_, call.request, outputs);
    OpenClRunner* runner = activeOpenClRunner();
    if (runner)
        runner->run(call, outputs);
    else
        (cpu_ ? *cpu_ : cpu_.emplace(model())).run(call, outputs);
    if (call.nextState && !call.profile)
        state_.advance();
}

/// Null for the CPU, and when there is no device.
std::shared_ptr<runtime::Device> NetImpl::activeDevice() const
{
    if (settings_.backend == BACKEND_CPU)
        return nullptr;
    std::shared_ptr<runtime::Device> device = device_ ? device_ : runtime::Device::current();
    if (!device)
        device = homeDevice_;
    return device && device->execution().useOpenCL() ? device : nullptr;
}

/// Null if the call is to run on the CPU.
OpenClRunner* NetImpl::activeOpenClRunner()
{
    const std::shared_ptr<runtime::Device> device = activeDevice();
    if (!device && settings_.backend == BACKEND_OPENCL)
        raise(Error::OpenCLInitError, "BACKEND_OPENCL needs an OpenCL device, and this thread has none or has OpenCL "
                                      "switched off; call selectDevice(), and if that finds none: " +
                                          runtime::howToGetADevice());
    if (!device)
        return nullptr;
    device_ = device;
    return openCl_ ? &*openCl_ : &openCl_.emplace(model(), device);
}

const std::shared_ptr<Model>& NetImpl::model() const
{
    if (!model_)
        model_ = std::make_shared<Model>(graph_);
    return model_;
}

graph::Schedule NetImpl::lower(const graph::LoweringRequest& request) const
{
    const std::lock_guard lock(mutex_);
    checkNotEmpty(*graph_);
    return model()->lowering().lower(request);
}

graph::LoweredNet NetImpl::lowerNet(const graph::LoweringRequest& request) const
{
    const std::lock_guard lock(mutex_);
    checkNotEmpty(*graph_);
    return model()->lowering().lowerNet(request);
}

void NetImpl::setBackend(int backend)
{
    if (backend != BACKEND_AUTO && backend != BACKEND_OPENCL && backend != BACKEND_CPU)
        fail("the backend must be BACKEND_AUTO, BACKEND_OPENCL or BACKEND_CPU, not ", backend);
    const std::lock_guard lock(mutex_);
    settings_.backend = backend;
}

int NetImpl::getBackend() const
{
    const std::lock_guard lock(mutex_);
    return settings_.backend;
}

int NetImpl::getActiveBackend() const
{
    const std::lock_guard lock(mutex_);
    return settings_.backend == BACKEND_OPENCL || activeDevice() ? BACKEND_OPENCL : BACKEND_CPU;
}

void NetImpl::checkPrecision(int precision)
{
    if (precision != PRECISION_FP32 && precision != PRECISION_FP16 && precision != PRECISION_FP16_FAST)
        fail("the precision must be PRECISION_FP32, PRECISION_FP16 or PRECISION_FP16_FAST, not ", precision);
}

void NetImpl::setPrecision(int precision)
{
    checkPrecision(precision);
    const std::lock_guard lock(mutex_);
    settings_.precision = precision;
}

int NetImpl::getPrecision() const
{
    const std::lock_guard lock(mutex_);
    return settings_.precision;
}

void NetImpl::setInputParams(const InputParams& params)
{
    image::checkInputParams(params);
    const std::lock_guard lock(mutex_);
    settings_.input = image::withScaleSpread(params);
}

InputParams NetImpl::getInputParams() const
{
    const std::lock_guard lock(mutex_);
    InputParams params = settings_.input;
    if (params.size.empty())
        params.size = declaredSize(wiring());
    return params;
}

std::vector<String> NetImpl::getInputNames() const
{
    const std::lock_guard lock(mutex_);
    return namesOf(graph_->inputs);
}

std::vector<String> NetImpl::getOutputNames() const
{
    const std::lock_guard lock(mutex_);
    return namesOf(graph_->outputs);
}

std::vector<String> NetImpl::getTensorNames() const
{
    const std::lock_guard lock(mutex_);
    std::vector<String> names;
    names.reserve(graph_->names.size());
    for (const auto& named : graph_->names)
        names.push_back(named.first);
    std::sort(names.begin(), names.end());
    return names;
}

std::vector<String> NetImpl::getLayerNames() const
{
    const std::lock_guard lock(mutex_);
    // A layer of the model may have become several nodes in a row.
    std::vector<String> names = namesOf(graph_->nodes);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return names;
}

std::vector<String> NetImpl::getLabels() const
{
    const std::lock_guard lock(mutex_);
    return graph_->labels;
}

std::vector<int> NetImpl::getInputShape(int index) const
{
    const std::lock_guard lock(mutex_);
    if (index < 0 || index >= static_cast<int>(graph_->inputs.size()))
        fail("there is no input ", index, "; the net has ", graph_->inputs.size());
    return graph_->inputs[index].shape.value_or(graph::Shape());
}

std::vector<graph::Shape> NetImpl::getOutputShapes(const std::vector<graph::Shape>& inputShapes,
                                                   const std::vector<String>& names) const
{
    return outputShapesOf(requestFor(inputShapes, names));
}

std::vector<graph::Shape> NetImpl::outputShapesOf(const graph::LoweringRequest& request) const
{
    std::vector<graph::Shape> shapes;
    for (const graph::OutputForm& form : lowerNet(request).forms)
    {
        graph::Shape& shape = shapes.emplace_back(form.shape.empty() ? graph::Shape{1} : form.shape);
        if (form.countedAxis >= 0)
            shape[form.countedAxis] = -1;
    }
    shapes.resize(shapes.size() - request.stateOutputs);
    return shapes;
}

bool NetImpl::empty() const
{
    const std::lock_guard lock(mutex_);
    return graph_->outputs.empty();
}

} // namespace net
} // namespace cv::oclnet

#include "opencl/builder.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"

#include <algorithm>

namespace cv::oclnet::opencl {

using graph::elementCount;

namespace {

/// Row-major, but for `axis`, which is innermost and padded. The last entry is the whole size.
std::vector<int64_t> stridesAlong(const Shape& shape, int axis)
{
    std::vector<int64_t> strides(shape.size() + 1, 1);
    int64_t& size = strides.back() = axis == noAxis ? 1 : padTo<int64_t>(shape[axis], channelAlignment);
    for (int other = static_cast<int>(shape.size()) - 1; other >= 0; --other)
        if (other != axis)
            strides[other] = std::exchange(size, size * shape[other]);
    size = padTo<int64_t>(size, channelAlignment);
    return strides;
}

std::string describe(const View& view, int axis, ElementType type)
{
    std::string words = text("along ", axis, " as ", static_cast<int>(type), " from ", view.offset);
    for (size_t at = 0; at < view.shape.size(); ++at)
        words += text(' ', view.shape[at], '*', view.strides[at]);
    return words;
}

} // namespace

Builder::Builder(const Network& network, std::vector<int> axes)
    : network_(network), axes_(std::move(axes)), views_(axes_.size()), destinations_(axes_.size())
{
}

void Builder::setLayer(const std::string& name)
{
    layer_ = name;
    layerStart_ = blueprint_.launches.size();
}

View Builder::read(ValueId value)
{
    std::optional<View>& view = views_[value];
    if (!view)
    {
        const graph::Tensor& tensor = network_.constant(value);
        const MemoryArgument memory = constant(text("tensor ", tensor.id()), [tensor] {
            std::vector<float> padded = tensor.floats();
            padded.resize(padTo(padded.size(), channelAlignment));
            return Mat(padded, true);
        });
        view = View{memory.storage, ElementType::Float, 0, shape(value), graph::denseStrides(shape(value))};
        tensors_[memory.storage] = tensor;
    }
    return *view;
}

bool Builder::canReadVectors(const View& view, int axis) const
{
    // Our own storages end on a whole vector; the caller's arrays may not.
    const Storage& storage = blueprint_.storages[view.storage];
    const bool ours = storage.kind == Storage::Kind::Arena || storage.kind == Storage::Kind::Constant;
    return view.hasVectorsAlong(axis) && (ours || view.shape[axis] % channelAlignment == 0);
}

View Builder::arrangedConstant(const View& view, int axis, ElementType type)
{
    const graph::Tensor& tensor = tensors_.at(view.storage);
    const std::vector<int64_t> strides = stridesAlong(view.shape, axis);
    const MemoryArgument memory = constant(text("tensor ", tensor.id(), ' ', describe(view, axis, type)), [=] {
        Mat arranged = Mat::zeros(1, static_cast<int>(strides.back()), CV_32F);
        for (int element = 0, count = elementCount(view.shape); element < count; ++element)
        {
            int64_t from = view.offset, to = 0;
            for (int at = static_cast<int>(view.shape.size()) - 1, rest = element; at >= 0; rest /= view.shape[at--])
            {
                from += rest % view.shape[at] * view.strides[at];
                to += rest % view.shape[at] * strides[at];
            }
            arranged.ptr<float>()[to] = tensor.floats()[from];
        }
        if (type == ElementType::Half)
            arranged.convertTo(arranged, CV_16F);
        return arranged;
    });
    return {memory.storage, type, 0, view.shape, {strides.begin(), strides.end() - 1}};
}

View Builder::asVectors(const View& view, int axis, ElementType type)
{
    if (view.type == type && canReadVectors(view, axis))
        return view;
    View once = view.withoutRepeats();
    once.shape[axis] = view.shape[axis];
    const auto [entry, isNew] = converted_.try_emplace(text(view.storage, ' ', describe(once, axis, type)));
    if (isNew && tensors_.count(view.storage) != 0)
        entry->second = arrangedConstant(once, axis, type);
    else if (isNew)
    {
        entry->second = allocate(once.shape, type, axis);
        copy(once, entry->second);
    }
    return entry->second.broadcast(view.shape);
}

View Builder::readAs(ValueId value, const Shape& shape)
{
    const auto same = read(value).reshaped(shape);
    return same ? *same : *readDense(value).reshaped(shape);
}

View Builder::readDense(ValueId value)
{
    const View view = read(value);
    if (view.type == ElementType::Float && view.isDense())
        return {view.storage, view.type, view.offset, view.shape, graph::denseStrides(view.shape)};
    View result = dense(view.shape, ElementType::Float);
    copy(view, result);
    return result;
}

View Builder::create(ValueId value)
{
    const std::optional<Destination>& destination = destinations_[value];
    alias(value, destination ? destination->view : allocate(shape(value), type(value), axes_[value]));
    return read(value);
}

View Builder::createVectors(ValueId value, int axis, const std::function<bool(const View&)>& suits)
{
    const std::optional<Destination>& destination = destinations_[value];
    const int length = shape(value)[axis];
    const bool there = destination && destination->view.hasVectorsAlong(axis) && suits(destination->view) &&
                       (length % channelAlignment == 0 || length == destination->paddedLine);
    alias(value, there ? destination->view : allocate(shape(value), type(value), axis));
    return read(value);
}

View Builder::createDense(ValueId value)
{
    if (const View view = create(value); view.type != ElementType::Float || !view.isDense())
        alias(value, dense(view.shape, ElementType::Float));
    return read(value);
}

View Builder::createAs(ValueId value, const Shape& seenAs)
{
    if (const auto same = create(value).reshaped(seenAs))
        return *same;
    View view = dense(seenAs, type(value));
    alias(value, *view.reshaped(shape(value)));
    return view;
}

StorageId Builder::addStorage(Storage storage)
{
    blueprint_.storages.push_back(std::move(storage));
    return static_cast<StorageId>(blueprint_.storages.size()) - 1;
}

View Builder::external(Storage::Kind kind, ValueId value, ElementType type)
{
    const StorageId storage = addStorage({kind, type, elementCount(shape(value)) * bytesOf(type)});
    return {storage, type, 0, shape(value), graph::denseStrides(shape(value))};
}

View Builder::addInput(ValueId value, ElementType type)
{
    return blueprint_.inputs.emplace_back(external(Storage::Kind::Input, value, type));
}

View Builder::addOutput(ValueId value, ElementType type)
{
    return blueprint_.outputs.emplace_back(external(Storage::Kind::Output, value, type));
}

View Builder::allocate(const Shape& shape, ElementType type, int axis)
{
    const std::vector<int64_t> strides = stridesAlong(shape, axis);
    const StorageId storage = addStorage({Storage::Kind::Arena, type, strides.back() * bytesOf(type)});
    return {storage, type, 0, shape, {strides.begin(), strides.end() - 1}};
}

MemoryArgument Builder::constant(std::string key, std::function<Mat()> content)
{
    Storage storage{Storage::Kind::Constant};
    storage.key = std::move(key);
    storage.content = std::move(content);
    return {addStorage(std::move(storage)), std::nullopt};
}

Launch& Builder::begin(runtime::ProgramSpec program, std::string kernel, runtime::WorkSize size)
{
    graph::StepProfile profile{layer_, kernel};
    return blueprint_.launches.emplace_back(
        Launch{std::move(program), std::move(kernel), size, {}, std::move(profile)});
}

void Builder::use(Launch& launch, const View& view)
{
    Storage& storage = blueprint_.storages[view.storage];
    if (storage.bytes > target().maxBufferBytes || storage.bytes / bytesOf(storage.type) > graph::maxElements)
        fail("a tensor needs ", storage.bytes, " bytes, and the largest buffer that this device can be given is ",
             target().maxBufferBytes, "; use a smaller input or batch");
    const int now = static_cast<int>(blueprint_.launches.size()) - 1;
    if (storage.lastUse != now && storage.kind != Storage::Kind::Constant)
        launch.profile.bytes += static_cast<double>(
            std::min(storage.bytes, elementCount(view.withoutRepeats().shape) * bytesOf(view.type)));
    storage.lastUse = now;
    if (storage.firstUse < 0)
        storage.firstUse = now;
}

void Builder::pass(Launch& launch, const View& view)
{
    use(launch, view);
    launch.arguments.emplace_back(MemoryArgument{view.storage, view.offset, view.type});
}

void Builder::pass(Launch& launch, const Beside& beside)
{
    use(launch, beside.view);
    launch.arguments.emplace_back(
        MemoryArgument{beside.view.storage, beside.view.offset, beside.view.type, beside.other.storage});
}

void Builder::pass(Launch& launch, const MemoryArgument& argument)
{
    if (argument.storage >= 0)
        use(launch, View{argument.storage});
    launch.arguments.emplace_back(argument);
}

void Builder::runOnHost(const std::string& name, HostFunction function, const std::vector<View>& inputs,
                        const View& output)
{
    Launch& made = begin({}, name, {});
    made.onHost = std::move(function);
    made.hostViews = inputs;
    made.hostViews.push_back(output);
    for (const View& view : made.hostViews)
        use(made, view);
}

void Builder::copy(const View& from, const View& to)
{
    if (from == to)
        return;
    const Walk walk = walkElements({to, from}, target());
    launch(walk.program("ops/copy.cl", target()), "copy", target().items(walk.nest.count), walk.nest, walk.length,
           walk.vectorLoop, from, walk.layouts[1], Beside{to, from}, walk.layouts[0]);
}

void Builder::creditFlops(double flops)
{
    std::vector<Launch>& launches = blueprint_.launches;
    const auto first = launches.begin() + static_cast<ptrdiff_t>(layerStart_);
    if (first != launches.end() &&
        std::none_of(first, launches.end(), [](const Launch& l) { return l.profile.flops > 0; }))
        launches.back().profile.flops = flops;
}

void Builder::nameProgram(const std::string& programName)
{
    for (size_t index = layerStart_; index < blueprint_.launches.size(); ++index)
        if (Launch& launch = blueprint_.launches[index]; launch.isTiledProduct)
            launch.programName = programName;
}

Blueprint Builder::finish()
{
    std::map<std::string, std::shared_ptr<const std::string>> sources;
    for (const auto& [program, cases] : cases_)
        sources[program] = std::make_shared<const std::string>(cases.source());
    for (Launch& made : blueprint_.launches)
        if (const auto source = sources.find(made.program.key()); source != sources.end())
            made.program.withGenerated(source->second);
    return std::move(blueprint_);
}

} // namespace cv::oclnet::opencl

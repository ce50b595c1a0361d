#include "opencl/builder.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace cv::oclnet::opencl {

using graph::elementCount;
using graph::ValueId;

Builder::Builder(const graph::Schedule& schedule, const Target& target, std::vector<ValuePlan> values)
    : schedule_(schedule), target_(target), plans_(std::move(values)), views_(plans_.size()), layer_("(input)")
{
    for (const ValueId output : schedule.outputs)
        blueprint_.outputs.push_back(external(Storage::Kind::Output, output));
    for (const ValueId input : schedule.inputs)
    {
        const View given = blueprint_.inputs.emplace_back(external(Storage::Kind::Input, input));
        const View floats = given.type == ElementType::Int ? dense(given.shape, ElementType::Float) : given;
        copy(given, floats);
        alias(input, floats);
    }
}

View Builder::read(ValueId value)
{
    std::optional<View>& view = views_[value];
    if (!view)
    {
        const graph::Tensor& tensor = schedule_.values[value].constant;
        const MemoryArgument memory = constant(text("tensor ", tensor.id()), [tensor] {
            std::vector<float> padded = tensor.floats();
            padded.resize(padTo(padded.size(), channelAlignment));
            return Mat(padded, true);
        });
        view = View{memory.storage, ElementType::Float, 0, shape(value), graph::denseStrides(shape(value))};
    }
    return *view;
}

View Builder::readChannelsLast(ValueId value, ElementType type)
{
    View view = read(value);
    if (view.type == type && isChannelsLast(view))
        return view;
    const auto [entry, isNew] = converted_.try_emplace({value, type});
    if (isNew)
    {
        entry->second = channelsLast(view.shape, type);
        copy(view, entry->second);
    }
    return entry->second;
}

View Builder::readAs(ValueId value, const Shape& shape)
{
    const auto same = read(value).reshaped(shape);
    return same ? *same : *readDense(value).reshaped(shape);
}

View Builder::readDense(ValueId value)
{
    const View view = read(value);
    View result{view.storage, ElementType::Float, view.offset, view.shape, graph::denseStrides(view.shape)};
    if (view.type != result.type || !(view == result))
    {
        result = dense(view.shape, ElementType::Float);
        copy(view, result);
    }
    return result;
}

std::optional<View> Builder::destination(ValueId value)
{
    const ValuePlan& plan = plans_[value];
    if (views_[value]) // a concatenation, of which parts are written already
        return views_[value];
    if (plan.concatenation != graph::noValue)
        return createChannelsLast(plan.concatenation).sliced(1, plan.firstChannel, shape(value)[1]);
    if (plan.output >= 0)
        return blueprint_.outputs[plan.output].reshaped(shape(value));
    return std::nullopt;
}

View Builder::create(ValueId value)
{
    // Padding would be most of a tensor with few channels.
    const bool isFeatureMap = shape(value).size() == 4 && shape(value)[1] >= channelAlignment;
    std::optional<View> view = destination(value);
    if (!view)
        view = isFeatureMap ? channelsLast(shape(value), type(value)) : dense(shape(value), type(value));
    alias(value, *view);
    return *view;
}

View Builder::createChannelsLast(ValueId value)
{
    std::optional<View> view = destination(value);
    if (!view || view->type != type(value) || !isChannelsLast(*view))
        view = channelsLast(shape(value), type(value));
    alias(value, *view);
    return *view;
}

View Builder::createAs(ValueId value, const Shape& seenAs)
{
    if (const auto same = create(value).reshaped(seenAs))
        return *same;
    View view = dense(seenAs, type(value));
    alias(value, *view.reshaped(shape(value)));
    return view;
}

bool Builder::isChannelsLast(const View& view) const
{
    // Our own storages end on a whole vector; the caller's arrays may not.
    const Storage& storage = blueprint_.storages[view.storage];
    const bool ours = storage.kind == Storage::Kind::Arena || storage.kind == Storage::Kind::Constant;
    return view.pixelPitch() && (ours || view.shape[1] % channelAlignment == 0);
}

StorageId Builder::addStorage(Storage storage)
{
    if (storage.bytes > target_.maxBufferBytes || storage.bytes / bytesOf(storage.type) > graph::maxElements)
        fail("a tensor needs ", storage.bytes, " bytes, and the largest buffer that this device can be given is ",
             target_.maxBufferBytes, "; use a smaller input or batch");
    blueprint_.storages.push_back(std::move(storage));
    return static_cast<StorageId>(blueprint_.storages.size()) - 1;
}

View Builder::external(Storage::Kind kind, ValueId value)
{
    const ElementType type =
        schedule_.values[value].type == graph::DataType::Int ? ElementType::Int : ElementType::Float;
    const StorageId storage = addStorage({kind, type, elementCount(shape(value)) * bytesOf(type)});
    return {storage, type, 0, shape(value), graph::denseStrides(shape(value))};
}

View Builder::dense(const Shape& shape, ElementType type)
{
    const size_t elements = padTo<size_t>(elementCount(shape), channelAlignment);
    return {addStorage({Storage::Kind::Arena, type, elements * bytesOf(type)}), type, 0, shape,
            graph::denseStrides(shape)};
}

View Builder::channelsLast(const Shape& shape, ElementType type)
{
    const View memory = dense({shape[0], shape[2], shape[3], padTo(shape[1], channelAlignment)}, type);
    return {memory.storage, type, 0, shape, {memory.strides[0], 1, memory.strides[1], memory.strides[2]}};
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
    const int now = static_cast<int>(blueprint_.launches.size()) - 1;
    if (storage.lastUse != now && storage.kind != Storage::Kind::Constant)
        launch.profile.bytes +=
            static_cast<double>(std::min(storage.bytes, elementCount(view.shape) * bytesOf(view.type)));
    storage.lastUse = now;
    if (storage.firstUse < 0)
        storage.firstUse = now;
}

void Builder::pass(Launch& launch, const View& view)
{
    use(launch, view);
    launch.arguments.emplace_back(MemoryArgument{view.storage, view.offset});
}

void Builder::pass(Launch& launch, const Beside& beside)
{
    use(launch, beside.view);
    launch.arguments.emplace_back(MemoryArgument{beside.view.storage, beside.view.offset, beside.other.storage});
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
    const Walk walk = walkVectors({to, from}, target_.vectorWidth());
    launch(target_.anyLayoutProgram("ops/copy.cl"), "copy", target_.items(walk.nest.count), walk.nest, walk.length, to,
           walk.layouts[0], from, walk.layouts[1]);
}

void Builder::creditFlops(double flops)
{
    if (!blueprint_.launches.empty() && blueprint_.launches.back().profile.layer == layer_)
        blueprint_.launches.back().profile.flops += flops;
}

Blueprint Builder::finish()
{
    setLayer("(output)");
    for (size_t index = 0; index < schedule_.outputs.size(); ++index)
        copy(read(schedule_.outputs[index]), blueprint_.outputs[index]);
    return std::move(blueprint_);
}

} // namespace cv::oclnet::opencl

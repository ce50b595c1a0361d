#include "tasks/maps/map_tensor.hpp"

#include "base/error.hpp"
#include "tasks/base/origins.hpp"

namespace cv::oclnet::tasks {
namespace {

/// Channels first or last: whichever gives a map of about the input's shape.
std::optional<image::Planes> layoutOf(graph::Shape shape, int pictures, Size input)
{
    if (shape.size() == 2 || (shape.size() == 3 && shape[0] != pictures))
        shape.insert(shape.begin(), 1);
    if (shape.size() == 3)
        shape.insert(shape.begin() + 1, 1);
    if (shape.size() != 4 || shape[0] != pictures || graph::elementCount(shape) == 0)
        return std::nullopt;
    const image::Planes first{0, shape[2] * shape[3], shape[3], 1, shape[1], shape[2], shape[3]};
    const image::Planes last{0, 1, shape[2] * shape[3], shape[3], shape[3], shape[1], shape[2]};
    const auto distortion = [&](const image::Planes& planes) {
        return std::abs(std::log(1. * planes.width / planes.height / input.aspectRatio()));
    };
    const image::Planes& best =
        std::pair(distortion(last), last.count) < std::pair(distortion(first), first.count) ? last : first;
    const bool isMap = distortion(best) < std::log(2.5) && (best.width * best.height > 1 || input.area() == 1);
    return isMap ? std::optional(best) : std::nullopt;
}

image::MapKind kindOf(const graph::Graph& graph, const String& name, int channels, bool areIntegers)
{
    const Origins origins(graph);
    const graph::ValueId value = graph.names.at(name);
    if (channels > 1)
        return origins.all(value, givesProbabilities) ? image::MapKind::ClassProbabilities
                                                      : image::MapKind::ClassLogits;
    if (areIntegers || origins.all(value, is<graph::TopK>))
        return image::MapKind::ClassNumbers;
    return origins.all(value, isLinear) ? image::MapKind::MatteOrLogits : image::MapKind::Matte;
}

} // namespace

MapTensor findMap(const TaskNet& net, const String& wanted, Size input, bool ofValues)
{
    const std::vector<String> names = wanted.empty() ? net.access().plainOutputs() : std::vector{wanted};
    const graph::Schedule schedule = net.lower(input, names);
    std::optional<MapTensor> ofClasses;
    std::string shapes;
    for (size_t index = 0; index < names.size(); ++index)
    {
        const graph::SizedValue& value = schedule.values[schedule.outputs[index]];
        shapes += text(index ? ", \"" : "\"", names[index], "\" ", graph::toString(value.shape));
        const std::optional<image::Planes> planes = layoutOf(value.shape, 1, input);
        const bool areIntegers = value.type != graph::DataType::Float;
        if (!planes || planes->count > USHRT_MAX || (areIntegers && planes->count > 1) ||
            (ofValues && (planes->count > 1 || areIntegers)))
            continue;
        MapTensor map{names[index], ofValues ? image::MapKind::Values
                                             : kindOf(net.graph(), names[index], planes->count, areIntegers)};
        if (planes->count == 1)
            return map;
        ofClasses = ofClasses.value_or(map);
    }
    if (!ofClasses)
        fail(net.name(), ": gives no map", ofValues ? " of one channel" : "", " for an input of ", input.width, "x",
             input.height, ", but ", shapes);
    return *ofClasses;
}

image::Planes planesOf(const Pass& pass, int picture, Size frame)
{
    std::optional<image::Planes> planes = layoutOf(pass.shapes.front(), pass.pictures, pass.input.size);
    if (!planes)
        fail("the map is ", graph::toString(pass.shapes.front()), " for ", pass.pictures, " frame(s) of ",
             pass.input.size.width, "x", pass.input.size.height, ", and does not cover them");
    planes->start = picture * planes->count * planes->height * planes->width;
    return planes->seenFrom(frame, pass.input);
}

} // namespace cv::oclnet::tasks

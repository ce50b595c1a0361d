#include "graph/picture_input.hpp"

#include "base/error.hpp"
#include "graph/inputs.hpp"
#include "graph/integers/intervals.hpp"

namespace cv::oclnet::graph {

Shape shapeForPictures(const Graph& graph, const Input& input, const Shape& nchw)
{
    Shape shape = hasChannelsLast(graph, input) ? Shape{nchw[0], nchw[2], nchw[3], nchw[1]} : nchw;
    if (!input.shape || input.shape->size() == 4)
        return shape;
    if (shape[0] != 1)
        fail("input \"", input.name, "\" has no axis for a batch, so it takes one frame and not ", shape[0]);
    return {shape.begin() + 1, shape.end()};
}

ValueId adaptPictures(ScheduleBuilder& builder, const Graph& graph, const Input& input, ValueId pictures, int batch)
{
    builder.enter(input.name, PrecisionHint::None);
    Shape shape = builder.shape(pictures);
    if (const int given = shape[0]; given < batch)
    {
        shape[0] = batch - given;
        pictures = builder.concat({pictures, builder.broadcast(builder.slice(pictures, 0, given - 1, 1), shape)}, 0);
        shape[0] = batch;
    }
    if (input.bytes != ByteKind::None)
    {
        const Interval range = Interval::ofIntegers(input.bytes);
        const auto high = static_cast<float>(input.bytes == ByteKind::Boolean ? 1 : range.high);
        pictures = builder.unary(pictures, {UnaryKind::Clip, static_cast<float>(range.low), high});
    }
    if (input.type == DataType::Int)
        pictures = builder.cast(builder.unary(pictures, {UnaryKind::Round}), DataType::Int);
    if (hasChannelsLast(graph, input))
        pictures = builder.transpose(pictures, {0, 2, 3, 1});
    return builder.reshape(pictures, shapeForPictures(graph, input, shape));
}

} // namespace cv::oclnet::graph

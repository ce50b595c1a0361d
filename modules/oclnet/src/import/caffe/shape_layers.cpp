// The layers that only move values about.
#include "base/error.hpp"
#include "import/caffe/layers.hpp"

#include <algorithm>
#include <numeric>

namespace cv::oclnet::importers::caffe {

using namespace graph;

namespace {

/// `axis`, or the setting that old files have in its place.
int readAxisOr(Fields& settings, std::string_view oldKey, const Blob& blob)
{
    return readAxis(settings, settings.has(oldKey) ? oldKey : "axis", blob, 1);
}

/// `target` with its 0s and its -1 worked out.
Shape resolved(Shape target, const Shape& input)
{
    for (size_t axis = 0; axis < target.size(); ++axis)
    {
        if (target[axis] == 0 && axis >= input.size())
            fail("dim 0 copies axis ", axis, ", which ", toString(input), " does not have");
        if (target[axis] == 0)
            target[axis] = input[axis];
    }
    Shape shape = target;
    if (const auto free = std::find(shape.begin(), shape.end(), -1); free != shape.end())
    {
        *free = 1;
        if (std::count(shape.begin(), shape.end(), -1) > 0)
            fail("only one dim may be -1");
        *free = elementCount(input) / elementCount(shape);
    }
    if (elementCount(shape) != elementCount(input))
        fail("cannot reshape ", toString(input), " to ", toString(target));
    return shape;
}

} // namespace

Blobs concat(Context& context)
{
    context.expectBottoms(1, limits::listLength);
    const Blob& first = context.bottoms.front();
    const int axis = readAxisOr(context.fields.group("concat_param"), "concat_dim", first);
    int64_t total = 0;
    std::vector<ValueId> parts;
    for (const Blob& part : context.bottoms)
    {
        Shape needed = first.shape;
        needed[axis] = part.rank() > axis ? part.shape[axis] : 0;
        if (part.shape != needed)
            fail("cannot join ", toString(first.shape), " and ", toString(part.shape), " along axis ", axis);
        total += needed[axis];
        parts.push_back(part.value);
    }
    Shape shape = first.shape;
    shape[axis] = checkedSize(total);
    return {{context.nodes.add(Concat{axis}, parts), shape}};
}

Blobs slice(Context& context)
{
    Fields& settings = context.fields.group("slice_param");
    const Blob& x = context.input();
    const int axis = readAxisOr(settings, "slice_dim", x), size = x.shape[axis];
    const int parts = static_cast<int>(context.topCount);
    std::vector<int> ends = settings.integers("slice_point", {1, size - 1});
    Blobs tops;
    Shape shape = x.shape;
    if (ends.empty())
    {
        if (parts == 0 || size % parts != 0)
            fail("cannot cut axis ", axis, " of ", toString(x.shape), " into ", parts, " equal parts");
        shape[axis] = size / parts;
        for (const ValueId part : context.nodes.split(x.value, axis, parts))
            tops.push_back({part, shape});
        return tops;
    }

    ends.push_back(INT_MAX);
    int start = 0;
    for (const int end : ends)
    {
        if (end <= start)
            settings.reject("slice_point", "must be followed by larger ones");
        shape[axis] = std::min(end, size) - start;
        tops.push_back({context.nodes.slice(x.value, axis, start, end), shape});
        start = end;
    }
    return tops;
}

Blobs split(Context& context)
{
    Blobs tops(context.topCount, context.input());
    return tops;
}

Blobs crop(Context& context)
{
    Fields& settings = context.fields.group("crop_param");
    NodeWriter& nodes = context.nodes;
    context.expectBottoms(2, 2);
    const Blob &x = context.bottoms[0], &model = context.bottoms[1];
    if (x.rank() != model.rank())
        fail("cannot crop ", toString(x.shape), " to ", toString(model.shape));
    const int first = readAxis(settings, "axis", x, 2);
    const size_t count = x.rank() - first;
    const std::vector<int> stated = settings.integers("offset", notNegative);
    if (stated.size() > 1 && stated.size() != count)
        settings.reject("offset", text("must be given once, or once for each of ", count, " axes"));
    std::vector<int64_t> offsets(stated.begin(), stated.end()), axes(count);
    offsets.resize(count, stated.empty() ? 0 : stated.front());
    std::iota(axes.begin(), axes.end(), first);

    Shape shape = x.shape;
    for (int axis = first; axis < x.rank(); ++axis)
    {
        shape[axis] = model.shape[axis];
        if (offsets[axis - first] + shape[axis] > x.shape[axis])
            fail("cannot crop ", toString(x.shape), " to ", toString(model.shape), " at this offset");
    }
    const ValueId starts = nodes.integers(offsets);
    const ValueId ends = nodes.binary(BinaryKind::Add, starts, nodes.add(ShapeOf{first}, {model.value}));
    return {{nodes.add(Slice{}, {x.value, starts, ends, nodes.integers(axes)}), shape}};
}

Blobs flatten(Context& context)
{
    Fields& settings = context.fields.group("flatten_param");
    const Blob& x = context.input();
    const Flatten op{readAxis(settings, "axis", x, 1), readAxis(settings, "end_axis", x, -1)};
    if (op.last < op.first)
        settings.reject("end_axis", "lies before axis");
    Shape shape = x.shape;
    shape[op.first] = elementCount(x.shape, op.first, op.last + 1);
    shape.erase(shape.begin() + op.first + 1, shape.begin() + op.last + 1);
    return {{context.nodes.add(op, {x.value}), shape}};
}

Blobs reshape(Context& context)
{
    Fields& settings = context.fields.group("reshape_param");
    NodeWriter& nodes = context.nodes;
    const Blob& x = context.input();
    // Here the axis is a place between axes, so -1 is the one after the last.
    const int axis = settings.integer("axis", {-x.rank() - 1, x.rank()}, 0);
    const int first = axis < 0 ? x.rank() + axis + 1 : axis;
    const int count = settings.integer("num_axes", {-1, x.rank() - first}, -1);
    const int end = count < 0 ? x.rank() : first + count;

    Shape target(first, 0);
    for (const int size : settings.group("shape").integers("dim", {-1, INT_MAX}))
        target.push_back(size);
    ValueId sizes = nodes.integers({target.begin(), target.end()});
    if (end < x.rank())
        sizes = nodes.add(Concat{0}, {sizes, nodes.add(ShapeOf{end}, {x.value})});
    target.insert(target.end(), x.shape.begin() + end, x.shape.end());
    return {{nodes.add(Reshape{}, {x.value, sizes}), resolved(target, x.shape)}};
}

Blobs permute(Context& context)
{
    Fields& settings = context.fields.group("permute_param");
    const Blob& x = context.input();
    std::vector<int> order = settings.integers("order", {0, x.rank() - 1});
    for (int axis = 0; axis < x.rank(); ++axis)
        if (std::find(order.begin(), order.end(), axis) == order.end())
            order.push_back(axis);
    if (order.size() != x.shape.size())
        fail("order names an axis twice");
    Shape shape(order.size());
    std::transform(order.begin(), order.end(), shape.begin(), [&](int axis) { return x.shape[axis]; });
    return {{context.nodes.add(Transpose{order}, {x.value}), shape}};
}

} // namespace cv::oclnet::importers::caffe

// Steps that go through whole lines of a tensor: normalisation, softmax and reductions, on kernels/include/lines.cl.
// One launch does it all if there are lines enough to fill the device. A few long ones are reduced in parts, and then
// rescaled.
#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "opencl/any_epilogue.hpp"
#include "opencl/family.hpp"

namespace cv::oclnet::opencl {
namespace {

using graph::ReduceKind;

struct LinesChoice
{
    const char* name;
    int fewerLanes; ///< what the lanes of a line are divided by
    bool inParts;   ///< whether long lines may be
};

/// What reduce.cl computes.
struct Reduction
{
    int kind = kernel::REDUCE_SUM, take = kernel::TAKE_VALUE;
    float divisor = 1;
    std::optional<View> centre; ///< with the result's shape
};

std::pair<int, int> axesOf(const Step& step)
{
    if (const auto* softmax = std::get_if<prim::Softmax>(&step.op))
        return {softmax->axis, softmax->axis + 1};
    if (const auto* norm = std::get_if<prim::Normalize>(&step.op))
        return {norm->first, norm->last};
    return {std::get<prim::Reduce>(step.op).first, std::get<prim::Reduce>(step.op).last};
}

/// With all of the axes [first, last) in the first of them, or with `size` there.
Shape merged(Shape shape, int first, int last, std::optional<int> size = std::nullopt)
{
    const int length = size.value_or(graph::elementCount(shape, first, last));
    std::fill(shape.begin() + first, shape.begin() + last, 1);
    shape[first] = length;
    return shape;
}

class LinesPlanner
{
public:
    LinesPlanner(Builder& builder, const LinesChoice& choice)
        : builder_(builder), target_(builder.target()), choice_(choice)
    {
    }

    void plan(const Step& step)
    {
        const auto [first, last] = axesOf(step);
        const View src = builder_.read(step.inputs[0]);
        const AnyEpilogue epilogue = anyEpilogueOf(builder_, step);
        if (const auto* op = std::get_if<prim::Reduce>(&step.op))
        {
            Reduction how{static_cast<int>(op->kind),
                          op->kind == ReduceKind::L2 ? kernel::TAKE_SQUARE : kernel::TAKE_VALUE};
            if (op->kind == ReduceKind::Mean)
                how = {kernel::REDUCE_SUM, kernel::TAKE_VALUE,
                       static_cast<float>(graph::elementCount(src.shape, first, last))};
            reduce(src, first, last, how, epilogue);
        }
        else if (!inOneLaunch(step, src, first, last, epilogue))
            inSeveralLaunches(step, src, first, last, epilogue);
    }

private:
    int groupSize() const { return target_.lanes(256); }

    /// A lane for each turn, as far as a work-group has them and the device is not full without.
    void shareLines(LinesWalk& walk) const
    {
        constexpr int itemsAUnit = 1024, neighbours = 8;
        const int most = walk.across ? groupSize() / std::min(neighbours, walk.nest.count) : groupSize();
        int& shift = walk.lines.laneShift;
        while (2 << shift <= most && choice_.fewerLanes << shift < walk.lines.turns &&
               (int64_t{walk.nest.count} << shift < int64_t{itemsAUnit} * target_.computeUnits ||
                (!walk.across && 1 << shift < neighbours)))
            ++shift;
    }

    runtime::WorkSize sizeOf(const LinesWalk& walk, int parts = 1) const
    {
        const int64_t lines = walk.nest.count;
        runtime::WorkSize size = target_.cpu ? target_.shares(std::min(lines, blocksOf(lines * walk.lines.turns, 256)))
                                             : runtime::WorkSize({lines << walk.lines.laneShift}, {groupSize()});
        size.global[1] = parts;
        return size;
    }

    /// Into how many parts the lines should be cut to keep all compute units busy.
    int partsFor(const LinesWalk& walk) const
    {
        const runtime::WorkSize size = sizeOf(walk);
        const auto groups = static_cast<int64_t>(size.global[0] / size.local[0]);
        const int turnsALane = walk.lines.turns >> walk.lines.laneShift, worthALaunch = target_.cpu ? 4096 : 32;
        if (!choice_.inParts || 2 * groups > target_.computeUnits || turnsALane < worthALaunch)
            return 1;
        return static_cast<int>(std::min<int64_t>(turnsALane / 4, 4 * target_.computeUnits / groups));
    }

    runtime::ProgramSpec program(const char* file, const LinesWalk& walk) const
    {
        auto spec = walk.program(file, target_).define("ACROSS", walk.across).define("GROUP", groupSize());
        return target_.subgroup > 0 ? spec.define("SUBGROUP", target_.subgroup) : spec;
    }

    View statistic(const Shape& shape) const
    {
        // In the order of a map that is channels last.
        return shape.size() > 1 && shape[1] >= channelAlignment ? builder_.channelsLast(shape, ElementType::Float)
                                                                : builder_.dense(shape, ElementType::Float);
    }

    /// Where the axes are not one line in memory, or that line is long, a first launch leaves partial results.
    void reduce(const View& src, int first, int last, const Reduction& how, const AnyEpilogue& epilogue)
    {
        int axis = first;
        while (!src.reshaped(merged(src.shape, axis, last)))
            ++axis;
        const View lines = *src.reshaped(merged(src.shape, axis, last));
        const Shape results = merged(src.shape, axis, last, 1);
        const View centre = how.centre.value_or(lines).broadcast(how.centre ? results : lines.shape);
        LinesWalk walk = walkTurns({lines}, axis, target_, false);
        shareLines(walk);
        const int parts = blocksOf(walk.lines.turns, blocksOf(walk.lines.turns, partsFor(walk)));
        const bool isLast = axis == first && parts == 1;

        const AnyEpilogue into = isLast ? epilogue : AnyEpilogue{{statistic(merged(src.shape, axis, last, parts))}};
        std::vector<View> views = into.with({centre, lines});
        views[0] = views[0].sliced(axis, 0, 1);
        walk = walkTurns(views, axis, target_, target_.cpu);
        shareLines(walk);
        walk.lines.turnsAPart = blocksOf(walk.lines.turns, parts);
        walk.layouts[0].advance = into.views[0].strides[axis];
        const int kind = isLast || how.kind != kernel::REDUCE_L2 ? how.kind : kernel::REDUCE_SUM;
        Launch& launch = builder_.launch(
            program("ops/reduce.cl", walk), "reduce", sizeOf(walk, blocksOf(walk.lines.turns, walk.lines.turnsAPart)),
            walk.nest, walk.lines, kind, how.take, isLast ? how.divisor : 1, int{how.centre.has_value()}, lines,
            walk.layouts.back(), Builder::Beside{centre, lines}, walk.layouts.end()[-2]);
        appendEpilogue(builder_, launch, lines, into, walk);
        if (!isLast)
            reduce(into.views[0], first, last, {how.kind, kernel::TAKE_VALUE, how.divisor}, epilogue);
    }

    bool inOneLaunch(const Step& step, const View& src, int first, int last, const AnyEpilogue& epilogue)
    {
        const Shape shape = merged(src.shape, first, last);
        const std::optional<View> lines = src.reshaped(shape);
        const std::optional<AnyEpilogue> into = epilogue.reshaped(shape);
        if (!lines || !into)
            return false;
        const auto* norm = std::get_if<prim::Normalize>(&step.op);
        LinesWalk walk = walkTurns(into->with({*lines}), first, target_, norm || target_.cpu);
        shareLines(walk);
        if (partsFor(walk) > 1)
            return false;
        Launch& launch = builder_.launch(program(norm ? "ops/normalize.cl" : "ops/softmax.cl", walk),
                                         norm ? "normalizeLines" : "softmax", sizeOf(walk), walk.nest, walk.lines);
        if (norm)
            builder_.append(launch, int{norm->centred}, norm->epsilon);
        else
            builder_.append(launch, int{std::get<prim::Softmax>(step.op).log});
        builder_.append(launch, *lines, walk.layouts.back());
        appendEpilogue(builder_, launch, *lines, *into, walk);
        return true;
    }

    void inSeveralLaunches(const Step& step, const View& src, int first, int last, const AnyEpilogue& epilogue)
    {
        const auto* norm = std::get_if<prim::Normalize>(&step.op);
        const auto length = static_cast<float>(graph::elementCount(src.shape, first, last));
        const View centre = statistic(merged(src.shape, first, last, 1)), total = statistic(centre.shape);
        const bool centred = !norm || norm->centred;
        if (centred)
            reduce(src, first, last,
                   norm ? Reduction{kernel::REDUCE_SUM, kernel::TAKE_VALUE, length} : Reduction{kernel::REDUCE_MAX},
                   {{centre}});
        reduce(src, first, last,
               {kernel::REDUCE_SUM, norm ? kernel::TAKE_SQUARE : kernel::TAKE_EXPONENTIAL, norm ? length : 1,
                centred ? std::optional(centre) : std::nullopt},
               {{total}});

        const View totals = total.broadcast(src.shape), centres = centred ? centre.broadcast(src.shape) : totals;
        const Walk walk = walkElements(epilogue.with({centres, totals, src}), target_);
        const int kind = norm                                   ? kernel::RESCALE_NORM
                         : std::get<prim::Softmax>(step.op).log ? kernel::RESCALE_LOG_SOFTMAX
                                                                : kernel::RESCALE_SOFTMAX;
        Launch& launch =
            builder_.launch(walk.program("ops/rescale.cl", target_), "rescale", target_.items(walk.nest.count),
                            walk.nest, walk.length, walk.vectorLoop, kind, int{centred}, norm ? norm->epsilon : 0, src,
                            walk.layouts.back(), Builder::Beside{centres, src}, walk.layouts.end()[-3],
                            Builder::Beside{totals, src}, walk.layouts.end()[-2]);
        appendEpilogue(builder_, launch, src, epilogue, walk);
    }

    Builder& builder_;
    const Target& target_;
    LinesChoice choice_;
};

class LinesFamily final : public Family
{
public:
    std::optional<Fusion> match(const Step& first, const Network& network) const override
    {
        if (!first.is<prim::Softmax>() && !first.is<prim::Normalize>() && !first.is<prim::Reduce>())
            return std::nullopt;
        const char* kind = first.is<prim::Softmax>() ? "softmax" : first.is<prim::Normalize>() ? "normalize" : "reduce";
        const auto [from, to] = axesOf(first);
        return Fusion{{&first},
                      text(network.values[first.inputs[0]].type == ElementType::Half ? "fp16 " : "fp32 ", kind, ' ',
                           graph::toString(network.shape(first.inputs[0])), " axes ", from, " to ", to - 1)};
    }

    std::vector<Candidate> candidates(const Fusion& fusion, const Network& network) const override
    {
        const Target& target = network.target;
        const double microseconds =
            target.passMicroseconds(8. * graph::elementCount(network.shape(fusion.steps[0]->inputs[0])));
        std::vector<Candidate> all;
        for (const LinesChoice& choice :
             {LinesChoice{"lines", 1, true}, {"lines in one part", 1, false}, {"lines with fewer lanes", 4, true}})
            if (!target.cpu || choice.fewerLanes == 1)
                all.push_back({choice.name, microseconds, [choice](Builder& builder, const Fusion& layer) {
                                   LinesPlanner(builder, choice).plan(*layer.steps[0]);
                               }});
        return all;
    }
};

} // namespace

OCLNET_FAMILY(lines, LinesFamily())

} // namespace cv::oclnet::opencl

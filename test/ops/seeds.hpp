// Seeded random cases. Sizes are kernel arguments, so many shapes cost little, except under the simulator.
#pragma once

#include "base/error.hpp"
#include "support/environment.hpp"
#include "support/reference.hpp"
#include "support/targets.hpp"

namespace cv::oclnet::test {

/// Checks the case that `make` gives for each of `count` seeds; under the simulator, for the first `simulated`.
inline void checkSeeds(int count, const std::function<Case(Random&)>& make, int simulated = 1)
{
    for (int seed = 0; seed < (onSimulator() ? simulated : count) && !testing::Test::HasFailure(); ++seed)
    {
        SCOPED_TRACE(text("seed ", seed));
        Random random(seed);
        check(make(random));
    }
}

inline int randomChannels(Random& random)
{
    return random.between(1, onSimulator() || random.oneIn(2) ? 9 : 67);
}

/// An NCHW shape.
inline graph::Shape randomMap(Random& random)
{
    const int side = onSimulator() ? 5 : 23;
    return {random.between(1, onSimulator() ? 2 : 3), randomChannels(random), random.between(1, side),
            random.between(1, side)};
}

/// Rank 4 is the likeliest, since a back end may lay those tensors out in its own way.
inline graph::Shape randomShape(Random& random, int leastRank = 1)
{
    graph::Shape shape(random.oneIn(3) ? std::max(4, leastRank) : random.between(leastRank, 6));
    for (int& size : shape)
        size = random.between(1, onSimulator() ? 3 : 5);
    shape[random.between(0, static_cast<int>(shape.size()) - 1)] = randomChannels(random);
    return shape;
}

inline int rankOf(const graph::Shape& shape)
{
    return static_cast<int>(shape.size());
}

/// The axis as a model may write it: counted from the front or from the end.
inline int spelled(Random& random, int axis, const graph::Shape& shape)
{
    return random.oneIn(2) ? axis : axis - rankOf(shape);
}

/// The shape or index with another value on one axis.
inline std::vector<int> with(std::vector<int> list, int axis, int value)
{
    list[axis] = value;
    return list;
}

inline Array reshaped(Array array, const graph::Shape& shape)
{
    array.shape = shape;
    return array;
}

/// One node on one input and some constant lists.
inline Case singleNode(const graph::Op& op, const graph::Tensor& x, const Array& answer,
                       const Tolerances& tolerances = {}, const std::vector<std::vector<int>>& lists = {})
{
    Case result;
    std::vector<graph::ValueId> operands = {result.input(x)};
    for (const std::vector<int>& list : lists)
        operands.push_back(result.list(list));
    result.expect(result.node(op, operands), answer);
    result.tolerances = tolerances;
    return result;
}

} // namespace cv::oclnet::test

// What is known of a schedule as a whole before any kernel is chosen.
#pragma once

#include "graph/schedule.hpp"
#include "opencl/target.hpp"
#include "opencl/view.hpp"

#include <map>

namespace cv::oclnet::opencl {

namespace prim = graph::prim;
using graph::Step;
using graph::ValueId;

/// Remembers which weights can be stored as half, since finding out reads them all.
class HalfRanges
{
public:
    /// No value overflows, and not all of them sink below half's normal numbers.
    bool fits(const graph::Tensor& weights);

private:
    std::map<uint64_t, bool> known_;
};

struct ValueFacts
{
    ElementType type = ElementType::Float;       ///< in which it is stored
    ElementType factorType = ElementType::Float; ///< if it is the result of a product: of what is multiplied
    bool feedsProduct = false;                   ///< by way of any number of steps
    const Step* soleReader = nullptr;            ///< if nothing else reads it, and it is no output
};

/// A schedule on a device.
struct Network
{
    Network(const graph::Schedule& of, const Target& on, HalfRanges& halfRanges);

    const graph::Schedule& schedule;
    Target target;
    std::vector<ValueFacts> values;
    int largestResult = 0; ///< of any step, in elements

    const Shape& shape(ValueId value) const { return schedule.shape(value); }
    int rank(ValueId value) const { return static_cast<int>(shape(value).size()); }
    const graph::Tensor& constant(ValueId value) const { return schedule.values[value].constant; }
    /// The one step that reads the result of `step`, if it is of that kind.
    template <class Kind>
    const Step* next(const Step& step) const
    {
        const Step* reader = values[step.outputs[0]].soleReader;
        return reader && reader->is<Kind>() ? reader : nullptr;
    }
};

} // namespace cv::oclnet::opencl

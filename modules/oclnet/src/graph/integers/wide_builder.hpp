#pragma once

#include "graph/builder.hpp"

namespace cv::oclnet::graph {

/// Writes steps on WideInt values, and keeps track of the results that may not have fitted.
///
/// A sum or a product that overflows is still right modulo 2^32, which is all that a model with 32-bit types asks for.
/// So it leaves a *doubt* on its result. A wrap to 32 bits or fewer drops the doubts, and any other use makes them
/// faults.
class WideBuilder : public ScheduleBuilder
{
public:
    using Kind = prim::Integer::Kind;

    WideBuilder(Constants& constants, std::vector<SizedValue> values);

    /// Fails if a value does not fit 32 bits, unless it may be `clamped`.
    ValueId wideConstant(const Tensor& tensor, bool clamped = false);
    ValueId wideScalar(double value, int rank);

    /// With `mayFail`, checks that the result is defined and fits.
    ValueId compute(Kind kind, ValueId a, ValueId b, bool mayFail = false);
    ValueId compute(Kind kind, ValueId a, double b, bool mayFail = false);
    /// A step that only moves its inputs' values.
    ValueId move(Primitive op, const std::vector<ValueId>& inputs, const Shape& shape);
    /// The same low bits, without the doubts.
    ValueId forgiven(ValueId x);
    /// Something relies on the value of x.
    void relyOn(ValueId x);
    /// Some element of `flags` is 1 if x is wrong.
    void doubt(ValueId x, ValueId flags);

    /// Each as its primitive, in a number of steps that grows with the logarithm of the axis.
    ValueId reduceWide(Kind kind, ValueId x, int first, int last, bool mayFail);
    ValueId sumSoFarWide(const CumSum& op, ValueId x, bool mayFail);

    /// x as 65536 * high + low, in two tensors of floats; and back.
    std::pair<ValueId, ValueId> split(ValueId x);
    ValueId join(ValueId high, ValueId low);

    void enterStep(const Step& step);
    const std::vector<Fault>& faults() const { return faults_; }

private:
    struct Doubts
    {
        std::vector<Fault> own;
        std::vector<ValueId> sources;
    };

    ValueId part(ValueId x, int start, int count, int stride = 1);
    void inheritDoubts(ValueId x, const std::vector<ValueId>& sources);

    std::unordered_map<ValueId, Doubts> doubts_;
    std::vector<Fault> faults_;
    std::string place_;
};

} // namespace cv::oclnet::graph

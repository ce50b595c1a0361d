// All that the planner and the tuner know of kernels. A family is one file in families/, which says what it computes
// and in which ways. The build finds it there.
#pragma once

#include "opencl/builder.hpp"

namespace cv::oclnet::opencl {

/// Steps that are computed together: one, with its epilogue, or a few whose intermediate values are never stored.
struct Fusion
{
    std::vector<const Step*> steps; ///< in order; it runs where the last one stood
    /// Equal for fusions that have the same candidates. Tuning files hold it, so it must not change.
    std::string problem;

    // The layouts that suit it, so that the values need not be converted.
    int resultAxis = noAxis;                           ///< along which it writes vectors; if none, as its inputs lie
    std::vector<std::pair<ValueId, int>> vectorInputs; ///< with the axis along which it reads vectors of each
    bool seldomLaunches = false;                       ///< as a view or a concatenation

    /// If it has no winner of its own in the tuning file, that of this problem serves: its last step's alone.
    std::string problemApart;
};

/// One way to compute a fusion.
struct Candidate
{
    std::string name;        ///< tuning files hold it, so it must not change
    double microseconds = 0; ///< as estimated; it only has to rank the candidates
    /// Adds the launches for any fusion of the same problem.
    std::function<void(Builder&, const Fusion&)> launch;
    /// A name for each program that it needs, equal for the candidates that share one. The main kernel's is first.
    std::vector<std::string> programs;
    /// Slow and simple: the tuner holds the others against it, and a plan takes it only if there is no other.
    bool plain = false;
};

class Family
{
public:
    virtual ~Family() = default;

    /// The fusion that it would make of `first` and any steps after it. Of several families, those that take the most
    /// steps compete, and must agree on the rest of the Fusion.
    virtual std::optional<Fusion> match(const Step& first, const Network& network) const = 0;
    /// Those that the device can run; there may be none.
    virtual std::vector<Candidate> candidates(const Fusion& fusion, const Network& network) const = 0;
};

/// The family of a primitive that has one kernel, and so nothing to choose.
template <class Kind>
class OneKernel final : public Family
{
public:
    using Launcher = void (*)(Builder&, const Step&, const Kind&);

    /// With a `vectorAxis`, the kernel is fastest with vectors along that axis of its first input and of its result.
    OneKernel(std::string name, Launcher launch, int vectorAxis = noAxis)
        : name_(std::move(name)), launch_(launch), vectorAxis_(vectorAxis)
    {
    }

    std::optional<Fusion> match(const Step& first, const Network&) const override
    {
        if (!first.is<Kind>())
            return std::nullopt;
        return Fusion{{&first}, name_, vectorAxis_, {{first.inputs[0], vectorAxis_}}};
    }

    std::vector<Candidate> candidates(const Fusion&, const Network&) const override
    {
        return {{name_, 0, [this](Builder& builder, const Fusion& fusion) {
                     launch_(builder, *fusion.steps[0], std::get<Kind>(fusion.steps[0]->op));
                 }}};
    }

private:
    std::string name_;
    Launcher launch_;
    int vectorAxis_;
};

/// Ends the file families/NAME.cpp, with the family as its second argument.
#define OCLNET_FAMILY(NAME, ...)                                                                                       \
    const Family& NAME##_family()                                                                                      \
    {                                                                                                                  \
        static const auto family = __VA_ARGS__;                                                                        \
        return family;                                                                                                 \
    }

const std::vector<const Family*>& allFamilies();

} // namespace cv::oclnet::opencl

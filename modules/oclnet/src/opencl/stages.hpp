// Epilogues as kernels/include/stages.cl runs them.
#pragma once

#include "opencl/arguments.hpp"
#include "opencl/network.hpp"

#include <map>
#include <set>

namespace cv::oclnet::opencl {

/// How a product's kernel gets at an operand.
enum class Access
{
    Float = kernel::ACCESS_FLOAT,
    Half = kernel::ACCESS_HALF,
    Channel = kernel::ACCESS_CHANNEL,
    Row = kernel::ACCESS_ROW
};

/// The highest cost of the functions that an interpreting program has. One that needs a dearer function gets the whole
/// next tier, so that there are few different programs.
enum class Tier
{
    Trivial = 2,
    Common = 40
};

/// The epilogues that one program can run. They are either all compiled or all interpreted.
class StageCases
{
public:
    /// Whether to compile the epilogue into this program, and not to take the one that interprets.
    bool shouldCompile(const graph::Expression& expression, const std::vector<Access>& operands,
                       const Network& network) const;

    /// Each returns the kernel's argument for the expression. Only products need to say how they get at the operands.
    kernel::Stages compile(const graph::Expression& expression, const std::vector<Access>& operands = {});
    kernel::Stages interpret(const graph::Expression& expression, Tier least);

    /// The text that stages.cl includes.
    std::string source() const;

private:
    int interpretedCase(const graph::Term& term);

    std::set<std::string> functions_;
    std::map<std::string, int> cases_; ///< the number for each body
    int highestCost_ = -1;             ///< up to which it interprets all functions
};

} // namespace cv::oclnet::opencl

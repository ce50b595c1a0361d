// Runs one call in every way that it can run, and holds each result against the expected one.
#pragma once

#include "image/traits.hpp"
#include "runtime/device.hpp"
#include "support/device.hpp"
#include "views.hpp"

namespace cv::oclnet::test {

/// An input that a call does not have is empty.
using Call = std::function<void(InputOutputArray dst, InputArray first, InputArray second)>;

struct Arguments
{
    View dst, first, second; ///< an input may have the parent of `dst`
};

inline Mat resultOnCpu(const Call& call, const Arguments& arguments)
{
    const View dst = arguments.dst.clone();
    const auto region = [&](const View& input) {
        const Mat& parent = input.parent.data == arguments.dst.parent.data ? dst.parent : input.parent;
        return parent.empty() ? Mat() : parent(input.ranges);
    };
    call(dst.region(), region(arguments.first), region(arguments.second));
    return dst.parent;
}

/// With the kernels of a device whose work-groups hold `groupLimit` items.
inline Mat resultOnDevice(const Call& call, const Arguments& arguments, int groupLimit)
{
    const runtime::DeviceFacts& facts = runtime::Device::current()->facts();
    image::Traits traits = image::traitsOf(facts);
    for (traits.groupLimit = groupLimit; traits.groupLimit > facts.maxWorkGroupSize;)
        traits.groupLimit /= 2;
    const image::AssumedTraits assumed(traits);

    const DeviceView dst(arguments.dst);
    const auto region = [&](const View& input) {
        if (input.parent.data == arguments.dst.parent.data)
            return dst.parent(input.ranges);
        return input.parent.empty() ? UMat() : DeviceView(input).region;
    };
    call(dst.region, region(arguments.first), region(arguments.second));
    return dst.download();
}

/// The Mat path, the vector kernels and the work-group kernels give `expected`, and agree with each other.
inline testing::AssertionResult givesEverywhere(const Call& call, const Arguments& arguments, const Mat& expected,
                                                double tolerance = 0, int groupLimit = 256)
{
    const Mat onCpu = resultOnCpu(call, arguments);
    if (auto result = holds(onCpu, arguments.dst, expected, tolerance); !result)
        return result << " on the Mat path";
    if (!testsOpenCl())
        return testing::AssertionSuccess();
    for (const int limit : {1, groupLimit})
    {
        const int64_t launches = runtime::counters().launches;
        const Mat onDevice = resultOnDevice(call, arguments, limit);
        if (runtime::counters().launches == launches)
            return testing::AssertionFailure() << "no kernel ran";
        if (auto result = holds(onDevice, arguments.dst, expected, tolerance); !result)
            return result << " with work-groups of " << limit;
        if (auto result = near(onDevice, onCpu, tolerance); !result)
            return result << " as on the Mat path, with work-groups of " << limit;
    }
    return testing::AssertionSuccess();
}

/// Doubles in `depth`, by the rules that convertTo documents, one value at a time.
inline Mat roundedTo(int depth, const Mat& doubles)
{
    Mat values = doubles.clone(), result;
    const double top = std::ldexp(1, 8 * CV_ELEM_SIZE1(depth)), low = depth == CV_8U || depth == CV_16U ? 0 : -top / 2;
    for (size_t index = 0; index < values.total() * values.channels(); ++index)
    {
        double& value = values.ptr<double>()[index];
        if (depth <= CV_32S)
            value = std::isnan(value) ? 0 : std::clamp(std::nearbyint(value), low, low + top - 1);
        else if (depth == CV_16F && std::isnormal(value))
        {
            const double lastBit = std::ldexp(1, std::max(std::ilogb(value), -14) - 10);
            value = std::nearbyint(value / lastBit) * lastBit;
        }
    }
    values.convertTo(result, depth);
    return result;
}

} // namespace cv::oclnet::test

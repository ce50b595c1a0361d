// Random views into larger arrays, and the ways in which a function can be run on them.
#pragma once

#include "runtime/counters.hpp"
#include "support/environment.hpp"

#include <opencv2/oclnet/image.hpp>

namespace cv::oclnet::test {

/// A region of a larger array. Tests compare whole parents, so that a stray write shows.
struct View
{
    Mat parent;
    std::vector<Range> ranges;

    Mat region() const { return parent(ranges); }
    View clone() const { return {parent.clone(), ranges}; }
};

/// The same on the device.
struct DeviceView
{
    explicit DeviceView(const View& view)
    {
        view.parent.copyTo(parent);
        region = parent(view.ranges);
    }

    Mat download() const
    {
        Mat result;
        parent.copyTo(result);
        return result;
    }

    UMat parent, region;
};

/// Integers over their whole range, floats between -256 and 256.
inline Mat randomArray(RNG& rng, const std::vector<int>& sizes, int type)
{
    Mat array(sizes, type);
    if (array.depth() <= CV_32S)
        rng.fill(Mat(1, static_cast<int>(array.total() * array.elemSize()), CV_8U, array.data), RNG::UNIFORM, 0, 256);
    else
    {
        Mat values(sizes, CV_64FC(array.channels()));
        rng.fill(values, RNG::UNIFORM, -256, 256);
        values.convertTo(array, type);
    }
    return array;
}

/// Has up to `margin` elements of its parent on each side.
inline View randomView(RNG& rng, std::vector<int> sizes, int type, int margin = 5)
{
    View view;
    for (int& size : sizes)
    {
        const int before = rng.uniform(0, margin + 1);
        view.ranges.emplace_back(before, before + size);
        size += before + rng.uniform(0, margin + 1);
    }
    view.parent = randomArray(rng, sizes, type);
    return view;
}

template <class T>
T oneOf(RNG& rng, std::initializer_list<T> choices)
{
    return choices.begin()[rng.uniform(0, static_cast<int>(choices.size()))];
}

/// All channels of all elements in one row of doubles.
inline Mat_<double> valuesOf(const Mat& array)
{
    Mat values;
    array.convertTo(values, CV_64F);
    return values.reshape(1, {1, static_cast<int>(array.total()) * array.channels()});
}

/// NaN matches NaN alone.
inline testing::AssertionResult near(const Mat& actual, const Mat& expected, double tolerance = 0)
{
    if (actual.size != expected.size || actual.type() != expected.type())
        return testing::AssertionFailure() << "got " << actual.size << " of " << typeToString(actual.type()) << " for "
                                           << expected.size << " of " << typeToString(expected.type());
    const Mat_<double> got = valuesOf(actual), wanted = valuesOf(expected);
    for (int index = 0; index < got.cols; ++index)
    {
        const double a = got(index), b = wanted(index);
        if (a != b && !(std::abs(a - b) <= tolerance) && !(std::isnan(a) && std::isnan(b)))
            return testing::AssertionFailure() << "value " << index << " of " << actual.size << " x "
                                               << actual.channels() << " is " << a << ", not " << b;
    }
    return testing::AssertionSuccess();
}

/// Whether `parent` is that of `before` to the bit outside the region, and near `expected` inside.
inline testing::AssertionResult holds(const Mat& parent, const View& before, const Mat& expected, double tolerance = 0)
{
    const View restored{parent.clone(), before.ranges};
    before.region().copyTo(restored.region());
    if (std::memcmp(restored.parent.data, before.parent.data, parent.total() * parent.elemSize()) != 0)
        return testing::AssertionFailure() << "something was written outside the region";
    return near(parent(before.ranges), expected, tolerance);
}

/// Fails unless `body` gives the device work and moves no array to or from the host.
template <class Body>
void expectOnDevice(const Body& body)
{
    const runtime::Counters before = runtime::counters();
    body();
    const runtime::Counters used = runtime::counters() - before;
    EXPECT_GT(used.launches, 0);
    EXPECT_EQ(used.hostTransfers, 0);
}

} // namespace cv::oclnet::test

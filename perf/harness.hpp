// Perf tests in the manner of OpenCV's, on plain GoogleTest. --gtest_output=xml gives what OpenCV's summary.py reads.
#pragma once

#include <gtest/gtest.h>
#include <opencv2/core.hpp>

namespace cv::oclnet::perf {

/// Times the body of a loop. Each sample is one pass and the wait for the device, after passes that warm up.
class Cycle
{
public:
    /// With no name it times the test's subject, and with one something to compare that with.
    explicit Cycle(std::string peer = "") : peer_(std::move(peer)) {}

    /// Whether to run the body again. When not, the times have been recorded.
    bool next();

private:
    std::string peer_;
    std::vector<double> seconds_;
    double total_ = 0;
    int64 start_ = 0;
};

/// Records the times of the running test's subject, or the property `PEER_median`.
void recordSamples(const std::string& peer, std::vector<double> seconds);

/// The path that this program was started by.
const std::string& programPath();

/// A matrix type that prints as OpenCV's perf tests print it.
struct MatType
{
    int value;

    MatType(int type) : value(type) {}
    operator int() const { return value; }
};

std::ostream& operator<<(std::ostream& stream, MatType type);

/// Names a case by its parameters, so that --gtest_filter can pick it: "3840x2160_8UC1_5".
struct NameOfCase
{
    template <class Parameters>
    std::string operator()(const testing::TestParamInfo<Parameters>& info) const
    {
        return identifier(testing::PrintToString(info.param));
    }

    static std::string identifier(const std::string& words);
};

const Size szVGA(640, 480), sz720p(1280, 720), sz1080p(1920, 1080), sz2160p(3840, 2160);

} // namespace cv::oclnet::perf

namespace cv {

inline void PrintTo(const Size& size, std::ostream* stream)
{
    *stream << size.width << "x" << size.height;
}

} // namespace cv

#define TEST_CYCLE() for (cv::oclnet::perf::Cycle cycle; cycle.next();)
#define PEER_CYCLE(name) for (cv::oclnet::perf::Cycle cycle(name); cycle.next();)

/// `fixture` is a testing::TestWithParam, and the rest generates its parameters.
#define PERF_TEST_P(fixture, name, ...)                                                                                \
    class fixture##_##name : public fixture                                                                            \
    {                                                                                                                  \
    };                                                                                                                 \
    INSTANTIATE_TEST_SUITE_P(, fixture##_##name, __VA_ARGS__, cv::oclnet::perf::NameOfCase());                         \
    TEST_P(fixture##_##name, name)

#include "harness.hpp"

#include <iostream>
#include <locale>
#include <opencv2/core/ocl.hpp>
#include <opencv2/oclnet/device.hpp>

namespace cv::oclnet::perf {
namespace {

constexpr size_t warmUpPasses = 2, fewestSamples = 5, mostSamples = 300;
constexpr double secondsPerCycle = 0.2, ticksPerSecond = 1e9;

std::string startedAs;

void recordTicks(const std::string& key, double seconds)
{
    testing::Test::RecordProperty(key, std::to_string(std::llround(seconds * ticksPerSecond)));
}

/// The properties that OpenCV's scripts know.
void recordStatistics(const std::vector<double>& sorted)
{
    Scalar mean, deviation, logMean, logDeviation;
    Mat logarithms;
    log(sorted, logarithms);
    meanStdDev(sorted, mean, deviation);
    meanStdDev(logarithms, logMean, logDeviation);
    testing::Test::RecordProperty("samples", static_cast<int>(sorted.size()));
    testing::Test::RecordProperty("outliers", 0);
    testing::Test::RecordProperty("gstddev", std::to_string(logDeviation[0]));
    recordTicks("frequency", 1);
    recordTicks("min", sorted.front());
    recordTicks("mean", mean[0]);
    recordTicks("stddev", deviation[0]);
    recordTicks("gmean", std::exp(logMean[0]));
}

} // namespace

bool Cycle::next()
{
    ocl::finish();
    if (start_ != 0)
    {
        seconds_.push_back(static_cast<double>(getTickCount() - start_) / getTickFrequency());
        total_ += seconds_.size() > warmUpPasses ? seconds_.back() : 0;
    }
    if (seconds_.size() < warmUpPasses + (total_ < secondsPerCycle ? mostSamples : fewestSamples))
    {
        start_ = getTickCount();
        return true;
    }
    recordSamples(peer_, {seconds_.begin() + warmUpPasses, seconds_.end()});
    return false;
}

void recordSamples(const std::string& peer, std::vector<double> seconds)
{
    std::sort(seconds.begin(), seconds.end());
    const double median = seconds[seconds.size() / 2];
    recordTicks(peer.empty() ? "median" : peer + "_median", median);
    if (peer.empty())
        recordStatistics(seconds);
    std::cout << format("[ PERFSTAT ] %-12s %10.4f ms\n", peer.empty() ? "oclnet" : peer.c_str(), median * 1e3);
}

std::string NameOfCase::identifier(const std::string& words)
{
    std::string name;
    for (const char letter : words)
    {
        if (std::isalnum(letter, std::locale::classic()))
            name += letter;
        else if (!name.empty() && name.back() != '_')
            name += '_';
    }
    return name.empty() ? "unnamed" : name.substr(0, name.find_last_not_of('_') + 1);
}

const std::string& programPath()
{
    return startedAs;
}

std::ostream& operator<<(std::ostream& stream, MatType type)
{
    return stream << typeToString(type).substr(std::strlen("CV_"));
}

} // namespace cv::oclnet::perf

// OCLNET_TEST_DEVICE picks the device, as selectDevice() does.
int main(int argc, char** argv)
{
    cv::oclnet::perf::startedAs = argv[0];
    testing::InitGoogleTest(&argc, argv);
    const char* which = std::getenv("OCLNET_TEST_DEVICE");
    cv::oclnet::selectDevice(which ? which : "auto");
    const std::string device = cv::oclnet::getDeviceName();
    if (device.empty())
    {
        std::cerr << "The perf tests need an OpenCL device; without a GPU, install pocl-opencl-icd.\n";
        return 1;
    }
    std::cout << "OpenCL device: " << device << "\n";
    testing::Test::RecordProperty("cv_module_name", "oclnet");
    testing::Test::RecordProperty("cv_version", CV_VERSION);
    testing::Test::RecordProperty("device", device);
    return RUN_ALL_TESTS();
}

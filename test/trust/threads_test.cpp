#include "trust/workloads.hpp"

namespace cv::oclnet::test {
namespace {

constexpr int threadCount = 8;

/// Each thread has its worker go through frames of several sizes, which all threads share, in an order of its own.
/// The single-threaded answers are made last, so that the threads also meet while programs and weights are made.
void expectSingleThreadedAnswers(const std::function<Worker()>& workerForThread, const Workload& workload,
                                 bool ownQueues)
{
    std::vector<UMat> frames;
    for (const Size size : {Size(24, 16), Size(24, 16), Size(10, 12), Size(32, 8), Size(18, 22)})
        frames.push_back(onDevice(randomFrame(static_cast<int>(frames.size()), size)));
    const size_t rounds = amount(10, 200);

    const ocl::OpenCLExecutionContext execution = ocl::OpenCLExecutionContext::getCurrent();
    std::vector<std::vector<Mat>> results(threadCount);
    std::vector<std::future<void>> threads;
    threads.reserve(threadCount);
    for (size_t thread = 0; thread < threadCount; ++thread)
        threads.push_back(onThread(ownQueues ? execution.cloneWithNewQueue() : execution, [&, thread] {
            const Worker worker = workerForThread();
            std::vector<UMat> unread(rounds);
            for (size_t round = 0; round < rounds; ++round)
                worker(frames[(thread + round) % frames.size()], unread[round]);
            std::transform(unread.begin(), unread.end(), std::back_inserter(results[thread]), valuesOf);
        }));
    for (auto& thread : threads)
        thread.get();

    std::vector<Mat> expected(frames.size());
    for (size_t index = 0; index < frames.size(); ++index)
        expected[index] = expectedOf(workload, valuesOf(frames[index]));
    for (size_t thread = 0; thread < threadCount; ++thread)
        for (size_t round = 0; round < rounds; ++round)
            ASSERT_TRUE(identical(results[thread][round], expected[(thread + round) % frames.size()]))
                << workload.name << ", thread " << thread << ", round " << round;
}

/// The parameter says whether each thread has a queue of its own.
using EightThreads = testing::TestWithParam<bool>;
INSTANTIATE_TEST_SUITE_P(With, EightThreads, testing::Bool(),
                         [](const auto& info) { return info.param ? "OwnQueues" : "OneQueue"; });

TEST_P(EightThreads, GetTheSingleThreadedAnswersFromClones)
{
    for (const auto& [backend, precision] :
         {std::pair(BACKEND_OPENCL, PRECISION_FP32), {BACKEND_OPENCL, PRECISION_FP16}, {BACKEND_CPU, PRECISION_FP32}})
    {
        const auto clonesOf = [](const Ptr<Net>& net) -> std::function<Worker()> {
            return [net] {
                return [clone = net->clone()](InputArray frame, OutputArray result) { clone->apply(frame, result); };
            };
        };
        expectSingleThreadedAnswers(clonesOf(smallNet(backend, precision)),
                                    {"clones", clonesOf(smallNet(backend, precision))}, GetParam());
    }
}

TEST_P(EightThreads, GetTheSingleThreadedAnswersFromWorkersOfTheirOwn)
{
    const Pooling pooling(true);
    for (const Workload& workload : workloads())
        expectSingleThreadedAnswers(workload.start, workload, GetParam());
}

TEST_P(EightThreads, TakeTurnsInOneWorker)
{
    for (const Workload& workload : workloads())
        expectSingleThreadedAnswers([shared = workload.start()] { return shared; }, workload, GetParam());
}

TEST(ANewThread, StillInheritsTheDeviceAfterRunningANetThatHasOne)
{
    const Ptr<Net> net = smallNet();
    Mat result;
    net->apply(randomFrame(1), result);
    const auto deviceAfterACall = [&] {
        net->apply(randomFrame(1, {32, 32}), result);
        return getDeviceName();
    };
    EXPECT_EQ(std::async(std::launch::async, deviceAfterACall).get(), getDeviceName());
}

TEST(ANewThread, WithOpenClOffRunsACloneOnItsOriginalsDeviceAndStaysOff)
{
    const Ptr<Net> net = smallNet();
    const Mat frame = randomFrame(1);
    Mat expected, result;
    net->apply(frame, expected);
    std::async(std::launch::async, [&, clone = net->clone()] {
        ocl::setUseOpenCL(false);
        EXPECT_GT(costOf([&] { clone->apply(frame, result); }).launches, 0);
        EXPECT_EQ(getDeviceName(), "");
        ocl::setUseOpenCL(true);
        EXPECT_NE(getDeviceName(), "");
    }).get();
    EXPECT_TRUE(identical(result, expected));
}

class TwoDevices : public testing::Test
{
protected:
    void SetUp() override
    {
        if (runtime::listDevices().size() < 2)
            GTEST_SKIP() << "there is one OpenCL device; with POCL_DEVICES=\"pthread basic\" PoCL has two";
        smallNet(BACKEND_CPU)->apply(frame, expected);
    }

    const Mat frame = randomFrame(1);
    Mat expected;
    const Ptr<Net> original = smallNet();
    const ocl::OpenCLExecutionContextScope restored{ocl::OpenCLExecutionContext::getCurrent()};
};

TEST_F(TwoDevices, RunClonesOfOneNetOnAThreadEach)
{
    const auto runOn = [&](int index) {
        selectDevice(std::to_string(index));
        EXPECT_EQ(runtime::Device::current()->facts().id, runtime::listDevices()[index].id);
        const Ptr<Net> net = original->clone();
        UMat result;
        for (int round = 0; round < amount(20, 2000); ++round)
        {
            const runtime::Counters cost = costOf([&] { net->apply(onDevice(frame), result); });
            ASSERT_TRUE(cost.launches > 0 && (round == 0 || cost.hostTransfers == 0));
            ASSERT_TRUE(near(result, expected));
        }
    };
    auto first = std::async(std::launch::async, runOn, 0), second = std::async(std::launch::async, runOn, 1);
    first.get();
    second.get();
}

TEST_F(TwoDevices, TakeTurnsOnOneThreadAndRefuseEachOthersArrays)
{
    const std::array nets = {original->clone(), original->clone()};
    std::array<UMat, 2> results;
    for (int turn = 0; turn < 6; ++turn)
    {
        selectDevice(std::to_string(turn % 2));
        nets[turn % 2]->apply(onDevice(frame), results[turn % 2]);
        EXPECT_TRUE(near(results[turn % 2], expected));
    }
    Mat onHost;
    nets[0]->apply(frame, onHost);
    EXPECT_TRUE(near(onHost, expected));
    EXPECT_TRUE(refusedWith([&] { nets[1]->forward(results[0], onHost); }, {"another OpenCL context"}));
    EXPECT_TRUE(refusedWith([&] { convertTo(results[0], results[1], -1); }, {"src", "not on"}));
}

} // namespace
} // namespace cv::oclnet::test

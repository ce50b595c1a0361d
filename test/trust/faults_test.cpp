#include "opencl/tensor_core_probe.hpp"
#include "opencl/tuning/tuning_file.hpp"
#include "runtime/counters.hpp"
#include "spy/spy.hpp"
#include "support/conv_cases.hpp"
#include "trust/workloads.hpp"

#include <set>

namespace cv::oclnet::test {
namespace {

const spy::Fault outOfMemory{CL_MEM_OBJECT_ALLOCATION_FAILURE}, lostDevice{CL_DEVICE_NOT_AVAILABLE, 0, true};

struct Outcome
{
    std::string hit; ///< the call that failed
    bool threw = false;
};

/// Has a new worker meet the fault during its first two frames. It must throw or be right, and then be right again.
template <class Array>
Outcome meet(const spy::Fault& fault, const Workload& workload, const std::vector<Mat>& frames,
             const std::vector<Mat>& expected)
{
    std::vector<Array> inputs(frames.size()), results(frames.size());
    for (size_t index = 0; index < frames.size(); ++index)
        frames[index].copyTo(inputs[index]);
    const Worker worker = workload.start();

    Outcome outcome;
    size_t done = 0;
    spy::inject(fault);
    try
    {
        for (; done < frames.size(); ++done)
            worker(inputs[done], results[done]);
    }
    catch (const Exception& error)
    {
        outcome.threw = true;
        EXPECT_NE(error.err.find("CL_"), std::string::npos) << "OpenCL's error is not named in: " << error.err;
    }
    outcome.hit = spy::repair();

    SCOPED_TRACE(testing::Message() << "call " << fault.after << ", " << outcome.hit);
    for (size_t index = 0; index < done; ++index)
        EXPECT_TRUE(identical(results[index], expected[index])) << "with no exception";
    for (size_t index = frames.size(); index-- > 0;)
    {
        worker(inputs[index], results[index]);
        EXPECT_TRUE(identical(results[index], expected[index])) << "afterwards";
    }
    return outcome;
}

/// Each attempt has a thread of its own, after which it must hold nothing.
template <class Array>
void failEachCallInTurn(spy::Fault fault, const Workload& workload)
{
    const std::vector<Mat> frames = {randomFrame(1), randomFrame(2)};
    std::vector<Mat> expected;
    for (const Mat& frame : frames)
    {
        Array input, result;
        frame.copyTo(input);
        workload.start()(input, result);
        expected.push_back(valuesOf(result));
    }

    const spy::Census before = spy::census();
    for (Outcome outcome{"none yet"}; !outcome.hit.empty() && !testing::Test::HasFailure(); ++fault.after)
    {
        onThread(ocl::OpenCLExecutionContext::getCurrent(), [&] {
            outcome = meet<Array>(fault, workload, frames, expected);
        }).get();
        EXPECT_EQ(spy::census(), before) << "call " << fault.after << ", " << outcome.hit;
        // Where an array may be on the host, OpenCV puts it there; the others only clean up or pace.
        static const std::set<std::string> harmless = {"", "clCreateBuffer", "clEnqueueUnmapMemObject", "clFinish"};
        EXPECT_TRUE(outcome.threw || harmless.count(outcome.hit)) << "call " << fault.after << ", " << outcome.hit;
    }
    testing::Test::RecordProperty(std::is_same_v<Array, Mat> ? "callsWithMats" : "callsWithUMats",
                                  std::to_string(fault.after - 1));
}

Workload workloadNamed(const std::string& name)
{
    return *std::find_if(workloads().begin(), workloads().end(), [&](const Workload& one) { return one.name == name; });
}

class Faults : public testing::TestWithParam<Workload>
{
protected:
    void SetUp() override { SKIP_WITHOUT_SPY(); }
    void TearDown() override { setCacheDirectory(""); }

    const Pooling pooling{false};
};
INSTANTIATE_TEST_SUITE_P(In, Faults, testing::ValuesIn(workloads()), testing::PrintToStringParamName());

void failEachCallWithEachKindOfArray(const spy::Fault& fault, const Workload& workload)
{
    failEachCallInTurn<UMat>(fault, workload);
    if (amount(workload.name == "Net" || workload.name == "ImageFunctions", true))
        failEachCallInTurn<Mat>(fault, workload);
}

TEST_P(Faults, OutOfMemoryAtEachCallInTurn)
{
    failEachCallWithEachKindOfArray(outOfMemory, GetParam());
}

TEST_P(Faults, ALostDeviceAtEachCallInTurn)
{
    failEachCallWithEachKindOfArray(lostDevice, GetParam());
}

/// As in a new context, of which a GPU has room for few.
void forgetPrograms()
{
    const auto device = runtime::Device::current();
    std::destroy_at(&device->programs());
    new (&device->programs()) runtime::ProgramCache(device->context(), device->facts());
}

using BuildFaults = Faults;
INSTANTIATE_TEST_SUITE_P(In, BuildFaults, testing::ValuesIn(amount({workloadNamed("LayerFunctions")}, workloads())),
                         testing::PrintToStringParamName());

TEST_P(BuildFaults, AtEachProgramInTurn)
{
    const std::vector<Mat> frames = {randomFrame(1)}, expected = {expectedOf(GetParam(), frames[0])};
    static const ocl::OpenCLExecutionContext spare = newContext();
    const ocl::OpenCLExecutionContextScope scope(spare);
    const ScratchFolder cache;
    const auto attempt = [&](const spy::Fault& fault, bool cached) {
        setCacheDirectory(cached ? cache.path().u8string() : "");
        forgetPrograms();
        Outcome outcome;
        const int64_t programs = spy::census()["programs"];
        onThread(ocl::OpenCLExecutionContext::getCurrent(), [&] {
            outcome = meet<UMat>(fault, GetParam(), frames, expected);
        }).get();
        return std::pair(outcome, spy::census()["programs"] - programs);
    };
    attempt({}, false); // which also runs any probe, once a context
    const int64_t programsKept = attempt({}, true).second;

    for (const auto& [first, cached] : std::vector<std::pair<spy::Fault, bool>>{
             {{CL_OUT_OF_HOST_MEMORY, 0, true, "clCreateProgramWithSource"}, false},
             {{CL_BUILD_PROGRAM_FAILURE, 0, true, "clBuildProgram"}, false},
             {{CL_BUILD_PROGRAM_FAILURE, 0, false, "clBuildProgram"}, true},
             {{CL_INVALID_BINARY, 0, false, "clCreateProgramWithBinary"}, true}})
        for (spy::Fault fault = first;; ++fault.after)
        {
            const auto [outcome, programs] = attempt(fault, cached);
            EXPECT_EQ(programs, programsKept) << fault.only << " " << fault.after;
            if (outcome.hit.empty())
                break;
            // A binary that the driver turns down is built again from its source.
            EXPECT_EQ(outcome.threw, !cached) << fault.only << " " << fault.after;
        }
}

TEST(AFailureDuringTheProbeForTensorCores, DoesNotCostThem)
{
    SKIP_WITHOUT_SPY();
    const opencl::TensorCores expected = opencl::probeTensorCores(*runtime::Device::current());
    if (expected.localBytes == 0)
        GTEST_SKIP() << "this device has none";
    for (const bool lasting : {false, true})
    {
        const ocl::OpenCLExecutionContextScope scope(newContext());
        const auto probe = [] { return opencl::probeTensorCores(*runtime::Device::current()); };
        spy::inject({CL_OUT_OF_RESOURCES, 0, lasting, "clEnqueueNDRangeKernel"});
        EXPECT_EQ(static_cast<bool>(refusedWith(probe, {"CL_OUT_OF_RESOURCES"})), lasting);
        EXPECT_FALSE(spy::repair().empty());
        EXPECT_EQ(probe().localBytes, expected.localBytes);
        EXPECT_EQ(probe().warpgroups, expected.warpgroups);
        EXPECT_EQ(probe().chains, expected.chains);
    }
}

TEST(AFailureRightAfterAChainsLaunch, LeavesThePlanRight)
{
    SKIP_WITHOUT_SPY();
    Random random(3);
    const Case conv = convCase({{1, 3, 6, 6}, 8, {{{3, 3}}}}, random);
    const auto plan =
        opencl::Engine(runtime::Device::current()).compile(lower(conv.graph, conv.inputs), *chainedTarget().opencl);
    const auto result = [&](double scale) {
        UMat input, output(8 * 4 * 4, 1, CV_32F);
        Mat(Mat(conv.inputs[0].floats()) * scale).copyTo(input);
        plan->run({input}, {output});
        return output.getMat(ACCESS_READ).clone();
    };
    const Mat expected = result(1);
    runtime::counters().launches = 2047; // the next is followed by a marker
    spy::inject({CL_OUT_OF_RESOURCES, 0, false, "clEnqueueMarkerWithWaitList"});
    EXPECT_TRUE(refusedWith([&] { result(2); }, {"CL_OUT_OF_RESOURCES"}));
    EXPECT_FALSE(spy::repair().empty());
    EXPECT_EQ(norm(result(1), expected, NORM_INF), 0);
}

class ALostDevice : public testing::Test
{
protected:
    void SetUp() override
    {
        SKIP_WITHOUT_SPY();
        net->apply(frame, expected);
    }
    void TearDown() override
    {
        spy::repair();
        setCacheDirectory("");
    }

    const Mat frame = randomFrame(1);
    Mat expected, result;
    Ptr<Net> net = smallNet();
};

TEST_F(ALostDevice, IsReportedAtEveryCallAndLeavesTheCpu)
{
    spy::inject(lostDevice);
    for (int call = 0; call < 3; ++call)
        EXPECT_TRUE(refusedWith([&] { net->apply(frame, result); }, {"CL_DEVICE_NOT_AVAILABLE", "device is lost"}));
    net->setBackend(BACKEND_CPU);
    net->apply(frame, result);
    EXPECT_TRUE(near(result, expected));
    net.reset();
}

TEST_F(ALostDevice, EndsTuningWithNoVerdictOnTheKernelsThatItFailed)
{
    const ScratchFolder cache;
    setCacheDirectory(cache.path().u8string());
    net = Net::create();
    net->addInput("x");
    net->addLayer("conv", Layer::conv2d(randomMat({16, 8, 1, 1}, 1)));
    const auto tune = [&] { net->tune({{1, 8, 8, 8}}); };
    for (spy::Fault fault{CL_OUT_OF_RESOURCES, 0, true, "clCreateKernel"};; ++fault.after)
    {
        spy::inject(fault);
        const bool refused = refusedWith(tune, {"CL_OUT_OF_RESOURCES"});
        if (spy::repair().empty())
            break;
        ASSERT_TRUE(refused) << "kernel " << fault.after;
        ASSERT_TRUE(opencl::loadTuning(runtime::Device::current()->facts()).empty());
    }
    EXPECT_FALSE(opencl::loadTuning(runtime::Device::current()->facts()).empty());
}

} // namespace
} // namespace cv::oclnet::test

// The tests' device poses as others: GPUs of other makes, and devices that are too weak.
#include "net/opencl_runner.hpp"
#include "opencl/subgroups.hpp"
#include "opencl/target.hpp"
#include "opencl/tuning/matrix_unit_trial.hpp"
#include "spy/spy.hpp"
#include "support/conv_cases.hpp"
#include "trust/workloads.hpp"

#include <set>

namespace cv::oclnet::test {
namespace {

using Answers = std::map<unsigned, std::string>;

template <class T>
std::string bytesOf(T value)
{
    return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

Answers gpu(cl_uint vendorId, const char* name, bool integrated = false)
{
    return {{CL_DEVICE_TYPE, bytesOf<cl_device_type>(CL_DEVICE_TYPE_GPU)},
            {CL_DEVICE_VENDOR_ID, bytesOf(vendorId)},
            {CL_DEVICE_NAME, name},
            {CL_DEVICE_HOST_UNIFIED_MEMORY, bytesOf<cl_bool>(integrated)}};
}

class Posing : public testing::Test
{
protected:
    void SetUp() override { SKIP_WITHOUT_SPY(); }
    void TearDown() override
    {
        for (const runtime::DeviceFacts& device : runtime::listDevices())
            spy::pose(device.id, {});
        spy::impose({});
        spy::repair();
    }

    /// The tests' device, seen anew.
    static std::shared_ptr<runtime::Device> as(const Answers& answers)
    {
        spy::pose(runtime::Device::current()->facts().id, answers);
        return std::make_shared<runtime::Device>(ocl::OpenCLExecutionContext::getCurrent());
    }

    static graph::Schedule convolution()
    {
        Random random(1);
        const Case conv = convCase({{1, 64, 40, 40}, 64}, random);
        return lower(conv.graph, conv.inputs);
    }

    const ocl::OpenCLExecutionContextScope restored{ocl::OpenCLExecutionContext::getCurrent()};
};

TEST_F(Posing, ADeviceThatLacksWhatTheKernelsNeedIsRefusedByName)
{
    const std::vector<std::pair<Answers, std::string>> weak = {
        {{{CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.1 "}}, "OpenCL C 1.2"},
        {{{CL_DEVICE_PROFILE, "EMBEDDED_PROFILE"}}, "64-bit integers"},
        {{{CL_DEVICE_MAX_PARAMETER_SIZE, bytesOf<size_t>(256)}}, "arguments; it has 256"}};
    for (const auto& [answers, lack] : weak)
    {
        const auto device = as(answers);
        EXPECT_TRUE(refusedWith([&] { opencl::Engine(device).compile(convolution(), {}); }, {"lacks", lack}));
        EXPECT_TRUE(refusedWith([&] { selectDevice(device->facts().name); }, {device->facts().name, lack}));
    }
    EXPECT_EQ(as({{CL_DEVICE_PROFILE, "EMBEDDED_PROFILE"}, {CL_DEVICE_EXTENSIONS, "cles_khr_int64"}})->facts().lack(),
              "");
}

TEST_F(Posing, WorkGroupsKeepToTheLimitOfEachAxis)
{
    const std::array<size_t, 3> axes = {64, 128, 1};
    EXPECT_EQ(as({{CL_DEVICE_MAX_WORK_ITEM_SIZES, bytesOf(axes)}})->facts().maxWorkGroupSize, 64);
}

TEST_F(Posing, ATileThatSpillsGivesWayToASmallerOne)
{
    Answers radeon = gpu(0x1002, "gfx906");
    radeon[CL_DEVICE_EXTENSIONS] = "cl_khr_icd"; // and none of Intel's, which tell of spills in another way
    const auto device = as(radeon);
    const auto tileWith = [&](size_t spillingGroupSize) {
        spy::impose({0, 0, spillingGroupSize});
        const auto plan = opencl::Engine(device).compile(convolution(), {});
        for (const graph::StepProfile& launch : plan->summary().launches)
            if (launch.kernel.rfind("gemm", 0) == 0)
                return launch.kernel;
        return std::string();
    };
    const std::string usual = tileWith(1 << 20);
    EXPECT_NE(usual, "gemm 32x32x16 4x4");
    EXPECT_EQ(tileWith(128), "gemm 32x32x16 4x4");
    EXPECT_EQ(tileWith(1), usual) << "where all spill, none is better";
}

TEST_F(Posing, OnAGpuATaskBatchesAFileByItselfAndNotACamera)
{
    // The library knows each context's device once, so the pose needs a new one.
    const runtime::DeviceFacts facts = as(gpu(0x1002, "gfx906"))->facts();
    cl_context context = clCreateContext(nullptr, 1, &facts.id, nullptr, nullptr, nullptr);
    ocl::OpenCLExecutionContext::create(facts.platformName, facts.platform, context, facts.id).bind();
    const Ptr<Net> net = Net::create();
    net->addInput("x", {1, 1, 2, 2});
    net->addLayer("map", Layer::activation(ACTIVATION_RELU));
    for (const bool live : {false, true})
    {
        const FrameSource source = [index = 0](Mat& frame) mutable {
            frame = Mat(2, 2, CV_8U, Scalar(index));
            return index++ < 60;
        };
        std::set<const uchar*> memory;
        const FrameSink sink = [&](int64 index, Mat& frame, Mat& map) {
            EXPECT_EQ(map.at<float>(3), static_cast<float>(index));
            memory.insert(frame.data);
            return true;
        };
        PipelineParams params;
        params.live = live;
        const PipelineStats stats = DepthEstimator::create(net)->run(source, sink, params);
        EXPECT_EQ(stats.frames + stats.dropped, 60);
        // The pipeline's memory tells the size of its batches.
        EXPECT_TRUE(live ? memory.size() <= 3 * 1 + 2 : memory.size() == 3 * 8 + 2) << memory.size();
    }
}

TEST_F(Posing, AMatrixUnitThatDoesNotBuildIsLeftAlone)
{
    if (runtime::Device::current()->facts().isGpu)
        GTEST_SKIP() << "it might build here";
    const auto device = as(gpu(0x1002, "gfx1100"));
    const std::optional<opencl::MatrixUnitTrial> verdict = opencl::matrixUnitVerdict(device);
    ASSERT_TRUE(verdict);
    EXPECT_NE(verdict->fault.find("matrix_units.cl"), std::string::npos) << verdict->fault;
    const runtime::Counters cost =
        costOf([&] { EXPECT_EQ(opencl::targetFor(device, {true}).matrixUnit, opencl::MatrixUnit::None); });
    EXPECT_EQ(cost.compilations + cost.launches, 0) << "the verdict is kept";
}

TEST_F(Posing, OnlyFastHalfPrecisionTriesPairsOfHalves)
{
    if (runtime::Device::current()->facts().computesInHalf)
        GTEST_SKIP() << "they build here";
    constexpr cl_device_info halfConfig = 0x1033;
    Answers phone = gpu(0x13b5, "Mali-G610");
    phone[CL_DEVICE_EXTENSIONS] = "cl_khr_fp16";
    phone[halfConfig] = bytesOf<cl_device_fp_config>(CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST);
    EXPECT_FALSE(opencl::matrixUnitVerdict(as(phone))) << "it would flush small sums to zero";

    phone[halfConfig] = bytesOf<cl_device_fp_config>(CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_DENORM);
    const auto device = as(phone);
    EXPECT_EQ(costOf([&] { opencl::targetFor(device, net::planOptionsFor(PRECISION_FP16)); }).launches, 0);
    EXPECT_EQ(opencl::targetFor(device, net::planOptionsFor(PRECISION_FP16_FAST)).matrixUnit, opencl::MatrixUnit::None);
    EXPECT_NE(opencl::matrixUnitVerdict(device).value().fault.find("half_pairs.cl"), std::string::npos);
}

TEST_F(Posing, SubgroupsThatDoNotBuildAreLeftAlone)
{
    if (const auto own = runtime::Device::current();
        own->facts().hasExtension("cl_intel_subgroups") || opencl::claimedSubgroup(own->facts()) > 0)
        GTEST_SKIP() << "they build here";
    Answers radeon = gpu(0x1002, "gfx1030");
    radeon[CL_DEVICE_EXTENSIONS] = "cl_amd_device_attribute_query";
    const auto device = as(radeon);
    ASSERT_EQ(opencl::claimedSubgroup(device->facts()), 32);
    EXPECT_EQ(opencl::targetFor(device, {}).subgroup, 0);
}

class TwoDevicesPosing : public Posing
{
protected:
    void SetUp() override
    {
        Posing::SetUp();
        if (devices.size() != 2)
            GTEST_SKIP() << "with POCL_DEVICES=\"pthread basic\" PoCL has two devices";
    }

    cl_device_id automatic(const Answers& first, const Answers& second) const
    {
        spy::pose(devices[0].id, first);
        spy::pose(devices[1].id, second);
        selectDevice("auto");
        return static_cast<cl_device_id>(ocl::OpenCLExecutionContext::getCurrent().getDevice().ptr());
    }

    const std::vector<runtime::DeviceFacts> devices = runtime::listDevices();
};

TEST_F(TwoDevicesPosing, AutoPrefersADiscreteGpuThatWorks)
{
    const Answers integrated = gpu(0x8086, "inside", true);
    EXPECT_EQ(automatic({}, integrated), devices[1].id);
    EXPECT_EQ(automatic(integrated, gpu(0x1002, "card")), devices[1].id);

    Answers old = gpu(0x1002, "old card");
    old[CL_DEVICE_OPENCL_C_VERSION] = "OpenCL C 1.1";
    EXPECT_EQ(automatic(integrated, old), devices[0].id);

    spy::inject({CL_BUILD_PROGRAM_FAILURE, 0, false, "clBuildProgram"});
    EXPECT_EQ(automatic(gpu(0x1002, "card without a library"), {}), devices[1].id);
}

TEST_F(TwoDevicesPosing, AutoTakesTheCpuPathIfNeitherWorks)
{
    const Answers old = {{CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.1"}};
    automatic(old, old);
    EXPECT_EQ(getDeviceName(), "");
    EXPECT_EQ(Net::create()->getActiveBackend(), BACKEND_CPU);
    ocl::setUseOpenCL(true);
}

TEST_F(TwoDevicesPosing, InOneContextEachGivesItsBinary)
{
    const cl_device_id ids[] = {devices[0].id, devices[1].id};
    cl_context context = clCreateContext(nullptr, 2, ids, nullptr, nullptr, nullptr);
    ASSERT_TRUE(context);
    for (const runtime::DeviceFacts& device : devices)
    {
        static size_t seen = 0;
        runtime::ProgramSpec program("ops/idle.cl");
        program.define("UNIQUE", static_cast<int>(getTickCount() % INT_MAX)).withEditedBinary([](std::string binary) {
            seen = binary.size();
            return binary;
        });
        EXPECT_TRUE(runtime::ProgramCache(context, device).get(program));
        EXPECT_GT(std::exchange(seen, 0), 0U);
    }
    clReleaseContext(context);
}

} // namespace
} // namespace cv::oclnet::test

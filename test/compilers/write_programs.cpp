// Plans models for GPUs that are only described, and writes out the programs that the plans use, with those
// that tasks run before and after a net, and attention at every depth.
//
//   write_programs FOLDER MODEL...
//
// Each program is FOLDER/DEVICE/KERNEL-HASH.cl, whose first line is a comment with its options.
#include "base/error.hpp"
#include "image/results/map_kind.hpp"
#include "image/tiles/pixels.hpp"
#include "net/net_impl.hpp"
#include "opencl/device_plan.hpp"
#include "opencl/planner.hpp"
#include "opencl/subgroups.hpp"

#include <filesystem>
#include <fstream>
#include <iostream>

namespace cv::oclnet::test {
namespace {

namespace fs = std::filesystem;

/// `name` is the one that the vendor's compiler has for it.
runtime::DeviceFacts gpu(const char* name, unsigned vendorId, int computeUnits, int groupSize)
{
    runtime::DeviceFacts device;
    device.name = name;
    device.vendorId = vendorId;
    device.isGpu = true;
    device.extensions = vendorId == 0x8086 ? "cl_intel_subgroups" : "cl_amd_device_attribute_query";
    device.smallestSubgroup = vendorId == 0x8086 ? 8 : 0;
    device.computeUnits = computeUnits;
    device.maxWorkGroupSize = groupSize;
    device.localMemoryBytes = 64 << 10;
    device.maxBufferBytes = size_t{1} << 30;
    return device;
}

runtime::DeviceFacts arc(const char* name, int computeUnits, int smallestSubgroup)
{
    runtime::DeviceFacts device = gpu(name, 0x8086, computeUnits, 1024);
    device.extensions += " cl_intel_subgroup_matrix_multiply_accumulate";
    device.smallestSubgroup = smallestSubgroup;
    return device;
}

/// Iris Xe, Arc A770 and B580; Radeon RX 6900 XT, 7900 XTX and 9070 XT.
std::vector<runtime::DeviceFacts> describedDevices()
{
    return {gpu("tgllp", 0x8086, 96, 512),
            arc("dg2", 512, 8),
            arc("bmg", 160, 16),
            gpu("gfx1030", 0x1002, 40, 256),
            gpu("gfx1100", 0x1002, 48, 256),
            gpu("gfx1201", 0x1002, 32, 256)};
}

graph::LoweringRequest requestFor(const net::NetImpl& net)
{
    const FrameFormat frame = net.frameFormat();
    const auto orElse = [](int size, int whereFree) { return size > 0 ? size : whereFree; };
    return net.requestForFrames({1, orElse(frame.channels, 3), orElse(frame.height, 320), orElse(frame.width, 320)});
}

/// For 8-bit frames, as a GPU gets them. No plan names these, so the list repeats their launches' parameters.
std::vector<runtime::ProgramSpec> programsOfTasks()
{
    using runtime::ProgramSpec;
    std::vector programs = {ProgramSpec("tasks/candidates.cl"), ProgramSpec("tasks/masks.cl")};
    const auto add = [&](const char* file) -> ProgramSpec& { return programs.emplace_back(file); };
    add("tasks/upscale.cl")
        .define("PIXEL", "uchar")
        .define("CELL", image::changeCell)
        .define("REACH", image::spreadReach);
    for (const int fromYuv : {0, 1})
        add("image/blob.cl").define("PIXEL", "uchar").define("RUN", 1).define("YUV", fromYuv);
    for (int kind = 0; kind <= static_cast<int>(image::MapKind::ClassProbabilities); ++kind)
        add("tasks/maps.cl").define("KIND", kind).define("RUN", 1);
    constexpr int backdrops = 4;
    for (int backdrop = 0; backdrop < backdrops; ++backdrop)
        add("tasks/backdrop.cl").define("BACKDROP", backdrop).define("CHANNELS", 3).define("RUN", 1);
    return programs;
}

void writePrograms(const std::vector<runtime::ProgramSpec>& programs, const fs::path& folder)
{
    fs::create_directories(folder);
    for (const runtime::ProgramSpec& program : programs)
    {
        const std::string content = text("// ", program.buildOptions(), '\n', program.source());
        const std::string name = text(fs::path(program.file()).stem().string(), '-', std::hash<std::string>()(content));
        if (!(std::ofstream(folder / (name + ".cl")) << content << std::flush))
            fail("cannot write to ", folder.string());
    }
}

void writePrograms(const graph::Schedule& schedule, const opencl::Target& target, const fs::path& folder)
{
    opencl::HalfRanges ranges;
    const opencl::Planner planner(schedule, target, ranges);
    const opencl::Chooser builtIn = selectCandidates(planner.fusions(), planner.candidates(), target, {});
    writePrograms(programsOf(planner.draw(builtIn)), folder);
}

/// In half precision where the target has it.
graph::Schedule attention(int depth, bool biased)
{
    using namespace graph;
    const Shape tokens = {1, 4, 200, depth}, scores = {1, 4, 200, 200};
    const auto net = std::make_shared<Graph>();
    const ValueId queries = net->addInput("queries", tokens), keys = net->addInput("keys", tokens);
    const ValueId values = net->addInput("values", tokens), bias = net->addInput("bias", scores);
    ValueId y = net->addNode("products", "MatMul", MatMul{false, true}, {queries, keys});
    if (biased)
        y = net->addNode("scores", "Add", Binary{BinaryKind::Add}, {y, bias});
    y = net->addNode("weights", "Softmax", Softmax{-1}, {y});
    net->addOutput("result", net->addNode("sums", "MatMul", MatMul{}, {y, values}));
    for (Node& node : net->nodes)
        node.precision = PrecisionHint::Half;
    return Lowering(net).lower({{tokens, tokens, tokens, scores}});
}

/// Its registers go by the depth of a head, of which a few models show only one or two.
void writeEveryAttention(const opencl::Target& target, bool biased, const fs::path& folder)
{
    for (const int depth : {32, 64, 96, 128})
    {
        const graph::Schedule schedule = attention(depth, biased);
        opencl::HalfRanges ranges;
        const opencl::Planner planner(schedule, target, ranges);
        for (const auto& [problem, candidates] : planner.candidates())
            for (const opencl::Candidate& candidate : candidates)
            {
                if (candidate.name.rfind("attention", 0) != 0 || candidate.plain) // a GPU runs that one only as a check
                    continue;
                const auto choose = [&, &problem = problem](const opencl::Fusion& fusion, const auto& offered) {
                    return fusion.problem == problem ? candidate : offered[0];
                };
                writePrograms(programsOf(planner.draw(choose)), folder);
            }
    }
}

void writePrograms(const std::string& model, const fs::path& folder)
{
    net::NetImpl net(importers::importFile(model, "", {true}));
    // Matting models have no default for it.
    const std::vector<String> inputs = net.getInputNames();
    if (std::count(inputs.begin(), inputs.end(), "downsample_ratio") > 0)
        net.setInputValue("downsample_ratio", {0.5});
    graph::LoweringRequest request = requestFor(net);
    for (const bool half : {false, true})
    {
        request.half = half;
        const graph::Schedule schedule = net.lowerNet(request).schedule;
        for (const runtime::DeviceFacts& device : describedDevices())
        {
            // Subgroups and a matrix unit may pass their trials or not.
            opencl::Target target = opencl::plainTarget(device, {half});
            writePrograms(schedule, target, folder / device.name);
            target.matrixUnit = target.architecture->matrixUnit;
            target.subgroup = opencl::claimedSubgroup(device);
            writePrograms(schedule, target, folder / device.name);
        }
    }
}

} // namespace
} // namespace cv::oclnet::test

int main(int argc, char** argv)
try
{
    using namespace cv::oclnet;
    if (argc < 2)
        fail("usage: write_programs FOLDER MODEL...");
    const std::filesystem::path folder = argv[1];
    for (const runtime::DeviceFacts& device : test::describedDevices())
    {
        test::writePrograms(test::programsOfTasks(), folder / device.name);
        for (const bool half : {false, true})
        {
            opencl::Target target = opencl::plainTarget(device, {half});
            target.matrixUnit = target.architecture->matrixUnit;
            for (const bool biased : {false, true})
                test::writeEveryAttention(target, biased, folder / device.name);
        }
    }
    for (int model = 2; model < argc; ++model)
        test::writePrograms(std::string(argv[model]), folder);
    return 0;
}
catch (const std::exception& error)
{
    std::cerr << error.what() << "\n";
    return 1;
}

// The emulations replace the code around NVIDIA's instructions too, so no other test compiles it without such a GPU.
#include "block_graph.hpp"
#include "opencl/chain/choice.hpp"
#include "opencl/device_plan.hpp"
#include "support/candidates.hpp"

#include <algorithm>

namespace cv::oclnet::test {
namespace {

std::string withoutInstructions(std::string source)
{
    for (const std::string start : {"asm(", "asm volatile("})
        for (size_t at = 0; (at = source.find(start, at)) != std::string::npos;)
        {
            size_t end = at + start.size();
            for (int depth = 1; depth > 0; ++end)
                depth += (source[end] == '(') - (source[end] == ')');
            source.replace(at, end - at, "(void)0");
        }
    return source;
}

class PtxKernels : public testing::Test, public BlockGraph
{
};

TEST_F(PtxKernels, BuildButForTheirInstructions)
{
    const ValueId tokens = transpose(reshape(conv(map(16), 16, 16, 3), {2, 16, 256}), {0, 2, 1});
    graph.addOutput("y", attention(layerNorm(tokens, 16), 2, 256));
    const graph::Schedule schedule = lower(graph, inputs);
    opencl::Target target = describedHopper();
    target.chaining = opencl::Chaining::All;
    opencl::HalfRanges ranges;
    const opencl::Planner planner(schedule, target, ranges);

    std::map<std::string, runtime::ProgramSpec> byFile;
    const auto collect = [&](const opencl::Chooser& choose) {
        for (const runtime::ProgramSpec& program : programsOf(planner.draw(choose)))
            byFile.emplace(program.file(), program);
    };
    collect(selectCandidates(planner.fusions(), planner.candidates(), target, {}, {}, chooseChained(planner, {})));
    for (const char* wanted : {"tensor-cores", "warpgroups 256x128"})
        collect([&](const opencl::Fusion&, const std::vector<opencl::Candidate>& all) {
            const auto isWanted = [&](const opencl::Candidate& one) { return one.name.rfind(wanted, 0) == 0; };
            const auto found = std::find_if(all.begin(), all.end(), isWanted);
            return found != all.end() ? *found : all[0];
        });

    const std::shared_ptr<runtime::Device> device = runtime::Device::current();
    for (const char* file : {"chain/chain.cl", "conv/tensor_cores.cl", "conv/warpgroups.cl",
                             "attention/tensor_cores.cl", "ops/normalize.cl"})
    {
        const runtime::ProgramSpec& program = byFile.at(file);
        EXPECT_NO_THROW(runtime::buildProgram(device->context(), device->facts().id, file,
                                              withoutInstructions(program.source()), program.buildOptions()));
    }
}

} // namespace
} // namespace cv::oclnet::test

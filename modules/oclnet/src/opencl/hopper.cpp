#include "opencl/hopper.hpp"

namespace cv::oclnet::opencl {
namespace {

std::string uncommentedForHopper(std::string ptx)
{
    const std::string marker = "//hopper ", target = ".target sm_90";
    for (size_t at = 0; (at = ptx.find(marker, at)) != std::string::npos;)
        ptx.replace(at, marker.size(), marker.size(), ' ');
    // This directive makes the assembler fit the registers to so many work-groups. It belongs before the kernel's body.
    if (const size_t hint = ptx.find(".minnctapersm"), size = ptx.find(".reqntid");
        hint != std::string::npos && size < hint)
    {
        const std::string directive = ptx.substr(hint, ptx.find('\n', hint) + 1 - hint);
        ptx.erase(hint, directive.size()).insert(size, directive);
    }
    const size_t at = ptx.find(target);
    return at == std::string::npos ? "" : ptx.insert(at + target.size(), "a");
}

} // namespace

runtime::ProgramSpec& forHopper(runtime::ProgramSpec& program)
{
    return program.define("HOPPER", 1).withEditedBinary(uncommentedForHopper);
}

} // namespace cv::oclnet::opencl

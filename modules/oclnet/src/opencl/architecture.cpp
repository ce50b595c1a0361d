#include "opencl/architecture.hpp"

namespace cv::oclnet::opencl {
namespace {

// But for the first, the rates are the nominal ones of the named device, and were not measured.
// clang-format off
//                                           units lanes local registers an item  mul. bytes
constexpr Architecture nvidia{"NVIDIA",          1,   32,  224,      256,    255,  225,   30, MatrixUnit::HalfPairs}; // H100
constexpr Architecture xeLp  {"Intel Xe-LP",    16,    8,  128,      448,    128,  166,   11, MatrixUnit::HalfPairs}; // Iris Xe
constexpr Architecture xeHpg {"Intel Xe-HPG",   16,    8,  128,      512,    128,  269,   17, MatrixUnit::Xmx8};      // Arc A770
constexpr Architecture xe2   {"Intel Xe2",       8,   16,  128,      512,    128,  342,   23, MatrixUnit::Xmx16};     // Arc B580
constexpr Architecture gcn   {"AMD GCN",         1,   64,   64,      256,    256,   99,    6, MatrixUnit::HalfPairs}; // Vega 64
constexpr Architecture rdna2 {"AMD RDNA 2",      1,   32,  128,      512,    256,  288,   13, MatrixUnit::Dot2};      // RX 6900 XT
constexpr Architecture rdna3 {"AMD RDNA 3",      1,   32,  128,      768,    256,  320,   20, MatrixUnit::Wmma11};    // RX 7900 XTX
constexpr Architecture rdna4 {"AMD RDNA 4",      1,   32,  128,      768,    256,  380,   20, MatrixUnit::Wmma12};    // RX 9070 XT
constexpr Architecture other {"another GPU",     1,   16,   32,      128,    128,   50,    4, MatrixUnit::HalfPairs}; // a phone's
// clang-format on

constexpr unsigned nvidiaId = 0x10de, intelId = 0x8086, amdId = 0x1002;

const Architecture& intelArchitecture(const runtime::DeviceFacts& device)
{
    if (!device.hasExtension("cl_intel_subgroup_matrix_multiply_accumulate"))
        return xeLp;
    return device.smallestSubgroup == 16 ? xe2 : xeHpg;
}

/// AMD's drivers name a device by its instruction set, and Mesa by that or by its chip.
const Architecture& amdArchitecture(const runtime::DeviceFacts& device)
{
    const auto named = [&](const char* part) { return device.name.find(part) != std::string::npos; };
    if (named("gfx12"))
        return rdna4;
    if (named("gfx11") || named("navi3"))
        return rdna3;
    return named("gfx10") || named("navi") ? rdna2 : gcn;
}

} // namespace

const Architecture& referenceArchitecture()
{
    return nvidia;
}

std::vector<const Architecture*> knownArchitectures()
{
    return {&nvidia, &xeLp, &xeHpg, &xe2, &gcn, &rdna2, &rdna3, &rdna4, &other};
}

const Architecture& architectureOf(const runtime::DeviceFacts& device)
{
    if (device.isCpu || device.vendorId == nvidiaId)
        return nvidia;
    return device.vendorId == intelId ? intelArchitecture(device)
           : device.vendorId == amdId ? amdArchitecture(device)
                                      : other;
}

bool hasMatrixUnit(const runtime::DeviceFacts& device, MatrixUnit unit)
{
    return unit == MatrixUnit::HalfPairs ? device.computesInHalf : unit == architectureOf(device).matrixUnit;
}

} // namespace cv::oclnet::opencl

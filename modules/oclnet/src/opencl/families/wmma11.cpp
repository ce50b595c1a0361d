// Products on the matrix instructions of AMD's RDNA 3: kernels/conv/matrix_units.cl.
#include "opencl/product/matrix_unit.hpp"

namespace cv::oclnet::opencl {
namespace {

MatrixInstruction instruction()
{
    MatrixInstruction is{MatrixUnit::Wmma11, "wmma11", "WMMA11"};
    is.lanes = 32;
    is.pixels = 16;
    is.channels = 16;
    is.gain = 4;
    // A lane gets every second row, and should end up with 8 neighbouring channels.
    is.ofChannel = [](int channel) { return (channel % 8 * 2 + channel / 8) * 16; };
    is.ofDepth = [](int depth) { return depth; };
    is.parts = {{2, 4}, {4, 2}, {1, 2}};
    return is;
}

} // namespace

OCLNET_FAMILY(wmma11, MatrixUnitFamily(instruction()))

} // namespace cv::oclnet::opencl

// Products on the packed halves of AMD's RDNA 2: kernels/conv/matrix_units.cl.
#include "opencl/product/matrix_unit.hpp"

namespace cv::oclnet::opencl {
namespace {

MatrixInstruction instruction()
{
    MatrixInstruction is{MatrixUnit::Dot2, "dot2", "DOT2"};
    is.lanes = 32;
    is.pixels = 32;
    is.channels = 8;
    is.gain = 2;
    is.ofChannel = [](int channel) { return channel * 16; };
    is.ofDepth = [](int depth) { return depth; };
    is.parts = {{4, 2}, {2, 2}, {1, 2}};
    return is;
}

} // namespace

OCLNET_FAMILY(dot2, MatrixUnitFamily(instruction()))

} // namespace cv::oclnet::opencl

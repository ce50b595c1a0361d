// Products on the matrix engines of Intel's Xe2 GPUs: kernels/conv/matrix_units.cl.
#include "opencl/product/matrix_unit.hpp"

namespace cv::oclnet::opencl {
namespace {

MatrixInstruction instruction()
{
    MatrixInstruction is{MatrixUnit::Xmx16, "xmx16", "XMX16"};
    is.lanes = 16;
    is.pixels = 16;
    is.channels = 8;
    is.gain = 8;
    is.ofChannel = [](int channel) { return channel; };
    is.ofDepth = [](int depth) { return depth * 8; };
    is.parts = {{2, 4}, {1, 4}, {4, 1}};
    return is;
}

} // namespace

OCLNET_FAMILY(xmx16, MatrixUnitFamily(instruction()))

} // namespace cv::oclnet::opencl

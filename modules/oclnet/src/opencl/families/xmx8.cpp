// Products on the matrix engines of Intel's first Arc GPUs: kernels/conv/matrix_units.cl.
#include "opencl/product/matrix_unit.hpp"

namespace cv::oclnet::opencl {
namespace {

MatrixInstruction instruction()
{
    MatrixInstruction is{MatrixUnit::Xmx8, "xmx8", "XMX8"};
    is.lanes = 8;
    is.pixels = 8;
    is.channels = 8;
    is.gain = 8;
    is.ofChannel = [](int channel) { return channel * 2; };
    is.ofDepth = [](int depth) { return depth / 2 * 16 + depth % 2; };
    is.parts = {{2, 4}, {1, 4}, {4, 1}};
    return is;
}

} // namespace

OCLNET_FAMILY(xmx8, MatrixUnitFamily(instruction()))

} // namespace cv::oclnet::opencl

// Products on the matrix instructions of AMD's RDNA 4: kernels/conv/matrix_units.cl.
#include "opencl/product/matrix_unit.hpp"

namespace cv::oclnet::opencl {
namespace {

MatrixInstruction instruction()
{
    MatrixInstruction is{MatrixUnit::Wmma12, "wmma12", "WMMA12"};
    is.lanes = 32;
    is.pixels = 16;
    is.channels = 16;
    is.gain = 8;
    is.ofChannel = [](int channel) { return channel * 16; };
    is.ofDepth = [](int depth) { return depth; };
    is.parts = {{2, 4}, {4, 2}, {1, 2}};
    return is;
}

} // namespace

OCLNET_FAMILY(wmma12, MatrixUnitFamily(instruction()))

} // namespace cv::oclnet::opencl

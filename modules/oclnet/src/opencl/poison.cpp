#include "opencl/poison.hpp"

#include "runtime/buffer.hpp"

#include <algorithm>

namespace cv::oclnet::opencl {
namespace {

/// Neither 0x7fc0 nor 0x7fff, which are parts of the NaNs that devices compute.
cl_ushort poisonFor(int number)
{
    return static_cast<cl_ushort>(0x7fc1 + number % 61);
}

} // namespace

void fillWithPoison(cl_command_queue queue, cl_mem buffer, size_t offset, size_t bytes, int number)
{
    const cl_ushort poison = poisonFor(number);
    runtime::check(clEnqueueFillBuffer(queue, buffer, &poison, sizeof(poison), offset, bytes, 0, nullptr, nullptr),
                   "clEnqueueFillBuffer");
}

bool holdsPoison(cl_command_queue queue, cl_mem buffer, size_t offset, size_t bytes, int number)
{
    std::vector<cl_ushort> content(bytes / sizeof(cl_ushort));
    runtime::readBuffer(queue, buffer, offset, bytes, content.data());
    return std::all_of(content.begin(), content.end(), [&](cl_ushort bits) { return bits == poisonFor(number); });
}

} // namespace cv::oclnet::opencl

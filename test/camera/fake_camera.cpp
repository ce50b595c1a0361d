// Preloaded into the command, this is the Video4Linux camera /dev/video77. It gives grey frames of YUYV at any rate,
// and at any size up to 320x240.
#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdarg>
#include <cstring>
#include <deque>
#include <dlfcn.h>
#include <linux/videodev2.h>
#include <opencv2/core/types.hpp>
#include <string>
#include <sys/mman.h>
#include <unistd.h>

namespace {

constexpr unsigned bufferCount = 8, bufferBytes = 1 << 18;
const cv::Size_<unsigned> largest(320, 240);

int camera = -1; // a file in memory, which holds the buffers
v4l2_pix_format format = {64, 48, V4L2_PIX_FMT_YUYV, V4L2_FIELD_NONE};
v4l2_fract period = {1, 30};
std::deque<unsigned> queued;
std::chrono::microseconds due;

std::chrono::microseconds now()
{
    return std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::steady_clock::now().time_since_epoch());
}

int dequeue(v4l2_buffer& buffer)
{
    if (queued.empty() || now() < due)
        return EAGAIN;
    buffer.index = queued.front();
    queued.pop_front();
    buffer.bytesused = 2 * format.width * format.height;
    buffer.timestamp = {due.count() / 1000000, due.count() % 1000000};
    due += std::chrono::microseconds(1000000L * period.numerator / period.denominator);
    return 0;
}

/// 0, or an error's number.
int answer(unsigned request, void* argument)
{
    auto& buffer = *static_cast<v4l2_buffer*>(argument);
    auto& wanted = static_cast<v4l2_format*>(argument)->fmt.pix;
    auto& capture = static_cast<v4l2_streamparm*>(argument)->parm.capture;
    switch (request)
    {
    case VIDIOC_QUERYCAP:
        static_cast<v4l2_capability*>(argument)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
        return 0;
    case VIDIOC_G_INPUT: *static_cast<int*>(argument) = 0; return 0;
    case VIDIOC_S_FMT:
        format.width = std::min(wanted.width, largest.width);
        format.height = std::min(wanted.height, largest.height);
        [[fallthrough]];
    case VIDIOC_G_FMT: wanted = format; return 0;
    case VIDIOC_S_PARM: period = capture.timeperframe; [[fallthrough]];
    case VIDIOC_G_PARM:
        capture.capability = V4L2_CAP_TIMEPERFRAME;
        capture.timeperframe = period;
        return 0;
    case VIDIOC_REQBUFS: static_cast<v4l2_requestbuffers*>(argument)->count = bufferCount; return 0;
    case VIDIOC_QUERYBUF:
        buffer.length = bufferBytes;
        buffer.m.offset = buffer.index * bufferBytes;
        return 0;
    case VIDIOC_QBUF: queued.push_back(buffer.index); return 0;
    case VIDIOC_DQBUF: return dequeue(buffer);
    case VIDIOC_STREAMON: due = now(); return 0;
    case VIDIOC_ENUMINPUT:
    case VIDIOC_STREAMOFF: return 0;
    default: return ENOTTY;
    }
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are its own
extern "C" int open64(const char* path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    const unsigned mode = va_arg(rest, unsigned);
    va_end(rest);
    if (std::strcmp(path, "/dev/video77") != 0)
        return reinterpret_cast<int (*)(const char*, int, ...)>(dlsym(RTLD_NEXT, "open64"))(path, flags, mode);
    const std::string grey(size_t{bufferCount} * bufferBytes, '\x80');
    camera = memfd_create("camera", 0);
    return write(camera, grey.data(), grey.size()) < 0 ? -1 : camera;
}

extern "C" int ioctl(int file, unsigned long request, ...)
{
    va_list rest;
    va_start(rest, request);
    void* argument = va_arg(rest, void*);
    va_end(rest);
    if (file != camera)
        return reinterpret_cast<int (*)(int, unsigned long, ...)>(dlsym(RTLD_NEXT, "ioctl"))(file, request, argument);
    errno = answer(static_cast<unsigned>(request), argument);
    return errno == 0 ? 0 : -1;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

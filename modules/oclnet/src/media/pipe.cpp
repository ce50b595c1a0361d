#include "media/pipe.hpp"

#include "base/error.hpp"

#include <array>
#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace cv::oclnet::media {

// Standard input may be a socket, which cannot be opened by its name.
Pipe::Pipe(const std::string& path)
    : descriptor_(path == "/dev/stdin" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC))
{
    if (descriptor_ < 0)
        fail("cannot be read: ", std::strerror(errno));
}

Pipe::~Pipe()
{
    close(descriptor_);
}

std::string_view Pipe::peek(size_t count, const Stop& stop)
{
    std::array<char, 1 << 16> bytes{};
    for (int got = 1; got > 0 && head_.size() < count;)
    {
        got = readNew(bytes.data(), bytes.size(), stop);
        if (got < 0)
            fail("cannot be read: ", std::strerror(-got));
        head_.append(bytes.data(), got);
    }
    return std::string_view(head_).substr(0, count);
}

int Pipe::read(char* bytes, int most, const Stop& stop)
{
    if (taken_ == head_.size())
        return readNew(bytes, most, stop);
    const size_t count = head_.copy(bytes, most, taken_);
    taken_ += count;
    return static_cast<int>(count);
}

int Pipe::readNew(char* bytes, int most, const Stop& stop) const
{
    constexpr int milliseconds = 50;
    while (!stop())
    {
        pollfd request{descriptor_, POLLIN, 0};
        if (poll(&request, 1, milliseconds) <= 0)
            continue;
        const ssize_t count = ::read(descriptor_, bytes, most);
        if (count >= 0 || (errno != EINTR && errno != EAGAIN))
            return count >= 0 ? static_cast<int>(count) : -errno;
    }
    return 0;
}

} // namespace cv::oclnet::media

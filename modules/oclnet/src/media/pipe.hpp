#pragma once

#include <functional>
#include <string>

namespace cv::oclnet::media {

/// Standard input or a named pipe, whose first bytes can be looked at before they are read.
/// Each call that waits asks `stop` many times a second, and takes true for the pipe's end.
class Pipe
{
public:
    using Stop = std::function<bool()>;

    explicit Pipe(const std::string& path);
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;
    ~Pipe();

    /// The first `count` bytes, or all if there are fewer.
    std::string_view peek(size_t count, const Stop& stop);
    /// As many bytes as there are, or 0 at the end, or -errno.
    int read(char* bytes, int most, const Stop& stop);

private:
    int readNew(char* bytes, int most, const Stop& stop) const;

    int descriptor_;
    std::string head_;
    size_t taken_ = 0; ///< of the head
};

} // namespace cv::oclnet::media

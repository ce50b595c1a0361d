// Text for the terminal. Names and labels come from files, and may hold any bytes.
#pragma once

#include "base/printable.hpp"

#include <iostream>
#include <string>
#include <string_view>
#include <vector>

namespace cv::oclnet::app {

/// With that many digits after the point.
std::string fixed(double value, int digits);

/// "1.5 MiB"
std::string byteSize(double bytes);

/// Writes a line of progress or an error to standard error.
void say(std::string_view message);

/// The same for a message that may have several lines, such as a compiler's log.
void sayLines(std::string_view message);

/// While one lives, what is written to the stream is made printable, but for its line feeds. OpenCV and CLI11 write the
/// names of files as they are.
class PrintableStream : private std::streambuf
{
public:
    explicit PrintableStream(std::ostream& stream);
    PrintableStream(const PrintableStream&) = delete;
    PrintableStream& operator=(const PrintableStream&) = delete;
    ~PrintableStream() override;

private:
    // It holds nothing back, so threads may share it as they may the stream's own buffer.
    std::streamsize xsputn(const char* bytes, std::streamsize count) override;
    int_type overflow(int_type byte) override;
    int sync() override { return target_->pubsync(); }

    std::ostream& stream_;
    std::streambuf* target_;
};

/// Prints aligned columns. `alignment` has an 'l' or an 'r' for each.
void printTable(std::string_view alignment, std::vector<std::vector<std::string>> rows, std::ostream& out = std::cout);

} // namespace cv::oclnet::app

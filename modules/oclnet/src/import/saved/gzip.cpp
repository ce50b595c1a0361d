#include "import/saved/gzip.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"

#include <algorithm>
#include <memory>

#define ZLIB_CONST
#include <zlib.h>

namespace cv::oclnet::importers {
namespace {

constexpr int gzipWindow = MAX_WBITS + 16; // which asks zlib for gzip's header and checksum
constexpr size_t pieceBytes = 1 << 16;

using StreamEnd = std::unique_ptr<z_stream, int (*)(z_stream*)>;

/// One call of zlib, which takes from the front of `rest` and appends to `result`.
int pump(z_stream& stream, int (*call)(z_stream*, int), int flush, std::string_view& rest, std::string& result)
{
    const size_t offered = std::min(rest.size(), pieceBytes), start = result.size();
    result.resize(start + pieceBytes);
    stream.next_in = reinterpret_cast<const Bytef*>(rest.data());
    stream.avail_in = static_cast<uInt>(offered);
    stream.next_out = reinterpret_cast<Bytef*>(&result[start]);
    stream.avail_out = pieceBytes;
    const int status = call(&stream, flush);
    rest.remove_prefix(offered - stream.avail_in);
    result.resize(result.size() - stream.avail_out);
    return status;
}

} // namespace

std::string gunzip(std::string_view bytes)
{
    const uint64_t limit =
        std::clamp(limits::packingRatio * bytes.size(), limits::unpackedBytesOfAnyFile, limits::fileBytes);
    z_stream stream{};
    if (inflateInit2(&stream, gzipWindow) != Z_OK)
        throw std::bad_alloc();
    const StreamEnd end(&stream, inflateEnd);
    std::string content;
    for (int status = Z_OK; status != Z_STREAM_END || !bytes.empty();)
    {
        if (status == Z_STREAM_END) // several packed files in a row are one
            inflateReset(&stream);
        status = pump(stream, inflate, Z_NO_FLUSH, bytes, content);
        if (status != Z_OK && status != Z_STREAM_END)
            fail("is a gzip file that is damaged or cut short");
        if (content.size() > limit)
            fail("unpacks to over ", limit >> 20, " MiB, which is the limit for its size; unpack it first");
    }
    return content;
}

std::string gzip(std::string_view content)
{
    constexpr int level = 3, memoryLevel = 8; // weights hardly shrink, whatever the effort
    z_stream stream{};
    if (deflateInit2(&stream, level, Z_DEFLATED, gzipWindow, memoryLevel, Z_DEFAULT_STRATEGY) != Z_OK)
        throw std::bad_alloc();
    const StreamEnd end(&stream, deflateEnd);
    std::string bytes;
    for (int status = Z_OK; status == Z_OK;)
        status = pump(stream, deflate, content.size() <= pieceBytes ? Z_FINISH : Z_NO_FLUSH, content, bytes);
    return bytes;
}

} // namespace cv::oclnet::importers

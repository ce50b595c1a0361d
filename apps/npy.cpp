#include "npy.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "net/arrays.hpp"

#include <charconv>
#include <cstring>
#include <map>

namespace cv::oclnet::app {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// Takes bytes off the front of what is left of a file.
std::string_view take(std::string_view& rest, size_t count)
{
    if (rest.size() < count)
        fail("ends ", count - rest.size(), " bytes early");
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
}

/// The header, which is a Python dictionary.
std::string_view takeHeader(std::string_view& rest)
{
    if (rest.substr(0, magic.size()) != magic)
        fail("is not a .npy file");
    const int version = static_cast<uchar>(take(rest, magic.size() + 2)[magic.size()]);
    if (version < 1 || version > 3)
        fail("has version ", version, " of the .npy format; 1 to 3 are supported");
    const std::string_view digits = take(rest, version == 1 ? 2 : 4);
    size_t length = 0;
    for (size_t place = 0; place < digits.size(); ++place)
        length |= size_t{static_cast<uchar>(digits[place])} << 8 * place;
    return take(rest, length);
}

/// The text of a value, from after its opening mark to before one of the closing ones.
std::string_view field(std::string_view header, const char* key, char opening, const char* closing)
{
    const size_t name = header.find(text("'", key, "':"));
    const size_t start = header.find(opening, header.find(':', name));
    const size_t end = start == std::string_view::npos ? start : header.find_first_of(closing, start + 1);
    if (end == std::string_view::npos)
        fail("has no ", key, " in its header");
    return header.substr(start + 1, end - start - 1);
}

graph::Shape parseShape(std::string_view sizes)
{
    graph::Shape shape;
    for (size_t at = 0; (at = sizes.find_first_not_of(", ", at)) != std::string_view::npos;)
    {
        const auto [end, error] = std::from_chars(&sizes[at], sizes.data() + sizes.size(), shape.emplace_back());
        if (error != std::errc() || shape.back() <= 0 || shape.size() > graph::maxRank)
            fail("has the shape (", sizes, "); a tensor has up to ", graph::maxRank, " axes, none of them empty");
        at = end - sizes.data();
    }
    return shape;
}

/// A row of `count` values, converted to `depth`.
Mat takeValues(std::string_view& rest, std::string_view descriptor, int count, int depth)
{
    static const std::map<std::string_view, int> depths = {
        {"<f2", CV_16F}, {"<f4", CV_32F}, {"<f8", CV_64F}, {"|b1", CV_8U},  {"|u1", CV_8U},
        {"|i1", CV_8S},  {"<u2", CV_16U}, {"<i2", CV_16S}, {"<i4", CV_32S}, {"<i8", CV_64F}};
    const auto found = depths.find(descriptor);
    if (found == depths.end())
        fail("holds values of type '", descriptor, "'; save them as little-endian float32");
    if (depth == CV_32S && descriptor[1] == 'f')
        fail("holds floats, and the input takes integers");

    const std::string_view bytes = take(rest, static_cast<size_t>(count) * CV_ELEM_SIZE(found->second));
    Mat row(1, count, found->second);
    std::memcpy(row.data, bytes.data(), bytes.size());
    if (descriptor == "<i8") // OpenCV has no such depth
        for (int index = 0; index < count; ++index)
        {
            int64_t integer = 0;
            std::memcpy(&integer, &bytes[index * sizeof(integer)], sizeof(integer));
            if (depth == CV_32S && integer != static_cast<int>(integer))
                fail("holds ", integer, ", which does not fit in 32 bits");
            row.at<double>(index) = static_cast<double>(integer);
        }
    row.convertTo(row, depth);
    return row;
}

/// Values of four bytes whose first axis runs fastest, reordered so that the last one does.
Mat fromFortranOrder(const Mat& row, const graph::Shape& shape)
{
    const std::vector<int> strides = graph::denseStrides(shape);
    Mat result(row.size(), row.type());
    for (int index = 0; index < row.cols; ++index)
    {
        int target = 0, rest = index;
        for (size_t axis = 0; axis < shape.size(); rest /= shape[axis++])
            target += rest % shape[axis] * strides[axis];
        std::memcpy(result.ptr(0, target), row.ptr(0, index), row.elemSize());
    }
    return result;
}

} // namespace

NpyArray readNpy(const std::string& path, graph::DataType type)
{
    return withPlace(path, [&] {
        const std::optional<std::string> content = tryReadFile(std::filesystem::u8path(path));
        if (!content)
            fail("cannot be read");
        std::string_view rest = *content;
        const std::string_view header = takeHeader(rest);
        const graph::Shape shape = parseShape(field(header, "shape", '(', ")"));
        const net::ArrayFormat format(shape, type);
        Mat row = takeValues(rest, field(header, "descr", '\'', "'"), graph::elementCount(shape), format.type);
        if (field(header, "fortran_order", ':', ",}").find("True") != std::string_view::npos)
            row = fromFortranOrder(row, shape);
        return NpyArray{shape, row.reshape(1, format.shape)};
    });
}

void writeNpy(media::OutputFile& file, const NpyArray& array)
{
    std::string sizes;
    for (const int size : array.shape)
        sizes += text(size, ",");
    const int depth = array.values.depth();
    std::string header = text("{'descr': '",
                              depth == CV_32S  ? "<i4"
                              : depth == CV_8U ? "|u1"
                              : depth == CV_8S ? "|i1"
                                               : "<f4",
                              "', 'fortran_order': False, 'shape': (", sizes, "), }");
    // The values start at a multiple of 64 bytes. Before the header come the magic, the version and its length.
    header.append(63 - (magic.size() + 4 + header.size()) % 64, ' ').push_back('\n');

    file.write(text(magic, '\1', '\0', static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256),
                    header));
    if (!array.values.empty())
        file.write({array.values.ptr<char>(), array.values.total() * array.values.elemSize()});
}

void writeNpy(const std::string& path, const NpyArray& array)
{
    media::OutputFile file(path);
    writeNpy(file, array);
    file.replaceTarget();
}

} // namespace cv::oclnet::app

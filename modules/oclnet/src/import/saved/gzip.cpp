// The packed data is DEFLATE (RFC 1951): blocks of Huffman codes, each for a byte or for a copy of earlier bytes.
#include "import/saved/gzip.hpp"

#include "base/error.hpp"
#include "import/common/limits.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace cv::oclnet::importers {
namespace {

void require(bool condition)
{
    if (!condition)
        fail("is a gzip file that is damaged or cut short");
}

/// Reads each byte from its lowest bit on.
class BitReader
{
public:
    explicit BitReader(std::string_view bytes) : bytes_(bytes) {}

    /// Up to 16 bits. Those beyond the end are 0.
    unsigned peek(int count) const
    {
        unsigned bits = 0;
        int shift = 0;
        for (const unsigned char byte : bytes_.substr(position_ / 8, 3))
            bits |= unsigned{byte} << 8 * shift++;
        return bits >> position_ % 8 & ((1u << count) - 1);
    }

    void skip(uint64_t count)
    {
        position_ += count;
        require(position_ <= 8 * uint64_t{bytes_.size()});
    }

    unsigned take(int count)
    {
        const unsigned bits = peek(count);
        skip(count);
        return bits;
    }

    uint32_t takeWord()
    {
        const uint32_t low = take(16);
        return take(16) << 16 | low;
    }

    void skipToWholeByte() { skip(-position_ % 8); }
    bool atEnd() const { return position_ / 8 == bytes_.size(); }

private:
    std::string_view bytes_;
    uint64_t position_ = 0;
};

class HuffmanCode
{
public:
    /// The number of bits for each symbol, or 0 for one that does not occur. Codes count up, the shortest first.
    explicit HuffmanCode(const std::vector<int>& lengths)
        : longest_(*std::max_element(lengths.begin(), lengths.end())), table_(size_t{1} << longest_)
    {
        unsigned code = 0;
        for (int length = 1; length <= longest_; ++length, code *= 2)
            for (size_t symbol = 0; symbol < lengths.size(); ++symbol)
                if (lengths[symbol] == length)
                    enter(code++, {static_cast<uint16_t>(symbol), static_cast<uint16_t>(length)});
    }

    unsigned read(BitReader& bits) const
    {
        const Entry entry = table_[bits.peek(longest_)];
        require(entry.length > 0);
        bits.skip(entry.length);
        return entry.symbol;
    }

private:
    struct Entry
    {
        uint16_t symbol = 0, length = 0;
    };

    /// A code is stored with its highest bit first.
    void enter(unsigned code, Entry entry)
    {
        require(code >> entry.length == 0);
        size_t reversed = 0;
        for (int bit = 0; bit < entry.length; ++bit)
            reversed = reversed << 1 | (code >> bit & 1);
        for (size_t index = reversed; index < table_.size(); index += size_t{1} << entry.length)
            table_[index] = entry;
    }

    int longest_;
    std::vector<Entry> table_; ///< by the next `longest_` bits
};

struct BlockCodes
{
    HuffmanCode symbols; ///< bytes, the end of the block, and the lengths of copies
    HuffmanCode distances;
};

BlockCodes fixedCodes()
{
    std::vector<int> lengths(288, 8);
    std::fill(&lengths[144], &lengths[256], 9);
    std::fill(&lengths[256], &lengths[280], 7);
    return {HuffmanCode(lengths), HuffmanCode(std::vector<int>(32, 5))};
}

/// A block lists the lengths of its codes in a third code, which has symbols for runs.
BlockCodes readCodes(BitReader& bits)
{
    const unsigned symbols = bits.take(5) + 257, distances = bits.take(5) + 1, listed = bits.take(4) + 4;
    constexpr int order[] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    std::vector<int> ownLengths(std::size(order));
    for (unsigned index = 0; index < listed; ++index)
        ownLengths[order[index]] = static_cast<int>(bits.take(3));
    const HuffmanCode code(ownLengths);

    constexpr unsigned repeat = 16, fewZeros = 17;
    std::vector<int> lengths;
    while (lengths.size() < symbols + distances)
    {
        const unsigned symbol = code.read(bits);
        require(symbol != repeat || !lengths.empty());
        if (symbol < repeat)
            lengths.push_back(static_cast<int>(symbol));
        else if (symbol == repeat)
            lengths.insert(lengths.end(), 3 + bits.take(2), lengths.back());
        else
            lengths.insert(lengths.end(), symbol == fewZeros ? 3 + bits.take(3) : 11 + bits.take(7), 0);
    }
    require(lengths.size() == symbols + distances);
    const auto middle = lengths.begin() + symbols;
    return {HuffmanCode({lengths.begin(), middle}), HuffmanCode({middle, lengths.end()})};
}

/// Lengths and distances are stored like floats: `symbol` has an exponent and `mantissaBits`, and the rest follow.
size_t readNumber(BitReader& bits, unsigned symbol, int mantissaBits)
{
    const int extraBits = std::max(static_cast<int>(symbol >> mantissaBits) - 1, 0);
    return ((symbol - (extraBits << mantissaBits)) << extraBits) + bits.take(extraBits);
}

void unpackCodedBlock(BitReader& bits, const BlockCodes& codes, std::string& content, uint64_t limit)
{
    constexpr unsigned endOfBlock = 256, firstCopy = 257, longestCopy = 285, distanceSymbols = 30;
    for (unsigned symbol = 0; (symbol = codes.symbols.read(bits)) != endOfBlock;)
    {
        if (symbol < endOfBlock)
        {
            content += static_cast<char>(symbol);
            continue;
        }
        require(symbol <= longestCopy);
        const size_t length = symbol == longestCopy ? 258 : 3 + readNumber(bits, symbol - firstCopy, 2);
        const unsigned distanceSymbol = codes.distances.read(bits);
        const size_t distance = 1 + readNumber(bits, distanceSymbol, 1);
        require(distanceSymbol < distanceSymbols && distance <= content.size());
        if (content.size() + length > limit)
            fail("unpacks to more than the limit of ", limit >> 20,
                 " MiB for a gzip file of its size; unpack it first");
        // A copy may overlap what it writes.
        for (size_t count = 0; count < length; ++count)
            content += content[content.size() - distance];
    }
}

void unpackPlainBlock(BitReader& bits, std::string& content)
{
    bits.skipToWholeByte();
    const unsigned length = bits.take(16);
    require((length ^ bits.take(16)) == 0xffff);
    for (unsigned count = 0; count < length; ++count)
        content += static_cast<char>(bits.take(8));
}

void unpackBlocks(BitReader& bits, std::string& content, uint64_t limit)
{
    constexpr unsigned plain = 0, fixed = 1, withCodes = 2;
    for (bool isLast = false; !isLast;)
    {
        isLast = bits.take(1) != 0;
        const unsigned kind = bits.take(2);
        require(kind <= withCodes);
        if (kind == plain)
            unpackPlainBlock(bits, content);
        else
            unpackCodedBlock(bits, kind == fixed ? fixedCodes() : readCodes(bits), content, limit);
    }
    bits.skipToWholeByte();
}

void skipHeader(BitReader& bits)
{
    constexpr unsigned magic = 0x8b1f, deflate = 8, hasChecksum = 2, hasExtra = 4, hasName = 8, hasComment = 16;
    require(bits.take(16) == magic && bits.take(8) == deflate);
    const unsigned flags = bits.take(8);
    bits.skip(48); // the time, the effort and the system
    if (flags & hasExtra)
        bits.skip(uint64_t{8} * bits.take(16));
    for (const unsigned hasText : {hasName, hasComment})
        for (bool goesOn = (flags & hasText) != 0; goesOn;)
            goesOn = bits.take(8) != 0;
    if (flags & hasChecksum)
        bits.skip(16);
}

uint32_t crc32Of(std::string_view bytes)
{
    static constexpr std::array<uint32_t, 256> remainders = [] {
        std::array<uint32_t, 256> table{};
        for (uint32_t byte = 0; byte < table.size(); ++byte)
        {
            table[byte] = byte;
            for (int bit = 0; bit < 8; ++bit)
                table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
        }
        return table;
    }();
    uint32_t crc = UINT32_MAX;
    for (const unsigned char byte : bytes)
        crc = crc >> 8 ^ remainders[(crc ^ byte) & 0xff];
    return ~crc;
}

} // namespace

std::string gunzip(std::string_view bytes)
{
    const uint64_t limit =
        std::clamp(limits::packingRatio * bytes.size(), limits::unpackedBytesOfAnyFile, limits::fileBytes);
    std::string content;
    // Several packed files in a row are one.
    for (BitReader bits(bytes); !bits.atEnd();)
    {
        const size_t start = content.size();
        skipHeader(bits);
        unpackBlocks(bits, content, limit);
        const std::string_view part = std::string_view(content).substr(start);
        require(bits.takeWord() == crc32Of(part) && bits.takeWord() == static_cast<uint32_t>(part.size()));
    }
    return content;
}

} // namespace cv::oclnet::importers

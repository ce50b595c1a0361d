// The parts of the command whose corners are easier to reach by a call.
#include "base/files.hpp"
#include "frames/terminal.hpp"
#include "json.hpp"
#include "npy.hpp"
#include "reports/printing.hpp"
#include "support/environment.hpp"

namespace cv::oclnet::test {
namespace {

using graph::DataType;

TEST(Printing, TextStaysTextWhateverItsBytes)
{
    EXPECT_EQ(printable("größe 猫 🐕"), "größe 猫 🐕");
    EXPECT_EQ(app::jsonLine("猫 \"a\" \\"), R"("猫 \"a\" \\")"
                                            "\n");
    // A line feed, DEL, a C1 control, an overlong slash, a surrogate, and a character that is cut short.
    const std::string untidy = "\n\x7f\xc2\x9b\xc0\xaf\xed\xa0\x80\xe7\x8c";
    EXPECT_EQ(printable(untidy), R"(\x0a\x7f\xc2\x9b\xc0\xaf\xed\xa0\x80\xe7\x8c)");
    EXPECT_EQ(app::jsonLine(untidy), R"("\n\u007f\u009b\ufffd\ufffd\ufffd\ufffd\ufffd\ufffd")"
                                     "\n");
    EXPECT_EQ(app::jsonLine({app::jsonNumber(INFINITY), app::jsonNumber(0.7f), app::rounded(122.64f, 1)}),
              "[null,0.7,122.6]\n");
}

template <class Value>
std::string npyFile(const std::string& header, const std::vector<Value>& values)
{
    return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header +
           std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value));
}

TEST(Npy, ReadsOtherTypesAndFortransOrder)
{
    const ScratchFolder folder;
    const std::string header = "{'descr': '<i8', 'fortran_order': True, 'shape': (2, 3), }\n";
    const std::string path = folder.write("a.npy", npyFile<int64_t>(header, {1, 4, 2, 5, 3, -6}));
    EXPECT_EQ(norm(app::readNpy(path, DataType::Int).values, Mat_<int>({2, 3}, {1, 2, 3, 4, 5, -6})), 0);
    EXPECT_EQ(norm(app::readNpy(path, DataType::Float).values, Mat_<float>({2, 3}, {1, 2, 3, 4, 5, -6})), 0);
}

TEST(Npy, WritesAListAsAListWithAlignedValues)
{
    const ScratchFolder folder;
    const std::string path = (folder.path() / "a.npy").string();
    app::writeNpy(path, {{3}, Mat_<int>({7, 8, 9})});
    std::string header = "{'descr': '<i4', 'fortran_order': False, 'shape': (3,), }";
    header.resize(117, ' ');
    EXPECT_EQ(tryReadFile(path), npyFile<int>(header + "\n", {7, 8, 9}));
    EXPECT_EQ(app::readNpy(path, DataType::Int).shape, graph::Shape{3});
}

TEST(Npy, ACutOrForeignFileIsRefusedByName)
{
    const ScratchFolder folder;
    const auto refused = [&](const std::string& content, const std::string& word, DataType type = DataType::Float) {
        return refusedWith([&] { app::readNpy(folder.write("a.npy", content), type); }, {"a.npy", word});
    };
    const auto file = [](const std::string& descriptor, const std::string& shape) {
        return npyFile<float>("{'descr': '" + descriptor + "', 'fortran_order': False, 'shape': " + shape + "}",
                              {1, 2});
    };
    const std::string whole = file("<f4", "(2,)");
    for (size_t length = 0; length < whole.size(); ++length)
        EXPECT_TRUE(refused(whole.substr(0, length), length < 6 ? "not a .npy" : "early"));
    EXPECT_TRUE(refused(whole, "integers", DataType::Int));
    EXPECT_TRUE(refused(file(">f4", "(2,)"), "little-endian"));
    EXPECT_TRUE(refused(file("<f4", "(0, 2)"), "empty"));
    EXPECT_TRUE(refused(file("<f4", "(40000, 40000)"), "early"));
    EXPECT_TRUE(refused(file("<f4", "2"), "shape"));
}

TEST(Progress, ShowsTheRateAndTheTimeLeft)
{
    EXPECT_EQ(app::progressLine(200, 800, 8), "[#####---------------] 200/800 frames, 25.0 a second, 0:24 left");
    EXPECT_EQ(app::progressLine(1, 3726, 1), "[--------------------] 1/3726 frames, 1.0 a second, 1:02:05 left");
    EXPECT_EQ(app::progressLine(30, 0, 2), "30 frames, 15.0 a second");
}

} // namespace
} // namespace cv::oclnet::test

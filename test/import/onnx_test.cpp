#include "base/files.hpp"
#include "import/onnx/onnx.hpp"
#include "import/onnx/operators.hpp"
#include "net/net_impl.hpp"
#include "support/device.hpp"
#include "support/targets.hpp"

#include <cmath>
#include <numeric>
#include <protozero/pbf_writer.hpp>
#include <regex>

namespace cv::oclnet::test {
namespace {

namespace fs = std::filesystem;
using graph::Shape;
using graph::Tensor;
using importers::importOnnx;
using importers::onnx::ElementType;
using Floats = std::vector<float>;
using Names = std::vector<std::string>;

// A protobuf message is its fields one after another, so these are joined with +. The numbers are onnx.proto's.

std::string field(uint32_t number, const std::string& bytes)
{
    std::string result;
    protozero::pbf_writer(result).add_bytes(number, bytes);
    return result;
}

std::string integers(uint32_t number, const std::vector<int64_t>& values)
{
    std::string result;
    for (const int64_t value : values)
        protozero::pbf_writer(result).add_int64(number, value);
    return result;
}

template <class T>
std::string bytesOf(const std::vector<T>& values)
{
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string header(const std::string& name, ElementType type, const std::vector<int64_t>& dims)
{
    return field(8, name) + integers(2, {static_cast<int>(type)}) + integers(1, dims);
}

std::string initializer(const std::string& name, const Floats& values)
{
    return field(5, header(name, ElementType::Float, {int64_t(values.size())}) + field(9, bytesOf(values)));
}

std::string attribute(const std::string& name, const std::vector<int64_t>& values)
{
    return field(5, field(1, name) + integers(8, values));
}

std::string word(const std::string& name, const std::string& value)
{
    return field(5, field(1, name) + field(4, value));
}

std::string node(const std::string& type, const Names& inputs, const std::string& rest = "",
                 const Names& outputs = {"y"})
{
    std::string result = field(4, type) + rest;
    for (const std::string& input : inputs)
        result += field(1, input);
    for (const std::string& output : outputs)
        result += field(2, output);
    return field(1, result);
}

/// With an input "x" of any shape, and an output "y".
std::string model(const std::string& body, int opset = 17)
{
    return integers(1, {8}) + field(7, body + field(11, field(1, "x")) + field(12, field(1, "y"))) +
           field(8, integers(2, {opset}));
}

Tensor counting(const Shape& shape)
{
    Floats values(graph::elementCount(shape));
    std::iota(values.begin(), values.end(), 0.f);
    return Tensor::ofFloats(shape, values);
}

std::vector<Tensor> runOnCpu(const graph::Graph& graph, const Tensor& x)
{
    return run(lower(graph, {x}), {x}, cpuTargets()[0]);
}

Floats answer(const std::string& bytes, const Tensor& x = counting({1}), const std::optional<fs::path>& folder = {})
{
    return runOnCpu(importOnnx(bytes, folder), x)[0].converted(graph::DataType::Float).floats();
}

testing::AssertionResult refused(const std::string& bytes, const Names& words)
{
    return refusedWith([&] { answer(bytes); }, words);
}

/// A model whose output is the tensor "w".
std::string holding(const std::string& tensor, uint32_t graphField = 5)
{
    return model(field(graphField, tensor) + node("Identity", {"w"}));
}

TEST(OnnxTensors, EachElementTypeIsReadRawOrTyped)
{
    const auto values = [](ElementType type, const std::string& data) {
        return answer(holding(header("w", type, {2}) + data));
    };
    const Floats expected = {-2, 3};
    EXPECT_EQ(values(ElementType::Float, field(4, bytesOf(expected))), expected);
    EXPECT_EQ(values(ElementType::Double, field(9, bytesOf<double>({-2, 3}))), expected);
    EXPECT_EQ(values(ElementType::Double, field(10, bytesOf<double>({-2, 3}))), expected);
    EXPECT_EQ(values(ElementType::Float16, integers(5, {0xC000, 0x4200})), expected);
    EXPECT_EQ(values(ElementType::Bfloat16, field(9, bytesOf<uint16_t>({0xC000, 0x4040}))), expected);
    EXPECT_EQ(values(ElementType::Int8, field(9, bytesOf<int8_t>({-2, 3}))), expected);
    EXPECT_EQ(values(ElementType::Int32, integers(5, {-2, 3})), expected);
    EXPECT_EQ(values(ElementType::Int64, integers(7, {-2, 3})), expected);
    EXPECT_EQ(values(ElementType::Uint8, field(9, "\xFE\x03")), (Floats{254, 3}));
    EXPECT_EQ(values(ElementType::Float16, field(9, bytesOf<uint16_t>({0x0001, 0xFC00}))),
              (Floats{0x1p-24f, -INFINITY}));
    EXPECT_TRUE(refused(holding(header("w", ElementType::String, {1})), {"\"w\"", "string"}));
}

TEST(OnnxTensors, ASparseOneIsFilledIn)
{
    const auto sparse = [](const std::vector<int64_t>& indexDims, const std::vector<int64_t>& indices,
                           const std::vector<int64_t>& dims) {
        return holding(field(1, header("w", ElementType::Float, {2}) + field(9, bytesOf(Floats{7, 8}))) +
                           field(2, header("", ElementType::Int64, indexDims) + integers(7, indices)) +
                           integers(3, dims),
                       15);
    };
    EXPECT_EQ(answer(sparse({2}, {1, 2}, {2, 2})), (Floats{0, 7, 8, 0}));
    EXPECT_EQ(answer(sparse({2, 2}, {0, 1, 1, 1}, {2, 2})), (Floats{0, 7, 0, 8}));
    EXPECT_TRUE(refused(sparse({2}, {1, 4}, {2, 2}), {"index 4"}));
    EXPECT_TRUE(refused(sparse({2}, {1, 2}, {1 << 30}), {"limit"}));
}

TEST(OnnxTensors, AClaimWithoutTheBytesIsRefused)
{
    const auto claiming = [](const std::vector<int64_t>& dims) {
        return holding(header("w", ElementType::Float, dims) + field(9, "four"));
    };
    EXPECT_TRUE(refused(claiming({1 << 20, 1 << 20}), {"limit"}));
    EXPECT_TRUE(refused(claiming({1 << 30}), {"bytes, not 4"}));
    EXPECT_TRUE(refused(claiming({-1}), {"size of -1"}));
    EXPECT_TRUE(refused(claiming(std::vector<int64_t>(9, 1)), {"rank 9"}));
}

TEST(OnnxTensors, ExternalDataStaysInsideTheFolder)
{
    const ScratchFolder folder, elsewhere;
    folder.write("data.bin", bytesOf(Floats{1, 2, 3}));
    const fs::path outside = elsewhere.write("data.bin", bytesOf(Floats{4, 5, 6}));
    fs::create_symlink(outside, folder.path() / "link.bin");
    const auto external = [](const std::string& location, const std::string& offset = "4") {
        return holding(header("w", ElementType::Float, {2}) + integers(14, {1}) +
                       field(13, field(1, "location") + field(2, location)) +
                       field(13, field(1, "offset") + field(2, offset)));
    };
    const auto refusedThere = [&](const std::string& bytes, const std::string& cause) {
        return refusedWith([&] { importOnnx(bytes, folder.path()); }, {"external data", cause});
    };
    EXPECT_EQ(answer(external("data.bin"), counting({1}), folder.path()), (Floats{2, 3}));
    EXPECT_TRUE(refusedThere(external(outside), "outside"));
    EXPECT_TRUE(refusedThere(external(fs::relative(outside, folder.path())), "outside"));
    EXPECT_TRUE(refusedThere(external("link.bin"), "outside"));
    EXPECT_TRUE(refusedThere(external("absent.bin"), "cannot be read"));
    EXPECT_TRUE(refusedThere(external("data.bin", "8"), "cut short"));
    EXPECT_TRUE(refusedThere(external("data.bin", "-4"), "number of bytes"));
    EXPECT_TRUE(refused(external("data.bin"), {"in memory"}));

    // As Hugging Face's cache lays a model out.
    const fs::path snapshot = folder.path() / "models--a--b/snapshots/0123/onnx";
    fs::create_directories(snapshot);
    fs::create_directories(folder.path() / "models--a--b/blobs");
    folder.write("models--a--b/blobs/4567", bytesOf(Floats{7, 8, 9}));
    fs::create_symlink("../../../blobs/4567", snapshot / "model.data");
    fs::create_symlink(outside, folder.path() / "models--a--b/blobs/89ab");
    fs::create_symlink("../../../blobs/89ab", snapshot / "other.data");
    EXPECT_EQ(answer(external("model.data"), counting({1}), snapshot), (Floats{8, 9}));
    for (const char* location : {"other.data", "../../../blobs/4567"})
        EXPECT_TRUE(refusedWith([&] { importOnnx(external(location), snapshot); }, {"outside"}));
}

TEST(Onnx, AFileThatIsCutAnywhereIsRefused)
{
    const std::string whole = model(initializer("w", {1}) + node("Add", {"x", "w"}));
    EXPECT_EQ(answer(whole), Floats{1});
    for (size_t length = 0; length < whole.size(); ++length)
        EXPECT_TRUE(refused(whole.substr(0, length), {"cut short"})) << length;
}

TEST(Onnx, AllUnsupportedOperatorsAreListedAtOnce)
{
    EXPECT_TRUE(refused(model(node("Twirl", {"x"}, "", {"a"}) + node("Relu", {"a"}, field(7, "com.example"), {"b"}) +
                              node("Whirl", {"b"}, field(3, "last"))),
                        {"Twirl", "com.example", "\"Whirl\" (node \"last\")"}));
    EXPECT_TRUE(refused(model(node("Relu", {"x"}), 99), {"opset 99"}));
}

TEST(Onnx, AnAttributeIsHonouredOrRefusedWithItsNode)
{
    EXPECT_TRUE(refused(model(node("Relu", {"x"}, field(3, "act") + attribute("slope", {1}))),
                        {"node \"act\" (Relu)", "\"slope\""}));
    EXPECT_TRUE(refused(model(node("Resize", {"x"}, word("mode", "area"))), {"\"area\"", "nearest, linear or cubic"}));
    EXPECT_TRUE(refused(model(node("Elu", {"x"}, attribute("alpha", {1}))), {"\"alpha\" must hold floats"}));
    EXPECT_TRUE(refused(model(node("LRN", {"x"})), {"\"size\" is missing"}));
    EXPECT_TRUE(refused(model(node("Softmax", {"x"}, attribute("axis", {int64_t{1} << 32}))), {"out of range"}));
    EXPECT_TRUE(refused(model(node("MaxPool", {"x"}, attribute("kernel_shape", {2, 2, 2}))), {"2-D"}));
    EXPECT_TRUE(
        refused(model(node("BatchNormalization", Names(5, "x"), attribute("training_mode", {1}))), {"training"}));
}

TEST(Onnx, NodesMayComeInAnyOrderButNotInACycle)
{
    EXPECT_EQ(answer(model(node("Neg", {"a"}) + node("Exp", {"x"}, "", {"a"}))), Floats{-1});
    EXPECT_TRUE(refused(model(node("Neg", {"a"}) + node("Exp", {"y"}, "", {"a"})), {"cycle"}));
    EXPECT_TRUE(refused(model(node("Neg", {"ghost"})), {"\"ghost\""}));
    EXPECT_TRUE(refused(model(node("Neg", {"x"}) + node("Exp", {"x"})), {"defined twice"}));
}

TEST(OnnxOpsets, BroadcastingWasByAxisBeforeSeven)
{
    const std::string operand = initializer("w", {10, 20});
    EXPECT_EQ(answer(model(operand + node("Add", {"x", "w"}, attribute("broadcast", {1}) + attribute("axis", {0})), 6),
                     counting({2, 2})),
              (Floats{10, 11, 22, 23}));
    EXPECT_EQ(answer(model(operand + node("Add", {"x", "w"}), 7), counting({2, 2})), (Floats{10, 21, 12, 23}));
}

TEST(OnnxOpsets, ResizeTenRoundsUpWhereItShrinks)
{
    EXPECT_EQ(answer(model(initializer("s", {2, 0.6f}) + node("Resize", {"x", "s"}), 10), counting({1, 4})),
              (Floats{0, 2, 0, 2}));
}

TEST(OnnxOpsets, GroupNormalizationScaledGroupsBeforeTwentyOne)
{
    const auto biasOnly = [](const Floats& bias, int opset) {
        return answer(model(initializer("s", Floats(bias.size())) + initializer("b", bias) +
                                node("GroupNormalization", {"x", "s", "b"}, attribute("num_groups", {2})),
                            opset),
                      counting({1, 4, 1}));
    };
    EXPECT_EQ(biasOnly({1, 2}, 18), (Floats{1, 1, 2, 2}));
    EXPECT_EQ(biasOnly({1, 2, 3, 4}, 21), (Floats{1, 2, 3, 4}));
}

TEST(OnnxOpsets, SpaceToDepthHasTwoOrders)
{
    const auto inMode = [](const std::string& mode) {
        return answer(model(node("SpaceToDepth", {"x"}, attribute("blocksize", {2}) + word("mode", mode)), 28),
                      counting({1, 2, 2, 2}));
    };
    EXPECT_EQ(inMode("DCR"), (Floats{0, 4, 1, 5, 2, 6, 3, 7}));
    EXPECT_EQ(inMode("CRD"), (Floats{0, 1, 2, 3, 4, 5, 6, 7}));
}

/// ONNX's own cases, from Debian's libonnx-testdata.
class OnnxSuite : public testing::TestWithParam<const char*>
{
protected:
    static std::vector<Tensor> tensorsOf(const fs::path& folder, const std::string& kind)
    {
        std::vector<Tensor> tensors;
        while (const auto bytes =
                   tryReadFile(folder / "test_data_set_0" / (kind + std::to_string(tensors.size()) + ".pb")))
            tensors.push_back(importers::onnx::TensorReader({}).read(importers::onnx::parseTensor(*bytes)));
        return tensors;
    }

    static Mat arrayOf(const Tensor& tensor)
    {
        const net::ArrayFormat format(tensor.shape(), tensor.type());
        const Mat values = tensor.type() == graph::DataType::Float
                               ? Mat(tensor.floats(), true)
                               : Mat(std::vector<int>(tensor.ints().begin(), tensor.ints().end()), true);
        return values.reshape(1, format.shape);
    }

    /// By way of a saved net, so that this is seen to hold all of the model.
    static void checkCase(const fs::path& folder, int backend)
    {
        const ScratchFolder scratch;
        const std::string saved = (scratch.path() / "net.json").string();
        graph::Graph graph = importOnnx(tryReadFile(folder / "model.onnx").value_or(""), folder);
        std::vector<Tensor> inputs = tensorsOf(folder, "input_");
        // An empty list of axes cannot be passed, and is a constant in a real model.
        for (; !inputs.empty() && inputs.back().size() == 0; graph.inputs.pop_back(), inputs.pop_back())
            graph.values[graph.inputs.back().value].constant = inputs.back();
        net::NetImpl(std::move(graph)).save(saved);
        const Ptr<Net> net = readNet(saved);
        net->setBackend(backend);
        const std::vector<Tensor> expected = tensorsOf(folder, "output_");
        std::vector<Mat> arrays(inputs.size()), results;
        std::transform(inputs.begin(), inputs.end(), arrays.begin(), arrayOf);
        net->forward(arrays, results);
        ASSERT_EQ(results.size(), expected.size());
        for (size_t i = 0; i < results.size(); ++i)
        {
            ASSERT_EQ(net::Array(results[i]).shape(), net::ArrayFormat(expected[i].shape(), expected[i].type()).shape)
                << folder;
            if (!results[i].empty())
            {
                const Tensor result = net::toTensor(net::Array(results[i]), expected[i].type());
                EXPECT_TRUE(matches(result.reshaped(expected[i].shape()), expected[i], {1e-3, 0.1}))
                    << folder << ", output " << i;
            }
        }
    }
};

TEST_P(OnnxSuite, IsRightWhereTheOperatorsAreSupported)
{
    const fs::path root = fs::path("/usr/share/libonnx-testdata/data") / GetParam();
    if (!fs::exists(root))
        GTEST_SKIP() << "the package libonnx-testdata is missing";
    const std::regex leftOut(
        "downsample_scales_.*_align_corners|BFLOAT16|unpool.*with_output_shape" // where the suite's own files are wrong
        "|3d|training|tf_crop|STRING|sequence|_(opt|seq)$"                      // beyond the limits in docs/onnx.md
        "|allowzero|zero_size|tri[lu]_zero");                                   // empty inputs
    // The tests of the operations cover the rest on OpenCL, where each new kernel takes a while to build.
    const std::regex alsoOnOpenCl("nonmax|nonzero|quantize|qlinear|integer|test_if$|u?int(8|32|64)$");
    int checked = 0;
    for (const fs::directory_entry& entry : fs::directory_iterator(root))
    {
        const std::string bytes = tryReadFile(entry.path() / "model.onnx").value_or("");
        const auto nodes = importers::onnx::parseModel(bytes).graph.nodes;
        if (std::regex_search(entry.path().filename().string(), leftOut) ||
            !std::all_of(nodes.begin(), nodes.end(),
                         [](const auto& node) { return node.type == "If" || importers::onnx::findOperator(node); }))
            continue;
        for (const int backend : backends())
            if (backend == BACKEND_CPU || std::regex_search(entry.path().filename().string(), alsoOnOpenCl))
            {
                EXPECT_NO_THROW(checkCase(entry.path(), backend)) << entry.path();
            }
        ++checked;
    }
    EXPECT_GT(checked, 20);
}

INSTANTIATE_TEST_SUITE_P(Groups, OnnxSuite, testing::Values("node", "pytorch-converted", "pytorch-operator"));

} // namespace
} // namespace cv::oclnet::test

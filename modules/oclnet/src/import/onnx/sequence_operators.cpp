// Recurrent layers and attention.
#include "base/error.hpp"
#include "base/text.hpp"
#include "import/onnx/operators.hpp"

#include <algorithm>

namespace cv::oclnet::importers::onnx {

using namespace graph;

namespace {

/// An activation of a recurrent layer, with the defaults of the parameters that it takes.
struct NamedGate
{
    std::string_view name;
    GateFunction function;
    int parameters = 0;
};

NamedGate findGate(std::string_view name)
{
    static constexpr NamedGate gates[] = {
        {"sigmoid", {GateKind::Sigmoid}},
        {"tanh", {GateKind::Tanh}},
        {"relu", {GateKind::Relu}},
        {"affine", {GateKind::Affine, 1, 0}, 2},
        {"leakyrelu", {GateKind::LeakyRelu, 0.01f}, 1},
        {"thresholdedrelu", {GateKind::ThresholdedRelu, 1}, 1},
        {"scaledtanh", {GateKind::ScaledTanh, 1, 1}, 2},
        {"hardsigmoid", {GateKind::HardSigmoid, 0.2f, 0.5f}, 2},
        {"elu", {GateKind::Elu, 1}, 1},
        {"softsign", {GateKind::Softsign}},
        {"softplus", {GateKind::Softplus}},
    };
    const auto sameLetter = [](char lower, char given) { return given == lower || given == lower - 'a' + 'A'; };
    for (const NamedGate& gate : gates)
        if (std::equal(gate.name.begin(), gate.name.end(), name.begin(), name.end(), sameLetter))
            return gate;
    fail("activation ", quote(name), " is not supported");
}

std::vector<GateFunction> readGateFunctions(Attributes& attributes, int directions,
                                            std::initializer_list<std::string_view> defaults)
{
    std::vector<std::string_view> names = attributes.words("activations");
    if (names.empty())
        for (int direction = 0; direction < directions; ++direction)
            names.insert(names.end(), defaults);
    // Each list has entries only for the functions that take that parameter.
    const std::vector<float> alphas = attributes.reals("activation_alpha"), betas = attributes.reals("activation_beta");
    auto alpha = alphas.begin(), beta = betas.begin();
    std::vector<GateFunction> functions;
    for (const std::string_view name : names)
    {
        NamedGate gate = findGate(name);
        if (gate.parameters >= 1 && alpha != alphas.end())
            gate.function.alpha = *alpha++;
        if (gate.parameters == 2 && beta != betas.end())
            gate.function.beta = *beta++;
        functions.push_back(gate.function);
    }
    return functions;
}

template <class Recurrent>
Recurrent readRecurrent(Attributes& attributes, std::initializer_list<std::string_view> defaultFunctions)
{
    attributes.ignore("output_sequence"); // the outputs tell the same
    Recurrent op;
    op.direction = attributes.choice<LstmDirection>("direction", {{"forward", LstmDirection::Forward},
                                                                  {"reverse", LstmDirection::Reverse},
                                                                  {"bidirectional", LstmDirection::Both}});
    op.functions = readGateFunctions(attributes, op.direction == LstmDirection::Both ? 2 : 1, defaultFunctions);
    op.hidden = attributes.integer("hidden_size", 0);
    op.clip = attributes.real("clip", 0);
    if (attributes.has("clip") && op.clip == 0)
        fail("clip must be positive");
    op.batchFirst = attributes.flag("layout");
    return op;
}

Outputs lstm(OnnxNode& node)
{
    auto op = readRecurrent<Lstm>(node.attributes(), {"Sigmoid", "Tanh", "Tanh"});
    op.coupled = node.attributes().flag("input_forget");
    return node.addWithOutputs(op, node.inputs(), 3);
}

Outputs gru(OnnxNode& node)
{
    auto op = readRecurrent<Gru>(node.attributes(), {"Sigmoid", "Tanh"});
    op.resetAfterProduct = node.attributes().flag("linear_before_reset");
    return node.addWithOutputs(op, node.inputs(), 2);
}

Outputs attention(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    attributes.ignore("softmax_precision"); // it is always single
    Attention op{attributes.integer("q_num_heads", 0),
                 attributes.integer("kv_num_heads", 0),
                 attributes.real("scale", 0),
                 attributes.real("softcap", 0),
                 attributes.integer("left_window_size", -1),
                 attributes.integer("right_window_size", -1)};
    if (attributes.has("scale") && op.scale == 0)
        fail("scale must not be 0");
    if (attributes.flag("is_causal"))
        op.after = 0;
    const int stage = attributes.integer("qk_matmul_output_mode", 0);
    if (stage < 0 || stage > static_cast<int>(ScoreStage::Weights))
        fail("qk_matmul_output_mode ", stage, " is not supported");
    op.shownScores = static_cast<ScoreStage>(stage);

    std::vector<ValueId> inputs = node.inputs();
    if (node.hasInput(3) && node.inputType(3) != ElementType::Bool)
        inputs[3] = node.add(Cast{DataType::Float}, {inputs[3]});
    return node.addWithOutputs(op, inputs, 4);
}

Outputs rotaryEmbedding(OnnxNode& node)
{
    Attributes& attributes = node.attributes();
    const RotaryEmbedding op{attributes.integer("num_heads", 0), attributes.integer("rotary_embedding_dim", 0),
                             attributes.flag("interleaved")};
    return {node.add(op, node.inputs())};
}

} // namespace

OperatorTable sequenceOperators()
{
    return {
        {"LSTM", {3, 5, lstm}},
        {"GRU", {3, 3, gru}},
        {"Attention", {3, 4, attention}},
        {"RotaryEmbedding", {3, 1, rotaryEmbedding}},
    };
}

} // namespace cv::oclnet::importers::onnx

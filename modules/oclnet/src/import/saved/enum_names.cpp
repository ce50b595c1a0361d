// Switches without a default, so that the compiler names a value that has no name yet.
#include "import/saved/enum_names.hpp"

namespace cv::oclnet::importers::saved {

using namespace graph;

const char* nameOf(AutoPad value)
{
    switch (value)
    {
    case AutoPad::None: return "none";
    case AutoPad::SameUpper: return "same_upper";
    case AutoPad::SameLower: return "same_lower";
    }
    return nullptr;
}

const char* nameOf(PoolKind value)
{
    switch (value)
    {
    case PoolKind::Max: return "max";
    case PoolKind::Average: return "average";
    }
    return nullptr;
}

const char* nameOf(LrnRegion value)
{
    switch (value)
    {
    case LrnRegion::AcrossChannels: return "across_channels";
    case LrnRegion::WithinChannel: return "within_channel";
    }
    return nullptr;
}

const char* nameOf(UnaryKind value)
{
    return static_cast<size_t>(value) < unaryFunctions().size() ? functionOf(value).name : nullptr;
}

const char* nameOf(BinaryKind value)
{
    return static_cast<size_t>(value) < binaryFunctions().size() ? functionOf(value).name : nullptr;
}

const char* nameOf(ReduceKind value)
{
    switch (value)
    {
    case ReduceKind::Sum: return "sum";
    case ReduceKind::Mean: return "mean";
    case ReduceKind::Max: return "max";
    case ReduceKind::Min: return "min";
    case ReduceKind::L2: return "l2";
    }
    return nullptr;
}

const char* nameOf(PadMode value)
{
    switch (value)
    {
    case PadMode::Constant: return "constant";
    case PadMode::Reflect: return "reflect";
    case PadMode::Edge: return "edge";
    case PadMode::Wrap: return "wrap";
    }
    return nullptr;
}

const char* nameOf(ResizeMode value)
{
    switch (value)
    {
    case ResizeMode::Nearest: return "nearest";
    case ResizeMode::Linear: return "linear";
    case ResizeMode::Cubic: return "cubic";
    }
    return nullptr;
}

const char* nameOf(ResizeCoordinates value)
{
    switch (value)
    {
    case ResizeCoordinates::HalfPixel: return "half_pixel";
    case ResizeCoordinates::HalfPixelSymmetric: return "half_pixel_symmetric";
    case ResizeCoordinates::PytorchHalfPixel: return "pytorch_half_pixel";
    case ResizeCoordinates::TfHalfPixelForNearest: return "tf_half_pixel_for_nearest";
    case ResizeCoordinates::AlignCorners: return "align_corners";
    case ResizeCoordinates::Asymmetric: return "asymmetric";
    }
    return nullptr;
}

const char* nameOf(NearestRounding value)
{
    switch (value)
    {
    case NearestRounding::HalfDown: return "half_down";
    case NearestRounding::HalfUp: return "half_up";
    case NearestRounding::Floor: return "floor";
    case NearestRounding::Ceil: return "ceil";
    }
    return nullptr;
}

const char* nameOf(AspectPolicy value)
{
    switch (value)
    {
    case AspectPolicy::Stretch: return "stretch";
    case AspectPolicy::NotLarger: return "not_larger";
    case AspectPolicy::NotSmaller: return "not_smaller";
    }
    return nullptr;
}

const char* nameOf(GateKind value)
{
    switch (value)
    {
    case GateKind::Sigmoid: return "sigmoid";
    case GateKind::Tanh: return "tanh";
    case GateKind::Relu: return "relu";
    case GateKind::Affine: return "affine";
    case GateKind::LeakyRelu: return "leaky_relu";
    case GateKind::ThresholdedRelu: return "thresholded_relu";
    case GateKind::ScaledTanh: return "scaled_tanh";
    case GateKind::HardSigmoid: return "hard_sigmoid";
    case GateKind::Elu: return "elu";
    case GateKind::Softsign: return "softsign";
    case GateKind::Softplus: return "softplus";
    }
    return nullptr;
}

const char* nameOf(LstmDirection value)
{
    switch (value)
    {
    case LstmDirection::Forward: return "forward";
    case LstmDirection::Reverse: return "reverse";
    case LstmDirection::Both: return "both";
    }
    return nullptr;
}

const char* nameOf(ScoreStage value)
{
    switch (value)
    {
    case ScoreStage::Product: return "product";
    case ScoreStage::Capped: return "capped";
    case ScoreStage::Masked: return "masked";
    case ScoreStage::Weights: return "weights";
    }
    return nullptr;
}

const char* nameOf(ScatterKind value)
{
    switch (value)
    {
    case ScatterKind::Replace: return "replace";
    case ScatterKind::Add: return "add";
    case ScatterKind::Mul: return "mul";
    case ScatterKind::Min: return "min";
    case ScatterKind::Max: return "max";
    }
    return nullptr;
}

const char* nameOf(Outside value)
{
    switch (value)
    {
    case Outside::Zeros: return "zeros";
    case Outside::Edge: return "edge";
    case Outside::Mirror: return "mirror";
    }
    return nullptr;
}

const char* nameOf(BoxCoding value)
{
    switch (value)
    {
    case BoxCoding::Corner: return "corner";
    case BoxCoding::CornerSize: return "corner_size";
    case BoxCoding::CenterSize: return "center_size";
    }
    return nullptr;
}

const char* nameOf(PrecisionHint value)
{
    switch (value)
    {
    case PrecisionHint::None: return "none";
    case PrecisionHint::Half: return "half";
    case PrecisionHint::Single: return "single";
    }
    return nullptr;
}

const char* nameOf(DataType value)
{
    switch (value)
    {
    case DataType::Float: return "float";
    case DataType::Int: return "int";
    case DataType::WideInt: break; // not in a graph
    }
    return nullptr;
}

const char* nameOf(ByteKind value)
{
    switch (value)
    {
    case ByteKind::None: return "none";
    case ByteKind::Unsigned: return "unsigned";
    case ByteKind::Signed: return "signed";
    case ByteKind::Boolean: return "boolean";
    }
    return nullptr;
}

} // namespace cv::oclnet::importers::saved

#include "import/samples.hpp"

#include "base/files.hpp"
#include "import/model_writers.hpp"
#include "import/parsers.hpp"

#include <set>

namespace cv::oclnet::test {

namespace {

graph::Tensor ones(const graph::Shape& shape)
{
    return graph::Tensor::ofFloats(shape, std::vector<float>(graph::elementCount(shape), 1));
}

std::string joined(const std::vector<std::string>& files)
{
    std::string bytes = files.front();
    for (size_t index = 1; index < files.size(); ++index)
        bytes.append(fileSeparator).append(files[index]);
    return bytes;
}

constexpr const char* darknetDetector = R"([net]
width=8
height=8
channels=3
[convolutional]
batch_normalize=1
filters=8
size=3
pad=1
dilation=2
activation=mish
[route]
layers=-1
groups=2
group_id=1
[maxpool]
size=3
stride=2
[shortcut]
from=0
activation=leaky
[upsample]
stride=2
scale=0.5
[sam]
from=1
[avgpool]
[scale_channels]
from=-2
[reorg]
stride=2
[convolutional]
filters=12
groups=2
activation=linear
[yolo]
mask=0,2
anchors=1,2, 3,4, 5,6
classes=1
num=3
scale_x_y=1.05
[route]
layers=-2,2
[region]
anchors=1,2, 3,4
classes=3
num=2
softmax=1
)";

constexpr const char* darknetClassifier = R"([net]
width=6
height=6
channels=1
[crop]
crop_width=4
crop_height=4
[reorg3d]
stride=2
[local_avgpool]
size=2
[activation]
activation=stair
[dropout]
probability=.5
[connected]
output=28
batch_normalize=1
activation=plse
[softmax]
groups=2
temperature=2
[cost]
type=sse
[detection]
side=2
num=1
classes=2
coords=4
softmax=1
)";

constexpr const char* caffeClassifier = R"(name: "all"
layer { name: "in" type: "Input" top: "x" input_param { shape { dim: [1, 2, 7, 7] } } }
layer { name: "c" type: "Convolution" bottom: "x" top: "c"
        convolution_param { num_output: 4 kernel_h: 3 kernel_w: 1 pad_h: 2 dilation: 2 group: 2 stride: 1 } }
layer { type: "BatchNorm" bottom: "c" top: "c" batch_norm_param { eps: 1e-3 } }
layer { type: "Scale" bottom: "c" top: "c" scale_param { bias_term: true axis: 1 num_axes: 1 } }
layer { type: "PReLU" bottom: "c" top: "c" prelu_param { channel_shared: false } }
layer { type: "Pooling" bottom: "c" top: "p" pooling_param { pool: AVE kernel_size: 3 stride: 2 pad: 1 } }
layer { type: "Deconvolution" bottom: "p" top: "d" convolution_param { num_output: 4 kernel_size: 4 stride: 2 } }
layer { type: "Crop" bottom: "d" bottom: "c" top: "d" crop_param { axis: 2 offset: 1 } }
layer { type: "Eltwise" bottom: "d" bottom: "c" top: "e" eltwise_param { coeff: 1 coeff: -2 } }
layer { type: "LRN" bottom: "e" top: "e" lrn_param { local_size: 3 norm_region: WITHIN_CHANNEL } }
layer { type: "Slice" bottom: "e" top: "a" top: "b" slice_param { slice_point: 1 } }
layer { type: "ELU" bottom: "a" top: "a" }
layer { type: "Power" bottom: "a" top: "a" power_param { power: 2 shift: 1 } }
layer { type: "Concat" bottom: "b" bottom: "a" top: "j" }
layer { type: "Bias" bottom: "j" top: "j" bias_param { axis: -2 num_axes: -1 } }
layer { type: "Reshape" bottom: "j" top: "j" reshape_param { shape { dim: 2 dim: -1 } axis: 1 num_axes: 1 } }
layer { type: "Split" bottom: "j" top: "j1" top: "j2" }
layer { type: "Silence" bottom: "j2" }
layer { type: "InnerProduct" bottom: "j1" top: "f" inner_product_param { num_output: 3 axis: 3 transpose: true } }
layer { type: "Softmax" bottom: "f" top: 'pr\157b' softmax_param < axis: -1 > }
layer { type: "SoftmaxWithLoss" bottom: "f" include { phase: TRAIN stage: "s" min_level: 1 } } # left out
)";

constexpr const char* caffeDetector = R"(input: "x" input_shape { dim: 2 dim: 8 dim: 2 dim: 3 }
layer { type: "Normalize" bottom: "x" top: "n" norm_param { across_spatial: false channel_shared: false } }
layer { type: "Permute" bottom: "n" top: "p" permute_param { order: 0 order: 2 order: 3 } }
layer { type: "Flatten" bottom: "p" top: "scores" flatten_param { axis: 1 } }
layer { type: "Concat" bottom: "scores" bottom: "scores" top: "offsets" }
layer { type: "PriorBox" bottom: "n" bottom: "x" top: "priors"
        prior_box_param { min_size: 1 max_size: 2 aspect_ratio: 2 variance: [0.1, 0.1, 0.2, 0.2] step: 1 clip: true } }
layer { type: "DetectionOutput" bottom: "offsets" bottom: "scores" bottom: "priors" top: "found"
        detection_output_param { num_classes: 2 code_type: CENTER_SIZE keep_top_k: 5 nms_param { top_k: 9 } } }
)";

constexpr const char* caffeTrained = R"(input: "x" input_dim: 1 input_dim: 1 input_dim: 3 input_dim: 3
layers { name: "c" type: CONVOLUTION bottom: "x" top: "c" convolution_param { num_output: 2 kernel_size: 2 } }
layers { name: "r" type: RELU bottom: "c" top: "c" relu_param { negative_slope: 0.1 } }
)";

} // namespace

std::vector<std::string> darknetSamples()
{
    return {darknetDetector, darknetClassifier,
            joined({"[net]\nwidth=2\nheight=2\nchannels=1\n[convolutional]\nfilters=2\nflipped=1\n[connected]\n",
                    darknetWeights({ones({2 + 2 + 1 + 8})})})};
}

std::vector<std::string> caffeSamples()
{
    std::vector<std::string> samples = {caffeClassifier, caffeDetector};
    for (const CaffeStyle style :
         {CaffeStyle::Current, CaffeStyle::V1, CaffeStyle::V0, CaffeStyle::Doubles, CaffeStyle::RawHalves})
        samples.push_back(joined({caffeTrained, caffeModel({{"c", {ones({2, 1, 2, 2}), ones({2})}}}, style)}));
    return samples;
}

std::vector<std::string> waifu2xSamples()
{
    return {R"([{"nInputPlane": 1, "nOutputPlane": 2, "kW": 2, "kH": 1, "bias": [0, 1],
  "weight": [[[[1, 2]]], [[[3, -4e-1]]]], "model_config": {"arch_name": "upconv_2", "scale_factor": 2, "offset": 1}},
 {"class_name": "nn.SpatialFullConvolution", "nInputPlane": 2, "nOutputPlane": 1, "kW": 2, "kH": 2, "dW": 2, "dH": 2,
  "padW": 1, "padH": 0, "bias": [0.5], "weight": [[[[1, 2], [3, 4]]], [[[5, 6], [7, 8]]]]}]
)"};
}

std::vector<std::string> deepSenseSamples()
{
    const std::string matrix = "l_1\nFULLY_CONNECTED\nINPUTSIZE: 2\nOUTPUTSIZE: 3\nRESHAPE: 0\nACTIVATION: RAMP\n";
    const std::string convolution = "l_1\nCONV\nWIDTH: 3\nHEIGHT: 2\nIN_CHANNELS: 2\nOUT_CHANNELS: 4\nGROUP: 2\n"
                                    "STRIDE: 1 2\nPAD: 1 0 2 1\nACTIVATION: RELU\nUSE_HALF: 1\n";
    return {joined({"NUMLAYERS: 4\nW: 7\nH: 6\nC: 2\n", convolution, "l_2\nLRN_NORM\nSIZE: 4\nALPHA: 0.5\nBETA: 0.75\n",
                    "l_3\nMAXPOOL\nSIZE: 2\nSTRIDE: 2 2\nPAD: 0 1 0 1\n", "l_4\nSOFTMAX\n", "description\na\nb\n"}),
            joined({"NUMLAYERS: 1\nW: 2\nH: 1\nC: 1\n", matrix, "l_1_weight\n" + floatBytes({ones({6})}),
                    "l_1_bias\n" + floatBytes({ones({3})})})};
}

std::vector<std::string> onnxSamples()
{
    namespace fs = std::filesystem;
    constexpr uintmax_t largest = 4096;
    std::set<fs::path> paths;
    std::error_code error;
    for (const auto& entry : fs::recursive_directory_iterator("/usr/share/libonnx-testdata/data", error))
        if (entry.path().extension() == ".onnx" && entry.file_size() <= largest)
            paths.insert(entry.path());
    std::vector<std::string> samples;
    for (const fs::path& path : paths)
        if (const std::optional<std::string> bytes = tryReadFile(path);
            bytes && parseAndLower(findParser("onnx"), *bytes))
            samples.push_back(*bytes);
    return samples;
}

std::vector<std::string> deeplyNestedNets(int levels)
{
    const std::pair<const char*, std::vector<const char*>> levelsOfEachSyntax[] = {
        {"%YAML:1.0\nformat_version: ",
         {"[\n ", "a: ", "- ", "!a -", "x{a: b, ", "[ # ]\n ", "[ ']', ", "[ \"\\\"]\", ",
          "{ a}: ", "{ a: 1, }, b: ", "[\r]\n ", "[ !a] ", "{ x: a[, b]}: "}},
        {"{\"format_version\": ", {"[\"]\", ", "{\"a\": ", "[ /* ] */", "[ //]\n", "[\"\\\"]\", ", "{\"}\": "}},
        {"<?xml version=\"1.0\"?>\n<opencv_storage><format_version>",
         {"<a>", "<a><!-- </a> -->", "<a b='</a>'>", "<a>\r</a>\n"}}};
    std::vector<std::string> nets;
    for (const auto& [start, kinds] : levelsOfEachSyntax)
        for (const char* level : kinds)
        {
            std::string& content = nets.emplace_back(start);
            for (int depth = 0; depth < levels; ++depth)
                content += level;
        }
    return nets;
}

} // namespace cv::oclnet::test

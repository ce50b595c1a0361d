#include "handles.hpp"
#include "reports/reports.hpp"

#include <sstream>

namespace cv::oclnet::python {
namespace {

using NetHandle = Handle<Net>;
using Names = std::vector<String>;

/// Python gets its nets from readNet() alone.
std::shared_ptr<net::NetImpl> insideOf(const NetHandle& net)
{
    return std::static_pointer_cast<net::NetImpl>(net.object);
}

std::vector<Mat> forward(const NetHandle& net, const std::vector<Mat>& tensors, const Names& names)
{
    std::vector<Mat> outputs;
    net->forward(tensors, outputs, names);
    return outputs;
}

std::vector<Mat> applyTo(const NetHandle& net, const std::vector<Picture>& frames, const Names& names)
{
    std::vector<Mat> outputs;
    net->apply(std::vector<Mat>(frames.begin(), frames.end()), outputs, names);
    return outputs;
}

/// A Mat has two axes where the model has fewer.
std::vector<size_t> ranksOf(const net::NetImpl& net, const graph::LoweringRequest& request)
{
    std::vector<size_t> ranks;
    for (const graph::OutputForm& form : net.lowerNet(request).forms)
        ranks.push_back(form.shape.size());
    return ranks;
}

std::vector<size_t> ranksForTensors(const NetHandle& net, const std::vector<Mat>& tensors, const Names& names)
{
    return ranksOf(*insideOf(net), insideOf(net)->callFor(tensors, names).request);
}

std::vector<size_t> ranksForFrames(const NetHandle& net, const std::vector<Picture>& frames, const Names& names)
{
    const Size given = net->getInputParams().size, size = given.empty() ? frames.at(0).size() : given;
    const int wanted = insideOf(net)->frameFormat().channels, channels = wanted > 0 ? wanted : frames.at(0).channels();
    const graph::Shape blob = {static_cast<int>(frames.size()), channels, size.height, size.width};
    return ranksOf(*insideOf(net), insideOf(net)->requestForFrames(blob, names));
}

/// OpenCV's depth for each of so many tensors of a forward pass.
std::vector<int> inputDepths(const NetHandle& net, size_t count)
{
    const std::vector<graph::Input>& inputs = insideOf(net)->graph().inputs;
    const std::vector<size_t> open = insideOf(net)->currentWiring().open;
    std::vector<int> depths(count, CV_32F);
    for (size_t at = 0; at < count && (count == open.size() || count == inputs.size()); ++at)
    {
        const graph::Input& input = inputs[count == open.size() ? open[at] : at];
        depths[at] = net::ArrayFormat({}, input.type, input.bytes).type;
    }
    return depths;
}

/// Of a function that prints, one that returns the text.
template <class... Arguments>
auto asText(void (*print)(std::ostream&, const NetHandle&, const app::SizeOptions&, Arguments...))
{
    return [print](const NetHandle& net, Size size, int batch, Arguments... arguments) {
        std::ostringstream out;
        out.imbue(std::locale::classic());
        print(out, net, {size.width, size.height, batch}, arguments...);
        return out.str();
    };
}

void inspect(std::ostream& out, const NetHandle& net, const app::SizeOptions& size)
{
    app::inspect(insideOf(net), size, out);
}

void verify(std::ostream& out, const NetHandle& net, const app::SizeOptions& size, const std::vector<Mat>& given)
{
    app::verify(*insideOf(net), given.empty() ? app::randomInputs(*insideOf(net), size).blobs : given, out);
}

void tune(std::ostream& out, const NetHandle& net, const app::SizeOptions& size, bool exhaustive)
{
    app::tune(*insideOf(net), size, exhaustive, out);
}

} // namespace

void addNets(nb::module_& module)
{
    nb::class_<NetHandle> net(module, "Net");
    net.def("forward", forward, WithoutGil()).def("apply", applyTo, WithoutGil());
    net.def("ranks_for_tensors", ranksForTensors, WithoutGil()).def("ranks_for_frames", ranksForFrames, WithoutGil());
    net.def("input_depths", inputDepths, WithoutGil());
    net.def("inspect", asText(inspect), WithoutGil()).def("verify", asText(verify), WithoutGil());
    net.def("tune", asText(tune), WithoutGil());
    net.def(
        "clone", [](const NetHandle& self) { return NetHandle{self->clone()}; }, WithoutGil());
    net.def(
        "set_input_tensor",
        [](const NetHandle& self, const String& name, const Mat& tensor) { self->setInputTensor(name, tensor); },
        WithoutGil());
    addMethod(net, "save", &Net::save);
    addMethod(net, "set_backend", &Net::setBackend);
    addMethod(net, "set_precision", &Net::setPrecision);
    addMethod(net, "get_precision", &Net::getPrecision);
    addMethod(net, "set_layer_precision", &Net::setLayerPrecision);
    addMethod(net, "set_input_params", &Net::setInputParams);
    addMethod(net, "get_input_params", &Net::getInputParams);
    addMethod(net, "set_input_value", &Net::setInputValue);
    addMethod(net, "set_state", &Net::setState);
    addMethod(net, "reset_state", &Net::resetState);
    addMethod(net, "input_names", &Net::getInputNames);
    addMethod(net, "output_names", &Net::getOutputNames);
    addMethod(net, "tensor_names", &Net::getTensorNames);
    addMethod(net, "layer_names", &Net::getLayerNames);
    addMethod(net, "labels", &Net::getLabels);
    addMethod(net, "input_shape", &Net::getInputShape);

    module.def(
        "read_net", [](const String& model, const String& weights) { return NetHandle{readNet(model, weights)}; },
        WithoutGil());
    module.def("read_net_from_bytes", [](const nb::bytes& model, const nb::bytes& weights) {
        const auto copyOf = [](const nb::bytes& all) {
            return std::vector<uchar>(all.c_str(), all.c_str() + all.size());
        };
        const std::vector<uchar> modelBytes = copyOf(model), weightBytes = copyOf(weights);
        const nb::gil_scoped_release withoutGil;
        return NetHandle{readNet(modelBytes, weightBytes)};
    });
    module.def("read_labels", readLabels, WithoutGil());
}

} // namespace cv::oclnet::python

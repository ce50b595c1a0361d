#include "import/waifu2x/json_layers.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <iomanip>
#include <nlohmann/json.hpp>

namespace cv::oclnet::importers::waifu2x {

using namespace graph;
using Json = nlohmann::json;

namespace {

/// Gathers nested arrays of numbers, which must form a box, into a tensor.
class TensorReader
{
public:
    bool isOpen() const { return !counts_.empty(); }

    void open()
    {
        if (isOpen())
            ++counts_.back();
        counts_.push_back(0);
        if (counts_.size() > shape_.size() && (!values_.empty() || counts_.size() > maxRank))
            fail("has arrays that are nested unevenly, or too deep");
        shape_.resize(std::max(shape_.size(), counts_.size()), unknown);
    }

    void add(double value)
    {
        if (counts_.size() != shape_.size())
            fail("has arrays that are nested unevenly");
        ++counts_.back();
        values_.push_back(static_cast<float>(value));
    }

    /// The tensor, if this closes the outermost array.
    Tensor close()
    {
        int& size = shape_[counts_.size() - 1];
        if (size != unknown && size != counts_.back())
            fail("has rows of different lengths, ", size, " and ", counts_.back());
        size = counts_.back();
        counts_.pop_back();
        return isOpen() ? Tensor() : Tensor::ofFloats(std::exchange(shape_, {}), std::exchange(values_, {}));
    }

private:
    static constexpr int unknown = -1;
    Shape shape_;
    std::vector<int> counts_; ///< of the elements so far, in each open array
    std::vector<float> values_;
};

class LayerReader final : public Json::json_sax_t
{
public:
    std::vector<Layer> layers;

    /// For a message: where the reader is.
    std::string place() const
    {
        return depth_ < inLayer ? "" : text("layer ", layers.size(), key_.empty() ? "" : ": " + quote(key_));
    }

    bool null() override { return setting("null"); }
    bool boolean(bool value) override { return setting(value ? "true" : "false"); }
    bool number_integer(number_integer_t value) override { return number(static_cast<double>(value)); }
    bool number_unsigned(number_unsigned_t value) override { return number(static_cast<double>(value)); }
    bool number_float(number_float_t value, const string_t&) override { return number(value); }
    bool string(string_t& value) override { return setting(value); }
    bool binary(binary_t&) override { return false; }

    bool key(string_t& name) override
    {
        (depth_ == inLayer ? key_ : configKey_) = name;
        return true;
    }

    bool start_object(size_t) override
    {
        if (depth_ == inList)
        {
            if (layers.size() == limits::layers)
                fail("is over the limit of ", limits::layers, " layers");
            layers.emplace_back();
            key_.clear();
            settings_ = 0;
        }
        else if (!inConfig())
            fail("is an object, which does not belong here");
        return enter();
    }

    bool end_object() override
    {
        --depth_;
        return true;
    }

    bool start_array(size_t) override
    {
        if (depth_ >= inLayer && (key_ == "weight" || key_ == "bias"))
            tensor_.open();
        else if (depth_ > 0 && !inConfig())
            fail("has an array where a layer or a plain value belongs");
        return enter();
    }

    bool end_array() override
    {
        if (tensor_.isOpen())
            (key_ == "weight" ? layers.back().weight : layers.back().bias) = tensor_.close();
        --depth_;
        return true;
    }

    bool parse_error(size_t, const std::string&, const Json::exception& error) override
    {
        // After the library's own code in brackets, and before the text that it quotes, which may be megabytes.
        const std::string_view message = error.what();
        const std::string_view cause = message.substr(message.find("] ") + 2);
        fail("is not valid JSON: ", cause.substr(0, std::min<size_t>(cause.find("; last read"), 200)));
    }

private:
    static constexpr int inList = 1, inLayer = 2;

    bool inConfig() const { return depth_ >= inLayer && key_ == "model_config"; }

    bool enter()
    {
        if (++depth_ > limits::nesting)
            fail("is over the limit of ", limits::nesting, " levels of nesting");
        return true;
    }

    bool number(double value)
    {
        if (!tensor_.isOpen())
            return setting(text(std::setprecision(17), value));
        tensor_.add(value);
        return true;
    }

    bool setting(const std::string& value)
    {
        if (depth_ < inLayer || tensor_.isOpen())
            fail("has ", quote(value), " where ", tensor_.isOpen() ? "a number" : "a layer", " belongs");
        if (++settings_ > limits::listLength)
            fail("is over the limit of ", limits::listLength, " settings");
        if (depth_ == inLayer)
            layers.back().fields.add(key_, value);
        else if (depth_ == inLayer + 1)
            layers.back().config.add(std::exchange(configKey_, {}), value);
        return true;
    }

    int depth_ = 0, settings_ = 0;
    std::string key_, configKey_;
    TensorReader tensor_;
};

} // namespace

std::vector<Layer> parseLayers(std::string_view json)
{
    if (json.size() > limits::jsonBytes)
        fail("is over the limit of ", limits::jsonBytes >> 20, " MiB for a waifu2x model");
    LayerReader reader;
    try
    {
        constexpr bool strict = true, ignoreComments = true;
        Json::sax_parse(json.begin(), json.end(), &reader, Json::input_format_t::json, strict, ignoreComments);
    }
    catch (...)
    {
        rethrowAt(reader.place());
    }
    return std::move(reader.layers);
}

} // namespace cv::oclnet::importers::waifu2x

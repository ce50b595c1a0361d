#pragma once

#include "import/common/fields.hpp"
#include "import/common/node_writer.hpp"
#include "import/darknet/weight_stream.hpp"

namespace cv::oclnet::importers::darknet {

/// What a section gives to the later ones.
struct Result
{
    enum Form
    {
        Image, ///< (n, c, h, w)
        Flat,  ///< (n, c), which Darknet treats as c maps of one cell
        Boxes  ///< a detector's head: an output of the net, in a layout that is not Darknet's
    };

    graph::ValueId value = graph::noValue;
    graph::Shape shape; ///< (1, c, h, w) at the cfg's size. Other sizes run too, so nodes may rely only on c.
    Form form = Image;

    int channels() const { return shape[1]; }
};

/// All that it takes to turn one section into nodes.
struct Context
{
    Fields& fields;
    NodeWriter nodes;
    WeightStream& weights;
    graph::Graph& graph;
    const std::vector<Result>& results; ///< the net's input, then one for each section so far

    /// The result of the section before.
    const Result& input() const { return readable(results.back()); }
    /// The results of the sections that `key` lists, by number or counting back.
    std::vector<Result> listed(std::string_view key);
    /// The same result with four axes.
    Result asImage(const Result& result);

private:
    static const Result& readable(const Result& result);
};

using Converter = Result (*)(Context&);

/// Null for a section that is not supported.
Converter findConverter(std::string_view type);

/// Applies the section's `activation`.
graph::ValueId activate(Context& context, graph::ValueId x, std::string_view fallback);

Result yolo(Context& context);
Result region(Context& context);
Result detection(Context& context);

} // namespace cv::oclnet::importers::darknet

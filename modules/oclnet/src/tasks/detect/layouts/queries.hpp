// What DETR and RT-DETR share: an output of logits and one of boxes, with a row for each query.
#pragma once

#include "graph/metadata.hpp"
#include "tasks/detect/layouts/layouts.hpp"

namespace cv::oclnet::tasks {

inline bool isDeformable(const NetOutputs& outputs)
{
    return hasNode(outputs.graph(), is<graph::GridSample>);
}

inline std::optional<bool> statesSoftmax(const NetOutputs& outputs)
{
    for (const std::string_view source : graph::metadata::sources)
        if (const std::optional<double> stated =
                graph::metadata::find(outputs.graph(), graph::metadata::softmaxQueries, source))
            return *stated != 0;
    return std::nullopt;
}

/// Whether the outputs are those of queries whose logits go through a softmax, or else each through a sigmoid. None if
/// they are no such outputs, or if nothing tells which.
inline std::optional<bool> queriesTakeSoftmax(const NetOutputs& outputs)
{
    const std::optional<BoxesAndScores> pair = BoxesAndScores::of(outputs);
    if (!pair || !(outputs.comesFrom(pair->boxes, isSigmoid) || outputs.isNamed(pair->boxes.tensor, "pred_boxes") ||
                   isDeformable(outputs)))
        return std::nullopt;
    if (outputs.comesFrom(pair->scores, givesProbabilities))
        return outputs.comesFrom(pair->scores, is<graph::Softmax>);
    if (const std::optional<bool> stated = statesSoftmax(outputs))
        return stated;
    constexpr int cocoWithNoObject = 92;
    const int columns = pair->scores.columns;
    if (isDeformable(outputs) || columns == outputs.labelCount())
        return columns == cocoWithNoObject && !isDeformable(outputs);
    return columns == cocoWithNoObject || (columns > 1 && columns == outputs.labelCount() + 1) ? std::optional(true)
                                                                                               : std::nullopt;
}

inline InputWishes imageNetInput()
{
    return rgbInput({123.675, 116.28, 103.53}, {58.395, 57.12, 57.375});
}

} // namespace cv::oclnet::tasks

#include "opencl/any_epilogue.hpp"

namespace cv::oclnet::opencl {

std::vector<View> AnyEpilogue::with(const std::vector<View>& inputs) const
{
    std::vector<View> all = views;
    all.insert(all.end(), inputs.begin(), inputs.end());
    return all;
}

std::optional<AnyEpilogue> AnyEpilogue::reshaped(const Shape& shape) const
{
    AnyEpilogue result{{}, expression};
    for (const View& view : views)
    {
        const std::optional<View> same = view.reshaped(shape);
        if (!same)
            return std::nullopt;
        result.views.push_back(*same);
    }
    return result;
}

AnyEpilogue anyEpilogueOf(Builder& builder, const Step& step)
{
    AnyEpilogue epilogue{{builder.create(step.outputs[0])}, step.epilogue};
    for (int index = 0; index < step.epilogue.operands; ++index)
        epilogue.views.push_back(builder.read(step.operand(index)).broadcast(builder.shape(step.outputs[0])));
    return epilogue;
}

void appendEpilogue(Builder& builder, Launch& launch, const View& src, const AnyEpilogue& epilogue, const Walk& walk,
                    Tier least)
{
    for (size_t index = 0; index <= kernel::MAX_OPERANDS; ++index)
    {
        const bool there = index < epilogue.views.size();
        builder.append(launch, Builder::Beside{there ? epilogue.views[index] : src, src},
                       there ? walk.layouts[index] : kernel::Layout{});
    }
    const graph::Expression& expression = epilogue.expression;
    const bool compiled = builder.casesOf(launch).shouldCompile(expression, {}, builder.network());
    if (!compiled)
        launch.program.define("INTERPRETED", 1);
    StageCases& cases = builder.casesOf(launch);
    builder.append(launch, expression.operands,
                   compiled ? cases.compile(expression) : cases.interpret(expression, least));
}

} // namespace cv::oclnet::opencl

// Importers are tested on the CPU path: that both back ends run a graph alike is for the tests of the operations.
#pragma once

#include "support/targets.hpp"

#include <cmath>

namespace cv::oclnet::test {

inline std::vector<graph::Tensor> outputsOf(const graph::Graph& graph, const std::vector<graph::Tensor>& inputs)
{
    return run(lower(graph, inputs), inputs, cpuTargets().front());
}

/// Whether the graph's outputs are the expected ones.
inline testing::AssertionResult gives(const graph::Graph& graph, const std::vector<graph::Tensor>& inputs,
                                      const std::vector<Array>& expected)
{
    const std::vector<graph::Tensor> outputs = outputsOf(graph, inputs);
    if (outputs.size() != expected.size())
        return testing::AssertionFailure() << outputs.size() << " outputs instead of " << expected.size();
    for (size_t index = 0; index < outputs.size(); ++index)
        if (testing::AssertionResult result = matches(outputs[index], expected[index], {1e-5}); !result)
            return result << " in output " << index;
    return testing::AssertionSuccess();
}

/// The same values under another shape.
inline Array reshaped(Array array, graph::Shape shape)
{
    array.shape = std::move(shape);
    return array;
}

inline Array mapped(Array array, const std::function<double(double)>& function)
{
    for (double& value : array.values)
        value = function(value);
    return array;
}

/// A fully connected layer on each item of a batch. `transposed`: the matrix is stored as (in, out).
inline Array matrixProduct(const Array& x, const Array& matrix, const Array& bias, bool transposed = false)
{
    const int inputs = graph::elementCount(x.shape, 1), outputs = static_cast<int>(bias.values.size());
    return {{x.shape[0], outputs}, [&](const Index& at) {
                double sum = bias.values[at[1]];
                for (int in = 0; in < inputs; ++in)
                    sum += x.values[at[0] * inputs + in] *
                           matrix.values[transposed ? in * outputs + at[1] : at[1] * inputs + in];
                return sum;
            }};
}

/// Over each run of `length` neighbouring values.
inline Array softmaxOfRuns(Array array, size_t length)
{
    for (size_t start = 0; start < array.values.size(); start += length)
    {
        double sum = 0;
        for (size_t at = start; at < start + length; ++at)
            sum += array.values[at] = std::exp(array.values[at]);
        for (size_t at = start; at < start + length; ++at)
            array.values[at] /= sum;
    }
    return array;
}

} // namespace cv::oclnet::test

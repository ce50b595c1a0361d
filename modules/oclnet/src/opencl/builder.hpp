#pragma once

#include "opencl/arguments.hpp"
#include "opencl/blueprint.hpp"
#include "opencl/network.hpp"
#include "opencl/stages.hpp"

namespace cv::oclnet::opencl {

/// Where a value is best written, so that nothing has to copy it later.
struct Destination
{
    View view;
    int paddedLine = 0; ///< the length of its lines of neighbouring elements, if free padding follows each
};

/// Collects a Blueprint while the fusions of a network are planned in order. It knows where each value is, hands out
/// memory, and converts a tensor when a kernel needs it in another layout or type.
class Builder
{
public:
    /// `axes` has for each value the axis that its memory should run along, or noAxis for row-major order.
    Builder(const Network& network, std::vector<int> axes);

    const Network& network() const { return network_; }
    const Target& target() const { return network_.target; }
    const Shape& shape(ValueId value) const { return network_.shape(value); }
    ElementType type(ValueId value) const { return network_.values[value].type; }
    /// The name that the following launches have in a profile.
    void setLayer(const std::string& name);

    // Reading values

    /// In whatever layout and type it has.
    View read(ValueId value);
    /// The same elements as `view`, of that type and with whole vectors along `axis`.
    View asVectors(const View& view, int axis, ElementType type);
    /// The same elements in row-major order under `shape`.
    View readAs(ValueId value, const Shape& shape);
    /// As floats in row-major order.
    View readDense(ValueId value);

    // Making values

    /// Memory for a result, in the layout that suits its readers.
    View create(ValueId value);
    /// For a kernel that writes whole vectors along `axis`, padding and all. `suits` may ask more of a destination, and
    /// must accept what allocate() gives. The result is of the value's type, or floats.
    View createVectors(ValueId value, int axis, const std::function<bool(const View&)>& suits);
    /// As floats in row-major order.
    View createDense(ValueId value);
    /// Memory for a result, seen under another shape.
    View createAs(ValueId value, const Shape& seenAs);
    /// Makes a value a view of what exists.
    void alias(ValueId value, View view) { views_[value] = std::move(view); }

    void setDestination(ValueId value, Destination destination) { destinations_[value] = std::move(destination); }

    // Other memory

    /// One of the caller's arrays, for the elements of a value.
    View addInput(ValueId value, ElementType type);
    View addOutput(ValueId value, ElementType type);
    /// Row-major, but for `axis`, which is innermost and padded.
    View allocate(const Shape& shape, ElementType type, int axis);
    View dense(const Shape& shape, ElementType type) { return allocate(shape, type, noAxis); }
    View channelsLast(const Shape& shape, ElementType type) { return allocate(shape, type, 1); }
    /// Plans share the constants that have the same key.
    MemoryArgument constant(std::string key, std::function<Mat()> content);
    template <class T>
    MemoryArgument table(std::vector<T> values)
    {
        return constant({}, [values]() mutable {
            return Mat(1, static_cast<int>(values.size() * sizeof(T)), CV_8U, values.data()).clone();
        });
    }

    // Launching

    /// A view whose buffer is passed as null if it is also that of `other`.
    struct Beside
    {
        const View &view, &other;
    };

    /// A View becomes a buffer and an offset. The result is valid until the next launch.
    template <class... Arguments>
    Launch& launch(runtime::ProgramSpec program, std::string kernel, runtime::WorkSize size, const Arguments&... all)
    {
        Launch& made = begin(std::move(program), std::move(kernel), size);
        append(made, all...);
        return made;
    }

    /// More arguments for the last launch.
    template <class... Arguments>
    void append(Launch& last, const Arguments&... all)
    {
        (pass(last, all), ...);
    }

    /// What a launch's program can do in its epilogues, for all the launches that share it.
    StageCases& casesOf(const Launch& launch) { return cases_[launch.program.key()]; }

    void runOnHost(const std::string& name, HostFunction function, const std::vector<View>& inputs, const View& output);
    /// Does nothing if the views are the same.
    void copy(const View& from, const View& to);

    /// Counts arithmetic for the last launch, if the current layer has made launches and counted none.
    void creditFlops(double flops);
    /// Sets Launch::programName in the current layer's launches that are tiled products.
    void nameProgram(const std::string& programName);

    Blueprint finish();

private:
    StorageId addStorage(Storage storage);
    View external(Storage::Kind kind, ValueId value, ElementType type);
    bool canReadVectors(const View& view, int axis) const;
    View arrangedConstant(const View& view, int axis, ElementType type);

    Launch& begin(runtime::ProgramSpec program, std::string kernel, runtime::WorkSize size);
    void use(Launch& launch, const View& view);
    void pass(Launch& launch, const View& view);
    void pass(Launch& launch, const Beside& beside);
    void pass(Launch& launch, const MemoryArgument& argument);
    template <class T>
    static void pass(Launch& launch, const T& value)
    {
        static_assert(std::is_trivially_copyable_v<T> && alignof(T) == 4, "kernels take 32-bit numbers");
        launch.arguments.emplace_back(std::string(reinterpret_cast<const char*>(&value), sizeof(T)));
    }

    const Network& network_;
    std::vector<int> axes_;
    std::vector<std::optional<View>> views_;
    std::vector<std::optional<Destination>> destinations_;
    std::map<StorageId, graph::Tensor> tensors_; ///< of the constants that read() has made
    std::map<std::string, View> converted_;
    std::map<std::string, StageCases> cases_;
    std::string layer_;
    size_t layerStart_ = 0; ///< its first launch
    Blueprint blueprint_;
};

} // namespace cv::oclnet::opencl

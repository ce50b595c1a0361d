#pragma once

#include "opencl/arguments.hpp"
#include "opencl/blueprint.hpp"
#include "opencl/layout_choices.hpp"
#include "opencl/target.hpp"

namespace cv::oclnet::opencl {

/// Collects a Blueprint while the steps of a schedule are planned in order. It knows where each value is, hands out
/// memory, and converts a tensor when a kernel needs it in another layout or type.
class Builder
{
public:
    Builder(const graph::Schedule& schedule, const Target& target, std::vector<ValuePlan> values);

    const graph::Schedule& schedule() const { return schedule_; }
    const Target& target() const { return target_; }
    const Shape& shape(graph::ValueId value) const { return schedule_.shape(value); }
    ElementType type(graph::ValueId value) const { return plans_[value].type; }
    /// The name that the following launches have in a profile.
    void setLayer(const std::string& name) { layer_ = name; }

    // Reading values

    /// In whatever layout and type it has.
    View read(graph::ValueId value);
    /// With a pixel pitch, and of that type.
    View readChannelsLast(graph::ValueId value, ElementType type);
    /// The same elements in row-major order under `shape`.
    View readAs(graph::ValueId value, const Shape& shape);
    /// As floats in row-major order.
    View readDense(graph::ValueId value);

    // Making values

    /// Memory for a result, in the layout that suits its readers.
    View create(graph::ValueId value);
    View createChannelsLast(graph::ValueId value);
    /// Memory for a result, seen under another shape.
    View createAs(graph::ValueId value, const Shape& seenAs);
    /// Makes a value a view of what exists.
    void alias(graph::ValueId value, View view) { views_[value] = std::move(view); }

    // Other memory

    View dense(const Shape& shape, ElementType type);
    View channelsLast(const Shape& shape, ElementType type);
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
        (pass(made, all), ...);
        return made;
    }

    void runOnHost(const std::string& name, HostFunction function, const std::vector<View>& inputs, const View& output);
    /// Does nothing if the views are the same.
    void copy(const View& from, const View& to);

    /// Counts arithmetic for the last launch, if the current layer made one.
    void creditFlops(double flops);

    /// Fills the outputs that are not written yet, and hands over the result.
    Blueprint finish();

private:
    StorageId addStorage(Storage storage);
    View external(Storage::Kind kind, graph::ValueId value);
    bool isChannelsLast(const View& view) const;
    /// Where a value is best written, if there is such a place.
    std::optional<View> destination(graph::ValueId value);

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

    const graph::Schedule& schedule_;
    Target target_;
    std::vector<ValuePlan> plans_;
    std::vector<std::optional<View>> views_;
    std::map<std::pair<graph::ValueId, ElementType>, View> converted_;
    std::string layer_;
    Blueprint blueprint_;
};

} // namespace cv::oclnet::opencl

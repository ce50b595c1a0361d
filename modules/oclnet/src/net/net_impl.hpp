#pragma once

#include "import/import.hpp"
#include "net/cpu_runner.hpp"
#include "net/opencl_runner.hpp"
#include "net/state.hpp"
#include "net/task_access.hpp"

#include <opencv2/oclnet/net.hpp>

namespace cv::oclnet::net {

/// The one implementation of Net: net.cpp runs it, net_inputs.cpp feeds it, net_building.cpp edits it,
/// net_storage.cpp reads and writes it, and net_tasks.cpp serves the tasks.
class NetImpl final : public Net, public TaskAccess
{
public:
    explicit NetImpl(graph::Graph graph = {});
    /// Also takes over the settings of a saved net.
    explicit NetImpl(importers::Imported imported);

    Ptr<Net> clone() const override;
    void apply(InputArrayOfArrays frames, OutputArrayOfArrays outputs, const std::vector<String>& names = {}) override;
    void forward(InputArrayOfArrays blobs, OutputArrayOfArrays outputs, const std::vector<String>& names = {}) override;
    std::vector<LayerProfile> profile(InputArrayOfArrays blobs, const std::vector<String>& names = {}) override;
    void tune(const std::vector<graph::Shape>& inputShapes) override;

    void setBackend(int backend) override;
    int getBackend() const override;
    int getActiveBackend() const override;
    void setPrecision(int precision) override;
    int getPrecision() const override;
    void setLayerPrecision(const String& layer, int precision) override;
    void setInputParams(const InputParams& params) override;
    InputParams getInputParams() const override;

    void setInputValue(const String& name, const std::vector<double>& numbers) override;
    void setInputTensor(const String& name, InputArray tensor) override;
    void setState(const String& output, const String& input) override;
    String getStateSource(const String& input) const override;
    void resetState() override;

    std::vector<String> getInputNames() const override;
    std::vector<String> getOutputNames() const override;
    std::vector<String> getTensorNames() const override;
    std::vector<String> getLayerNames() const override;
    std::vector<String> getLabels() const override;
    std::vector<int> getInputShape(int index) const override;
    std::vector<graph::Shape> getOutputShapes(const std::vector<graph::Shape>& inputShapes,
                                              const std::vector<String>& names = {}) const override;

    void addInput(const String& name, const std::vector<int>& shape) override;
    void addConstant(const String& name, InputArray value) override;
    void addLayer(const String& name, const Ptr<Layer>& layer, const std::vector<String>& inputs) override;

    void clear() override;
    bool empty() const override;
    String getDefaultName() const override { return "oclnet"; }
    void save(const String& filename) const override;
    void write(FileStorage& storage) const override;
    void read(const FileNode& node) override;

    TaskAccess* taskAccess() override { return this; }
    const graph::Graph& graph() const override { return *graph_; }
    FrameFormat frameFormat() const override;
    std::vector<String> plainOutputs() const override;
    bool hasState() const override;
    InputParams ownInputParams() const override;
    graph::Schedule lowerForBlob(const graph::Shape& blob, const std::vector<String>& names) const override;
    std::optional<graph::Schedule> lowerForStacking(const graph::Shape& blob,
                                                    const std::vector<String>& names) const override;
    void applyWith(const FrameFeed& feed, InputArrayOfArrays frames, OutputArrayOfArrays outputs,
                   const std::vector<String>& names) override;
    void applyToBlob(InputArray blob, OutputArrayOfArrays outputs, const std::vector<String>& names) override;
    size_t deviceBytes(InputArray blob, const std::vector<String>& names) override;

    Wiring currentWiring() const;
    /// Takes back the last call's step of the state, after a warm-up or before a second try.
    void rewindState();
    /// What forward() would lower for tensors of these shapes, and apply() for frames that become such an NCHW tensor.
    graph::LoweringRequest requestFor(const std::vector<graph::Shape>& shapes,
                                      const std::vector<String>& names = {}) const;
    graph::LoweringRequest requestForFrames(const graph::Shape& blob, const std::vector<String>& names = {}) const;
    /// The call that forward() would make.
    Call callFor(InputArrayOfArrays blobs, const std::vector<String>& names = {});
    graph::LoweredNet lowerNet(const graph::LoweringRequest& request) const;
    /// With -1 for a size that depends on the data.
    std::vector<graph::Shape> outputShapesOf(const graph::LoweringRequest& request) const;
    graph::Schedule lower(const graph::LoweringRequest& request) const;
    void tune(const std::vector<graph::Shape>& inputShapes, const opencl::TuneOptions& options);
    /// The device memory that forward() needs for these blobs, beside its arrays; 0 on the CPU.
    size_t deviceBytes(InputArrayOfArrays blobs);

private:
    struct Settings
    {
        int backend = BACKEND_AUTO;
        int precision = PRECISION_FP32;
        InputParams input;
        InputSettings inputs;
    };

    static void checkPrecision(int precision);
    static Settings readSettings(const FileNode& node, const graph::Graph& graph);
    void setValue(const String& name, const graph::Shape& shape, const std::vector<double>& numbers);

    // The callers of these hold the mutex.
    const Wiring& wiring() const;
    std::vector<size_t> inputsFor(size_t count) const;
    Call emptyCall(const std::vector<String>& names) const;
    Call frameCall(InputArrayOfArrays frames, const FrameFeed& feed, const std::vector<String>& names);
    Call blobCall(InputArray blob, const std::vector<String>& names);
    Call tensorCall(InputArrayOfArrays blobs, const std::vector<String>& names);
    void addState(Call& call);
    void completeRequest(graph::LoweringRequest& request) const;
    size_t bytesOfPlan(const Call& call);
    void run(Call& call, OutputArrayOfArrays outputs);
    std::shared_ptr<runtime::Device> activeDevice() const;
    OpenClRunner* activeOpenClRunner();
    const std::shared_ptr<Model>& model() const;
    graph::Graph& editGraph();

    mutable std::mutex mutex_;
    Settings settings_;
    std::shared_ptr<graph::Graph> graph_;         ///< never changed while it is shared
    std::shared_ptr<runtime::Device> device_;     ///< from the first run on OpenCL
    std::shared_ptr<runtime::Device> homeDevice_; ///< a clone's original's: for a thread that has none of its own
    // Each of these is made when it is first needed, and dropped when the graph changes.
    mutable std::shared_ptr<Model> model_;
    mutable std::optional<Wiring> wiring_;
    State state_;
    std::optional<CpuRunner> cpu_;
    std::optional<OpenClRunner> openCl_;
};

} // namespace cv::oclnet::net

#pragma once

#include "import/import.hpp"
#include "net/cpu_runner.hpp"
#include "net/opencl_runner.hpp"

#include <opencv2/oclnet/net.hpp>

namespace cv::oclnet::net {

/// The one implementation of Net: net.cpp runs it, net_building.cpp edits it, net_storage.cpp reads and writes it.
class NetImpl final : public Net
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
    void write(FileStorage& storage) const override;
    void read(const FileNode& node) override;

    /// Valid until the net is edited.
    const graph::Graph& graph() const { return *graph_; }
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
    };

    static void checkPrecision(int precision);
    static void checkInputParams(const InputParams& params);
    static Settings readSettings(const FileNode& node);

    // The callers of these hold the mutex.
    Call tensorCall(InputArrayOfArrays blobs, const std::vector<String>& names) const;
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
    std::optional<CpuRunner> cpu_;
    std::optional<OpenClRunner> openCl_;
};

} // namespace cv::oclnet::net

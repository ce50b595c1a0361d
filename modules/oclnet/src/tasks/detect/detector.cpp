// A frame is searched where the net runs, without waiting, and the few candidates become detections on the host.
#include "base/error.hpp"
#include "import/common/metadata.hpp"
#include "net/frames.hpp"
#include "runtime/buffer.hpp"
#include "tasks/class_names.hpp"
#include "tasks/detect/candidates.hpp"
#include "tasks/detect/layouts.hpp"
#include "tasks/pipeline/channel.hpp"
#include "tasks/pipeline/pipeline.hpp"
#include "tasks/task_net.hpp"

#include <atomic>
#include <opencv2/oclnet/detector.hpp>

namespace cv::oclnet {
namespace tasks {
namespace {

float checkedThreshold(double threshold, const char* name)
{
    if (!(threshold >= 0 && threshold <= 1))
        fail("the ", name, " threshold must be between 0 and 1, not ", threshold);
    return static_cast<float>(threshold);
}

float statedThreshold(const graph::Graph& graph, const char* key, float fallback)
{
    const auto stated = graph.metadata.find(key);
    return stated == graph.metadata.end() ? fallback : checkedThreshold(stated->second, "model's");
}

/// Greedy non-maximum suppression within each class, for boxes that come best first.
class Suppressor
{
public:
    explicit Suppressor(float maxOverlap) : maxOverlap_(maxOverlap) {}

    bool admit(int classId, const Rect2f& box)
    {
        const auto hides = [&](const Rect2f& better) {
            const float common = (better & box).area();
            return common > maxOverlap_ * (better.area() + box.area() - common);
        };
        std::vector<Rect2f>& rivals = kept_[classId];
        if (maxOverlap_ < 1 && std::any_of(rivals.begin(), rivals.end(), hides))
            return false;
        rivals.push_back(box);
        return true;
    }

private:
    float maxOverlap_;
    std::map<int, std::vector<Rect2f>> kept_;
};

/// How to read a list of candidates: the state of things when its frame went in.
struct Legend
{
    std::shared_ptr<const Heads> heads;
    InputParams input;
};

/// What one sequence of calls keeps from frame to frame.
struct Workspace
{
    std::shared_ptr<runtime::Device> device; ///< null for the host
    std::vector<UMat> deviceTensors;
    std::vector<Mat> hostTensors;
    std::vector<graph::Shape> shapes; ///< of the input and the outputs, for which `heads` holds
    std::shared_ptr<const Heads> heads;
};

class DetectorImpl final : public Detector
{
public:
    DetectorImpl(const Ptr<Net>& net, int layout)
        : net_(implementationOf(net)), layout_(layout),
          scoreThreshold_(statedThreshold(net_->graph(), importers::metadata::scoreThreshold, 0.25f)),
          nmsThreshold_(statedThreshold(net_->graph(), importers::metadata::nmsThreshold, 0.45f)),
          names_(net->getLabels())
    {
        if (layout < LAYOUT_AUTO || layout > LAYOUT_DETECTION_OUTPUT)
            fail("layout: expected one of DetectorLayout, not ", layout);
    }

    std::vector<Detection> detect(InputArray frame) override;
    PipelineStats run(const FrameSource& source, const DetectionSink& sink, const PipelineParams& params) override;

    int getLayout() const override { return layout_; }
    void setScoreThreshold(float threshold) override { scoreThreshold_ = checkedThreshold(threshold, "score"); }
    float getScoreThreshold() const override { return scoreThreshold_; }
    void setNmsThreshold(float threshold) override { nmsThreshold_ = checkedThreshold(threshold, "NMS"); }
    float getNmsThreshold() const override { return nmsThreshold_; }

    void setLabels(const std::vector<String>& labels) override
    {
        const std::lock_guard lock(namesMutex_);
        names_ = ClassNames(labels);
    }
    std::vector<String> getLabels() const override
    {
        const std::lock_guard lock(namesMutex_);
        return names_.labels();
    }

private:
    template <class Array>
    Legend runNet(InputArrayOfArrays frames, std::vector<Array>& tensors, Workspace& workspace);
    Legend search(InputArrayOfArrays frames, OutputArrayOfArrays lists, Workspace& workspace);
    std::optional<std::vector<Detection>> toDetections(const Mat& list, const Legend& legend, Size frame);

    std::shared_ptr<net::NetImpl> net_;
    std::atomic<int> layout_;
    std::atomic<float> scoreThreshold_, nmsThreshold_;
    std::atomic<int> capacity_ = 1023; ///< of a list on the device; it grows when a frame has more candidates

    std::mutex detectMutex_; ///< for the two below
    Workspace workspace_;
    std::vector<UMat> deviceLists_;

    mutable std::mutex namesMutex_;
    ClassNames names_;
};

template <class Array>
Legend DetectorImpl::runNet(InputArrayOfArrays frames, std::vector<Array>& tensors, Workspace& workspace)
{
    InputParams input = net_->getInputParams();
    net_->apply(frames, tensors);
    const graph::Graph& graph = net_->graph();
    std::vector<graph::Shape> shapes = {
        net::blobShape(net_->currentWiring().picture, net::unpack(frames, "frame"), input)};
    input.size = {shapes[0][3], shapes[0][2]};
    for (const Array& tensor : tensors) // no layout has a use for integers
        shapes.push_back(tensor.type() == CV_32F ? net::Array(tensor).shape() : graph::Shape{0});

    if (shapes != workspace.shapes)
        withPlace(graph.source.empty() ? "the net" : graph.source, [&] {
            const NetOutputs outputs{graph, shapes[0][0], input.size, {shapes.begin() + 1, shapes.end()}};
            if (layout_ == LAYOUT_AUTO)
                layout_ = tellLayout(outputs);
            workspace.heads = std::make_shared<Heads>(headsOf(outputs, layout_));
            workspace.shapes = shapes;
        });
    return {workspace.heads, input};
}

/// Fills a vector with a list for each frame. On a device they are UMats, and it does not wait for them.
Legend DetectorImpl::search(InputArrayOfArrays frames, OutputArrayOfArrays lists, Workspace& workspace)
{
    Legend legend = workspace.device ? runNet(frames, workspace.deviceTensors, workspace)
                                     : runNet(frames, workspace.hostTensors, workspace);
    for (int picture = 0; picture < static_cast<int>(lists.total()); ++picture)
    {
        const Search search{legend.heads->list, picture, scoreThreshold_};
        if (workspace.device)
            listCandidates(*workspace.device, search, workspace.deviceTensors, capacity_, lists.getUMatRef(picture));
        else if (lists.isUMatVector())
            listCandidates(search, workspace.hostTensors, lists.getUMatRef(picture));
        else
            listCandidates(search, workspace.hostTensors, lists.getMatRef(picture));
    }
    return legend;
}

/// None if the list was too short; the next one will be long enough.
std::optional<std::vector<Detection>> DetectorImpl::toDetections(const Mat& list, const Legend& legend, Size frame)
{
    const std::optional<std::vector<Candidate>> candidates = readCandidates(list);
    if (!candidates)
    {
        capacity_ = std::max<int>(capacity_, saturate_cast<int>(1.5 * candidateCount(list)));
        return std::nullopt;
    }

    const std::lock_guard lock(namesMutex_);
    names_.lineUp(legend.heads->classes, legend.heads->firstIsBackground);
    Suppressor suppressor(nmsThreshold_);
    std::vector<Detection> detections;
    for (const Candidate& candidate : *candidates)
    {
        const Rect2f box =
            decodeBox(legend.heads->list[candidate.head], candidate.row, candidate.box, legend.input.size);
        if (box.empty() || !std::isfinite(box.x + box.y + box.area()) || !suppressor.admit(candidate.classId, box))
            continue;
        Detection detection;
        detection.classId = candidate.classId;
        detection.label = names_.of(candidate.classId);
        detection.score = candidate.score;
        detection.box = legend.input.toFrame(box, frame) & Rect2f(Point2f(), Size2f(frame));
        if (!detection.box.empty())
            detections.push_back(std::move(detection));
    }
    return detections;
}

std::vector<Detection> DetectorImpl::detect(InputArray frame)
{
    requireOneFrame(frame);
    const std::shared_ptr<runtime::Device> device = deviceFor(*net_);
    const std::lock_guard lock(detectMutex_);
    if (device != workspace_.device)
    {
        workspace_ = {device};
        deviceLists_.assign(1, UMat());
    }
    for (std::vector<Mat> lists(1);;)
    {
        const Legend legend = device ? search(frame, deviceLists_, workspace_) : search(frame, lists, workspace_);
        Mat& list = lists.front();
        if (device)
        {
            list.create(deviceLists_.front().size(), CV_32S);
            runtime::readBuffer(device->queue(), runtime::bufferOf(*device, deviceLists_.front(), ACCESS_READ), 0,
                                list.total() * list.elemSize(), list.data);
        }
        if (std::optional<std::vector<Detection>> detections = toDetections(list, legend, frame.size()))
            return std::move(*detections);
    }
}

PipelineStats DetectorImpl::run(const FrameSource& source, const DetectionSink& sink, const PipelineParams& params)
{
    Workspace workspace{deviceFor(*net_)};
    Channel<Legend> legends;
    const BatchWork work = [&](const std::vector<UMat>& frames, std::vector<UMat>& lists) {
        const Legend legend = search(frames, lists, workspace);
        for (size_t count = 0; count < frames.size(); ++count)
            legends.push(legend);
    };
    const FrameSink readList = [&](int64 index, Mat& frame, Mat& list) {
        const auto detections = toDetections(list, legends.pop().value_or(Legend()), frame.size());
        return sink(index, frame, detections ? *detections : detect(frame));
    };
    return runPipelineOn(workspace.device, source, work, sink ? readList : FrameSink(), params);
}

} // namespace
} // namespace tasks

Detection::Detection() : classId(0), score(0) {}

Ptr<Detector> Detector::create(const Ptr<Net>& net, int layout)
{
    return makePtr<tasks::DetectorImpl>(net, layout);
}

} // namespace cv::oclnet

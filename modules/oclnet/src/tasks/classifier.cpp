#include "base/error.hpp"
#include "runtime/submission.hpp"
#include "tasks/class_names.hpp"
#include "tasks/pipeline/pipeline.hpp"
#include "tasks/task_net.hpp"

#include <atomic>
#include <numeric>
#include <opencv2/oclnet/classifier.hpp>

namespace cv::oclnet {
namespace tasks {
namespace {

/// TensorFlow's ImageNet models put a background before the 1000 classes.
constexpr int imageNetWithBackground = 1001;

bool givesProbabilities(const graph::Node* node)
{
    const auto* softmax = std::get_if<graph::Softmax>(&node->op);
    return (softmax && !softmax->log) || isSigmoid(node);
}

bool areProbabilities(const std::vector<float>& scores)
{
    constexpr double tolerance = 0.01; // half precision
    return *std::min_element(scores.begin(), scores.end()) >= 0 && std::abs(sum(scores)[0] - 1) < tolerance;
}

void applySoftmax(std::vector<float>& scores)
{
    const float largest = *std::max_element(scores.begin(), scores.end());
    for (float& score : scores)
        score = std::exp(score - largest);
    const double total = sum(scores)[0];
    for (float& score : scores)
        score = static_cast<float>(score / total);
}

String scoreTensorOf(const graph::Graph& graph, const String& wanted)
{
    if (!wanted.empty() && !graph.names.count(wanted))
        fail(graph.source, ": there is no tensor \"", wanted, "\"");
    if (wanted.empty() && graph.outputs.size() > 1)
        fail(graph.source, ": has ", graph.outputs.size(), " outputs, such as \"", graph.outputs[0].name, "\" and \"",
             graph.outputs[1].name, "\"; name the tensor that has the scores");
    return wanted.empty() ? graph.outputs.front().name : wanted;
}

class ClassifierImpl final : public Classifier
{
public:
    ClassifierImpl(const Ptr<Net>& net, const String& tensor)
        : net_(implementationOf(net)), tensor_(scoreTensorOf(net_->graph(), tensor)), names_(net->getLabels())
    {
        const auto origins = originsOf(net_->graph(), net_->graph().names.at(tensor_));
        activated_ = !origins.empty() && std::all_of(origins.begin(), origins.end(), givesProbabilities);
    }

    std::vector<Classification> classify(InputArray frame) override
    {
        requireOneFrame(frame);
        Mat scores;
        net_->apply(frame, scores, {tensor_});
        return best(asRows(scores, 1));
    }

    PipelineStats run(const FrameSource& source, const ClassificationSink& sink, const PipelineParams& params) override
    {
        const std::shared_ptr<runtime::Device> device = deviceFor(*net_);
        UMat scores;
        const BatchWork work = [&](const std::vector<UMat>& frames, std::vector<UMat>& results) {
            net_->apply(frames, scores, {tensor_});
            const UMat rows = asRows(scores, static_cast<int>(frames.size()));
            for (int index = 0; index < rows.rows; ++index)
            {
                if (device)
                    runtime::copyOnDevice(*device, rows.row(index), results[index]);
                else
                    rows.row(index).copyTo(results[index]);
            }
        };
        const FrameSink rank = [&](int64 index, Mat& frame, Mat& row) { return sink(index, frame, best(row)); };
        return runPipelineOn(device, source, work, sink ? rank : FrameSink(), params);
    }

    void setTopK(int count) override
    {
        if (count < 1)
            fail("the number of classes to report must be 1 or more, not ", count);
        topK_ = count;
    }
    int getTopK() const override { return topK_; }

    void setLabels(const std::vector<String>& labels) override
    {
        const std::lock_guard lock(mutex_);
        names_ = ClassNames(labels);
    }
    std::vector<String> getLabels() const override
    {
        const std::lock_guard lock(mutex_);
        return names_.labels();
    }

private:
    /// A row for each frame. Refuses a tensor that is no list of scores.
    template <class Array>
    Array asRows(const Array& scores, int frames) const
    {
        const graph::Shape shape = net::Array(scores).shape();
        const bool batched = shape.front() == frames;
        const auto lists = std::count_if(shape.begin() + batched, shape.end(), [](int size) { return size > 1; });
        if (scores.type() != CV_32F || lists > 1 || (!batched && frames > 1))
            fail(net_->graph().source, ": \"", tensor_, "\" is ", graph::toString(shape), " for ", frames,
                 " frame(s), and a classifier needs one list of float scores for each");
        return scores.reshape(1, 2, std::array{frames, static_cast<int>(scores.total()) / frames}.data());
    }

    std::vector<Classification> best(const Mat& row)
    {
        std::vector<float> scores(row.begin<float>(), row.end<float>());
        const auto isBroken = [](float score) { return !(score < std::numeric_limits<float>::infinity()); };
        if (std::any_of(scores.begin(), scores.end(), isBroken))
            fail(net_->graph().source, ": \"", tensor_, "\" holds NaN or infinity; `oclnet verify` finds the layer");
        // One score alone is the odds of yes against no.
        if (!activated_ && scores.size() == 1)
            scores[0] = 1 / (1 + std::exp(-scores[0]));
        else if (!activated_ && !areProbabilities(scores))
            applySoftmax(scores);

        const int classes = static_cast<int>(scores.size());
        std::vector<Classification> result(std::min<int>(topK_, classes));
        std::vector<int> order(classes);
        std::iota(order.begin(), order.end(), 0);
        std::partial_sort(order.begin(), order.begin() + static_cast<ptrdiff_t>(result.size()), order.end(),
                          [&](int a, int b) { return std::tie(scores[b], a) < std::tie(scores[a], b); });

        const std::lock_guard lock(mutex_);
        names_.lineUp(classes, classes == imageNetWithBackground);
        for (size_t place = 0; place < result.size(); ++place)
        {
            result[place].classId = order[place];
            result[place].label = names_.of(order[place]);
            result[place].score = scores[order[place]];
        }
        return result;
    }

    std::shared_ptr<net::NetImpl> net_;
    String tensor_;
    bool activated_ = false; ///< the net itself turns the scores into probabilities
    std::atomic<int> topK_ = 5;
    mutable std::mutex mutex_; ///< for the names
    ClassNames names_;
};

} // namespace
} // namespace tasks

Classification::Classification() : classId(0), score(0) {}

Ptr<Classifier> Classifier::create(const Ptr<Net>& net, const String& tensor)
{
    return makePtr<tasks::ClassifierImpl>(net, tensor);
}

} // namespace cv::oclnet

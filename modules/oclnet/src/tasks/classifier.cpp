#include "graph/metadata.hpp"
#include "runtime/host_copy.hpp"
#include "runtime/submission.hpp"
#include "tasks/base/class_names.hpp"
#include "tasks/base/origins.hpp"
#include "tasks/base/task_base.hpp"

#include <atomic>
#include <numeric>
#include <opencv2/oclnet/classifier.hpp>

namespace cv::oclnet {
namespace tasks {
namespace {

/// TensorFlow's ImageNet models put a background before the 1000 classes.
constexpr int imageNetWithBackground = 1001;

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

String scoreTensorOf(const TaskNet& net, const String& wanted)
{
    if (!wanted.empty() && !net.graph().names.count(wanted))
        fail(net.name(), ": there is no tensor \"", wanted, "\"");
    const std::vector<String> outputs = net.access().plainOutputs();
    if (wanted.empty() && outputs.size() > 1)
        fail(net.name(), ": has ", outputs.size(), " outputs, such as \"", outputs[0], "\" and \"", outputs[1],
             "\"; name the tensor that has the scores");
    return wanted.empty() ? outputs.front() : wanted;
}

class ClassifierImpl final : public TaskBase<Classifier, const std::vector<Classification>&>
{
public:
    ClassifierImpl(const Ptr<Net>& net, const String& tensor)
        : TaskBase(net, false), tensor_(scoreTensorOf(taskNet(), tensor)),
          activated_(Origins(taskNet().graph()).all(taskNet().graph().names.at(tensor_), givesProbabilities)),
          labels_(net->getLabels())
    {
    }

    std::vector<Classification> classify(InputArray frame) override
    {
        requireOneFrame(frame);
        const std::lock_guard lock(mutex());
        const std::shared_ptr<const Pass> pass = runNet(frame, taskNet().device()).pass;
        return best(pass->device ? runtime::download(*pass->device, rowOf(pass->onDevice.front(), *pass, 0))
                                 : rowOf(pass->onHost.front(), *pass, 0));
    }

    void setTopK(int count) override
    {
        if (count < 1)
            fail("the number of classes to report must be 1 or more, not ", count);
        topK_ = count;
    }
    int getTopK() const override { return topK_; }

    void setLabels(const std::vector<String>& labels) override { labels_.set(labels); }
    std::vector<String> getLabels() const override { return *labels_.get(); }

private:
    std::vector<PipelineStats> runAll(const std::vector<FrameStream>& streams, const Sink& sink,
                                      const Batching& batching) override
    {
        const auto takeRow = [&](const PassPicture& picture, UMat& row) {
            const Pass& pass = *picture.pass;
            if (pass.device)
                runtime::copyOnDevice(*pass.device, rowOf(pass.onDevice.front(), pass, picture.index), row);
            else
                rowOf(pass.onHost.front(), pass, picture.index).copyTo(row);
        };
        return runHalves(streams, sink, batching, takeRow,
                         [&](const PassPicture&, const Mat& row) { return best(row); });
    }

    std::vector<String> prepare(const SettledInput& input) override
    {
        const FrameFormat format = taskNet().access().frameFormat();
        if (!input.knowsPixels() && !format.isBytes &&
            graph::metadata::find(taskNet().graph(), graph::metadata::fromPyTorch))
            fail(taskNet().name(),
                 ": PyTorch exported this classifier, and nothing says what pixels it takes. It probably needs ",
                 format.channels == 1 ? "--std 255"
                                      : "--order rgb --mean 123.675,116.28,103.53 --std 58.395,57.12,57.375 --fit crop",
                 " (in code, Classifier::setInputParams), or its config.json beside it. If it does take 0 to 255, give "
                 "--std 1");
        return {tensor_};
    }

    /// Refuses a tensor that is no list of scores for each picture.
    template <class Array>
    Array rowOf(const Array& scores, const Pass& pass, int picture) const
    {
        const graph::Shape& shape = pass.shapes.front();
        const bool batched = shape.front() == pass.pictures;
        const auto lists = std::count_if(shape.begin() + batched, shape.end(), [](int size) { return size > 1; });
        if (scores.empty() || scores.type() != CV_32F || lists > 1 || (!batched && pass.pictures > 1))
            fail(taskNet().name(), ": \"", tensor_, "\" is ", graph::toString(shape), " for ", pass.pictures,
                 " frame(s), and a classifier needs one list of float scores for each");
        const std::array sizes = {pass.pictures, static_cast<int>(scores.total()) / pass.pictures};
        return scores.reshape(1, 2, sizes.data()).row(picture);
    }

    std::vector<Classification> best(const Mat& row) const
    {
        std::vector<float> scores(row.begin<float>(), row.end<float>());
        const auto isBroken = [](float score) { return !(score < std::numeric_limits<float>::infinity()); };
        if (std::any_of(scores.begin(), scores.end(), isBroken))
            taskNet().refuseNotFinite(text("\"", tensor_, "\""));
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

        const auto labels = labels_.get();
        const ClassNames names(*labels, classes, classes == imageNetWithBackground);
        for (size_t place = 0; place < result.size(); ++place)
        {
            result[place].classId = order[place];
            result[place].label = names.of(order[place]);
            result[place].score = scores[order[place]];
        }
        return result;
    }

    String tensor_;
    bool activated_; ///< the net itself turns the scores into probabilities
    std::atomic<int> topK_ = 5;
    Replaceable<std::vector<String>> labels_;
};

} // namespace
} // namespace tasks

Classification::Classification() : classId(0), score(0) {}

Ptr<Classifier> Classifier::create(const Ptr<Net>& net, const String& tensor)
{
    return makePtr<tasks::ClassifierImpl>(net, tensor);
}

} // namespace cv::oclnet

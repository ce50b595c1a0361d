// A frame is searched where the net runs, without waiting, and the few candidates become detections on the host.
#include "graph/metadata.hpp"
#include "image/results/masks.hpp"
#include "runtime/host_copy.hpp"
#include "tasks/base/class_names.hpp"
#include "tasks/base/task_base.hpp"
#include "tasks/detect/answers.hpp"
#include "tasks/detect/layouts/layouts.hpp"
#include "tasks/detect/suppression.hpp"

#include <atomic>
#include <set>

namespace cv::oclnet {
namespace tasks {
namespace {

namespace metadata = graph::metadata;

/// On which the layout of a model with free sizes is told.
const Size usualFrame(640, 640);
constexpr int usualStride = 32;

float checkedThreshold(double threshold, const char* name)
{
    if (!(threshold >= 0 && threshold <= 1))
        fail("the ", name, " threshold must be between 0 and 1, not ", threshold);
    return static_cast<float>(threshold);
}

struct Threshold
{
    float value;
    std::string_view origin;
};

/// How to read a list of candidates: the state of things when its frame went in.
struct Legend
{
    std::shared_ptr<const Reading> reading;
    const HeadLayout* layout = nullptr;
    image::Search search;
    Suppression suppression;
};

class DetectorImpl final : public TaskBase<Detector, const std::vector<Detection>&>
{
public:
    DetectorImpl(const Ptr<Net>& net, int layout)
        : TaskBase(net, false), namedLayout_(layoutWithId(layout)), labels_(net->getLabels()),
          ownScore_(stated(metadata::scoreThreshold)), ownNms_(stated(metadata::nmsThreshold))
    {
    }

    std::vector<Detection> detect(InputArray frame) override
    {
        requireOneFrame(frame);
        const std::lock_guard lock(mutex());
        const PassPicture picture = runNet(frame, taskNet().device());
        const Pass& pass = *picture.pass;
        const Legend legend = legendFor(picture);
        if (!pass.device)
            return answer(listOnHost(legend.reading->heads, legend.search, pass), legend, pass, picture.size);
        if (std::exchange(listDevice_, pass.device) != pass.device)
            list_.release();
        listOnDevice(legend.reading->heads, legend.search, pass, capacity_, list_);
        return answer(runtime::download(*pass.device, list_), legend, pass, picture.size);
    }

    std::vector<TaskSetting> getSettings(Size frame) const override
    {
        std::vector<TaskSetting> settings = TaskBase::getSettings(frame);
        const std::lock_guard lock(mutex());
        const Threshold score = scoreThreshold(usual()), nms = nmsThreshold(usual());
        settings.push_back({"layout", layout_->name, String(namedLayout_ ? byTheUser : metadata::ownFile)});
        settings.push_back({"threshold", text(score.value), String(score.origin)});
        settings.push_back({"nms", text(nms.value), String(nms.origin)});
        return settings;
    }

    int getLayout() const override
    {
        const std::lock_guard lock(mutex());
        const HeadLayout* layout = namedLayout_ ? namedLayout_ : layout_;
        return layout ? layout->id : LAYOUT_AUTO;
    }

    void setScoreThreshold(float threshold) override { set(userScore_, checkedThreshold(threshold, "score")); }
    void setNmsThreshold(float threshold) override { set(userNms_, checkedThreshold(threshold, "NMS")); }
    float getScoreThreshold() const override { return get(&DetectorImpl::scoreThreshold); }
    float getNmsThreshold() const override { return get(&DetectorImpl::nmsThreshold); }

    void setClasses(const std::vector<String>& classes) override { classes_.set(classes); }
    std::vector<String> getClasses() const override { return *classes_.get(); }
    void setLabels(const std::vector<String>& labels) override { labels_.set(labels); }
    std::vector<String> getLabels() const override { return *labels_.get(); }

private:
    std::vector<PipelineStats> runAll(const std::vector<FrameStream>& streams, const Sink& sink,
                                      const Batching& batching) override
    {
        Channel<Legend> legends;
        const auto search = [&](const PassPicture& picture, UMat& list) {
            const Legend legend = legendFor(picture);
            if (picture.pass->device)
                listOnDevice(legend.reading->heads, legend.search, *picture.pass, capacity_, list);
            else
                listOnHost(legend.reading->heads, legend.search, *picture.pass).copyTo(list);
            legends.push(legend);
        };
        const auto read = [&](const PassPicture& picture, const Mat& list) {
            return answer(list, legends.pop().value_or(Legend()), *picture.pass, picture.size);
        };
        return runHalves(streams, sink, batching, search, read);
    }

    std::optional<float> stated(const char* key) const
    {
        const std::optional<double> value = metadata::find(taskNet().graph(), key);
        return value ? std::optional(checkedThreshold(*value, "model's")) : std::nullopt;
    }

    void set(std::optional<float>& setting, float value)
    {
        const std::lock_guard lock(mutex());
        setting = value;
    }

    float get(Threshold (DetectorImpl::*threshold)(const Reading&) const) const
    {
        const std::lock_guard lock(mutex());
        try
        {
            return (this->*threshold)(usual()).value;
        }
        catch (const Exception&) // the first frame says what is wrong with the layout
        {
            return (this->*threshold)(Reading()).value;
        }
    }

    static Threshold firstOf(std::optional<float> user, std::optional<float> own, std::optional<float> ofLayout,
                             const Reading& reading, float fallback)
    {
        return user       ? Threshold{*user, byTheUser}
               : own      ? Threshold{*own, metadata::ownFile}
               : ofLayout ? Threshold{*ofLayout, reading.thresholdsAreTheModels ? metadata::ownFile : byTheLayout}
                          : Threshold{fallback, byDefault};
    }

    // The callers of the following hold the mutex, but for those of answer().

    Threshold scoreThreshold(const Reading& reading) const
    {
        return firstOf(userScore_, ownScore_, reading.scoreThreshold, reading, 0.25f);
    }

    Threshold nmsThreshold(const Reading& reading) const
    {
        return reading.isFinal ? firstOf(userNms_, std::nullopt, 1.f, reading, 1)
                               : firstOf(userNms_, ownNms_, reading.nmsThreshold, reading, 0.45f);
    }

    int labelCount() const { return static_cast<int>(labels_.get()->size()); }

    Reading readChecked(const HeadLayout& layout, const NetOutputs& outputs) const
    {
        Reading reading = layout.read(outputs);
        const int named =
            saturate_cast<int>(metadata::find(taskNet().graph(), metadata::ultralyticsClasses).value_or(0));
        reading.classes = reading.classes == 0 ? std::max(named, 0) : reading.classes;
        reading.bestClassOnly |= metadata::find(taskNet().graph(), metadata::bestClassOnly).has_value();
        return reading;
    }

    /// The input's size and its schedule: at a multiple of the usual stride, unless the net refuses that.
    std::pair<Size, graph::Schedule> lowerForUsualFrame() const
    {
        const auto lowerWith = [&](int stride) {
            InputWishes wishes;
            wishes.stride = stride;
            const Size input = settle(usualFrame, wishes).params.size;
            return std::pair(input, taskNet().lower(input));
        };
        try
        {
            return lowerWith(usualStride);
        }
        catch (const Exception&)
        {
            return lowerWith(1);
        }
    }

    /// The layout is told before the first run, since it has a say in the input.
    const Reading& usual() const
    {
        if (usual_)
            return *usual_;
        const std::pair<Size, graph::Schedule> lowered = lowerForUsualFrame();
        const Size input = lowered.first;
        const graph::Schedule& schedule = lowered.second;
        std::vector<graph::Shape> shapes;
        std::vector<bool> areIntegers;
        for (const graph::ValueId output : schedule.outputs)
        {
            graph::Shape& shape = shapes.emplace_back(schedule.shape(output));
            shape.resize(std::max<size_t>(shape.size(), 2), 1);
            areIntegers.push_back(schedule.values[output].type != graph::DataType::Float);
        }
        withPlace(taskNet().name(), [&] {
            const NetOutputs outputs(taskNet(), 1, input, shapes, areIntegers, labelCount());
            const HeadLayout& layout = namedLayout_ ? *namedLayout_ : tellLayout(outputs);
            usual_ = readChecked(layout, outputs);
            layout_ = &layout;
        });
        return *usual_;
    }

    InputWishes usualInput() const override
    {
        // Whoever builds a net in code has followed no convention.
        const InputWishes& input = usual().usualInput;
        return taskNet().graph().format.empty() ? InputWishes() : input;
    }

    std::vector<String> prepare(const SettledInput&) override { return {}; }

    bool mayStack() const override
    {
        const std::vector<Head>& heads = usual().heads;
        return std::none_of(heads.begin(), heads.end(), [](const Head& head) { return head.pictureIds.exist(); });
    }

    std::shared_ptr<const Reading> readingOf(const Pass& pass)
    {
        constexpr size_t mostKept = 32; // outputs whose rows depend on the data have ever new shapes
        std::vector<graph::Shape> shapes = pass.shapes;
        shapes.push_back({pass.pictures, pass.input.size.height, pass.input.size.width});
        if (const auto known = readings_.find(shapes); known != readings_.end())
            return known->second;
        if (readings_.size() == mostKept)
            readings_.clear();
        return readings_[shapes] =
                   std::make_shared<Reading>(withPlace(taskNet().name(), [&] { return readPass(pass); }));
    }

    Legend legendFor(const PassPicture& picture)
    {
        const std::shared_ptr<const Reading> reading = readingOf(*picture.pass);
        const bool turned = !reading->heads.empty() && reading->heads.front().extraForm == ExtraForm::Angle;
        const double power = metadata::find(taskNet().graph(), metadata::nmsDistancePower).value_or(0);
        return {reading,
                layout_,
                {picture.index, scoreThreshold(usual()).value, reading->bestClassOnly},
                {nmsThreshold(usual()).value, static_cast<float>(power), turned}};
    }

    Reading readPass(const Pass& pass) const
    {
        // Suppression inside the model may have left no row.
        if (std::any_of(pass.shapes.begin(), pass.shapes.end(),
                        [](const graph::Shape& shape) { return shape[0] == 0; }))
        {
            Reading nothing = usual();
            nothing.heads.clear();
            return nothing;
        }
        return readChecked(*layout_, NetOutputs(taskNet(), pass.pictures, pass.input.size, pass.shapes,
                                                pass.areIntegers, labelCount()));
    }

    /// A list that was too short is made again from the pass's tensors, and later ones are longer.
    Mat completed(Mat list, const Legend& legend, const Pass& pass)
    {
        if (isComplete(list, legend.reading->heads))
            return list;
        const int count = image::tallyOf(list).count;
        capacity_ = std::max<int>(capacity_, saturate_cast<int>(1.25 * count));
        UMat longer;
        listOnDevice(legend.reading->heads, legend.search, pass, count, longer);
        return runtime::download(*pass.device, longer);
    }

    std::vector<image::Candidate*> checkedCandidates(Mat& list, const Legend& legend, Size input) const
    {
        if (image::tallyOf(list).notFinite)
            taskNet().refuseNotFinite("the detector's output");
        return withPlace(taskNet().name(), [&] {
            if (image::tallyOf(list).scoreOutOfRange)
                fail("gives scores outside 0 to 1, so its outputs are not those of the layout ", legend.layout->name);
            std::vector<image::Candidate*> candidates = candidatesOf(list, legend.reading->heads);
            if (!namedLayout_ && legend.reading->mayBeFractions && areFractions(candidates))
                fromFractions(candidates, legend.reading->heads.front(), input);
            keepPossible(candidates, input, legend.layout->name);
            return candidates;
        });
    }

    void keepWantedClasses(std::vector<image::Candidate*>& candidates, const ClassNames& names) const
    {
        const auto words = classes_.get();
        std::set<int> wanted;
        for (const String& word : *words)
            for (const int classId : names.called(word))
                wanted.insert(classId);
        const auto isOther = [&](const image::Candidate* candidate) { return wanted.count(candidate->classId) == 0; };
        if (!wanted.empty())
            candidates.erase(std::remove_if(candidates.begin(), candidates.end(), isOther), candidates.end());
    }

    std::vector<Detection> answer(const Mat& firstList, const Legend& legend, const Pass& pass, Size frame)
    {
        const Reading& reading = *legend.reading;
        const auto labels = labels_.get();
        const ClassNames names(*labels, reading.classes, reading.firstIsBackground);
        Mat list = completed(firstList, legend, pass);
        std::vector<image::Candidate*> candidates = checkedCandidates(list, legend, pass.input.size);
        keepWantedClasses(candidates, names);
        suppress(candidates, legend.suppression);

        std::vector<Detection> detections;
        std::vector<const float*> weights;
        detections.reserve(candidates.size());
        for (const image::Candidate* candidate : candidates)
        {
            Detection detection = detectionOf(*candidate, reading.heads[candidate->head], pass.input, frame);
            if (detection.box.empty())
                continue;
            if (reading.classes == 0 && !labels->empty() && candidate->classId > static_cast<int>(labels->size()))
                fail("there are ", labels->size(), " labels, and the model finds class ", candidate->classId,
                     "; are they those of this model?");
            detection.label = names.of(candidate->classId);
            detections.push_back(std::move(detection));
            weights.push_back(candidate->extras());
        }
        if (reading.prototypes >= 0 &&
            !masks_.fill(detections, weights, pass, reading.prototypes, legend.search.picture, frame))
            taskNet().refuseNotFinite("a mask");
        return detections;
    }

    const HeadLayout* const namedLayout_;
    Replaceable<std::vector<String>> labels_, classes_;
    const std::optional<float> ownScore_, ownNms_;
    std::atomic<int> capacity_ = 255; ///< of a list on the device; it grows when a frame has more candidates
    image::MaskMaker masks_;

    // These are under the mutex.
    std::optional<float> userScore_, userNms_;
    mutable const HeadLayout* layout_ = nullptr;
    mutable std::optional<Reading> usual_;
    /// By the shapes of the outputs and the input. Streams of different sizes take turns.
    std::map<std::vector<graph::Shape>, std::shared_ptr<const Reading>> readings_;
    std::shared_ptr<runtime::Device> listDevice_;
    UMat list_;
};

} // namespace
} // namespace tasks

Ptr<Detector> Detector::create(const Ptr<Net>& net, int layout)
{
    return makePtr<tasks::DetectorImpl>(net, layout);
}

} // namespace cv::oclnet

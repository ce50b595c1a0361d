#include "image/results/candidates.hpp"

#include "base/error.hpp"
#include "runtime/buffer.hpp"
#include "runtime/kernel.hpp"
#include "runtime/submission.hpp"

#include <cstring>

namespace cv::oclnet::image {
namespace {

constexpr int tallyLength = sizeof(Tally) / sizeof(int), candidateLength = sizeof(Candidate) / sizeof(int);
/// By which half precision or quantisation may take a probability past 0 or 1.
constexpr float scoreSlack = 0.02f;

/// Goes through the rows of one head on the host.
class HeadReader
{
public:
    HeadReader(const Head& head, int headIndex, const Search& search, const Pass& pass, Tally& tally,
               std::vector<float>& records)
        : head_(head), headIndex_(headIndex), search_(search), pass_(pass), tally_(tally), records_(records)
    {
    }

    void read(int row)
    {
        row_ = row;
        if ((head_.rowCount.exist() && static_cast<float>(row) >= at(head_.rowCount)) ||
            (head_.pictureIds.exist() && at(head_.pictureIds) != static_cast<float>(search_.picture)) ||
            (head_.classIds.exist() && at(head_.classIds) < 0))
            return;
        box_ = {at(head_.boxes, 0), at(head_.boxes, 1), at(head_.boxes, 2), at(head_.boxes, 3)};
        const int firstClass = head_.classIds.exist() ? saturate_cast<int>(at(head_.classIds)) : 0;
        readScores();
        const auto best = std::max_element(scores_.begin(), scores_.end());
        for (auto score = scores_.begin(); score != scores_.end(); ++score)
            if (*score > search_.threshold && (!search_.bestClassOnly || score == best))
                append(firstClass + static_cast<int>(score - scores_.begin()), *score);
    }

private:
    float valueAt(const Columns& columns, int row, int column)
    {
        const Mat& tensor = pass_.onHost[columns.tensor];
        const int index = columns.index(search_.picture, row, column);
        const float value =
            columns.areIntegers ? static_cast<float>(tensor.ptr<int>()[index]) : tensor.ptr<float>()[index];
        if (!std::isfinite(value))
            tally_.notFinite = 1;
        return value;
    }

    float at(const Columns& columns, int column = 0) { return valueAt(columns, row_, column); }

    float probability(float value)
    {
        if (value < -scoreSlack || value > 1 + scoreSlack)
            tally_.scoreOutOfRange = 1;
        return std::clamp(value, 0.f, 1.f);
    }

    void readScores()
    {
        scores_.resize(head_.classes + (head_.scoreForm == ScoreForm::Softmax));
        for (int column = 0; column < static_cast<int>(scores_.size()); ++column)
            scores_[column] = valueAt(head_.scores, head_.cellsShareScores ? row_ / head_.rowsInCell : row_, column);
        if (head_.scoreForm == ScoreForm::Softmax)
            return applySoftmax();
        // YOLO v1 ends in a linear layer, whose values may be anything.
        const auto factor = [&](float value) { return head_.cellsShareScores ? value : probability(value); };
        const float objectness = head_.objectness.exist() ? factor(at(head_.objectness)) : 1;
        for (float& score : scores_)
        {
            score = head_.scoreForm == ScoreForm::Logit ? 1 / (1 + std::exp(-score)) : objectness * factor(score);
            if (head_.scoreForm == ScoreForm::GeometricMean)
                score = std::sqrt(score);
        }
    }

    void applySoftmax()
    {
        const float largest = *std::max_element(scores_.begin(), scores_.end());
        float total = 0;
        for (float& score : scores_)
            total += score = std::exp(score - largest);
        scores_.pop_back();
        for (float& score : scores_)
            score /= total;
    }

    Vec2f cell() const
    {
        const int index = row_ / head_.rowsInCell;
        return Vec2i(index % head_.cellsAcross, index / head_.cellsAcross);
    }

    Vec2f inPixels(const Vec2f& cells) const { return cells.mul({head_.cellWidth, head_.cellHeight}); }

    /// The centre and the size.
    std::pair<Vec2f, Vec2f> decodedBox() const
    {
        const Vec2f first(box_[0], box_[1]), second(box_[2], box_[3]);
        const Vec2f input = Vec2i(pass_.input.size.width, pass_.input.size.height);
        switch (head_.boxForm)
        {
        case BoxForm::CentrePixels: break;
        case BoxForm::CentreFractions: return {first.mul(input), second.mul(input)};
        case BoxForm::CornerPixels: return {(first + second) / 2, second - first};
        case BoxForm::CornerFractions: return {(first + second).mul(input) / 2, (second - first).mul(input)};
        case BoxForm::CellAndFractions: return {inPixels(cell() + first), second.mul(input)};
        case BoxForm::CellAndRoots: return {inPixels(cell() + first), second.mul(second).mul(input)};
        case BoxForm::CellAndLogarithms:
            return {inPixels(cell() + first), inPixels({std::exp(second[0]), std::exp(second[1])})};
        case BoxForm::CellAndDistances: return {inPixels(cell() + (second - first) / 2), inPixels(first + second)};
        }
        return {first, second};
    }

    void append(int classId, float score)
    {
        const auto [centre, size] = decodedBox();
        const Candidate candidate{headIndex_, row_, classId, score, centre[0], centre[1], size[0], size[1]};
        records_.resize(records_.size() + candidateLength);
        std::memcpy(&records_[records_.size() - candidateLength], &candidate, sizeof(candidate));
        ++tally_.count;

        const bool scored = head_.extraForm == ExtraForm::ScoredPoints;
        for (int extra = 0; extra < head_.extraCount; ++extra)
        {
            if (!head_.hasPoints())
            {
                records_.push_back(at(head_.extras, extra));
                continue;
            }
            const int column = extra * (scored ? 3 : 2);
            Vec2f point(at(head_.extras, column), at(head_.extras, column + 1));
            if (head_.extraForm == ExtraForm::PointsInCells)
                point = inPixels(cell() + point);
            records_.insert(records_.end(),
                            {point[0], point[1], scored ? probability(at(head_.extras, column + 2)) : 1});
        }
    }

    const Head& head_;
    int headIndex_;
    const Search& search_;
    const Pass& pass_;
    Tally& tally_;
    std::vector<float>& records_;
    int row_ = 0;
    std::array<float, 4> box_{};
    std::vector<float> scores_;
};

void enqueueSearch(const std::vector<Head>& heads, const Search& search, const Pass& pass, int capacity,
                   const UMat& list)
{
    runtime::Device& device = *pass.device;
    cl_mem buffer = runtime::bufferOf(device, list, ACCESS_WRITE);
    const runtime::ProgramSpec program("tasks/candidates.cl");
    runtime::Kernel::shared(device, program, "clearList").set(buffer).enqueue(device.queue(), {{1}, {1}});

    const Size2f input = pass.input.size;
    for (size_t index = 0; index < heads.size(); ++index)
    {
        const Head& head = heads[index];
        const auto tensor = [&](const Columns& columns) {
            return runtime::bufferOf(device, pass.onDevice[(columns.exist() ? columns : head.scores).tensor],
                                     ACCESS_READ);
        };
        runtime::Kernel::shared(device, program, "listCandidates")
            .set(buffer, capacity, recordLength(heads), tensor(head.boxes), tensor(head.scores),
                 tensor(head.objectness), tensor(head.extras), tensor(head.classIds), tensor(head.pictureIds),
                 tensor(head.rowCount), head, static_cast<int>(index), search, input.width, input.height, scoreSlack)
            .enqueueInAnyGroups(device, {{head.rows}, {64}});
    }
}

} // namespace

int recordLength(const std::vector<Head>& heads)
{
    return candidateLength + (heads.empty() ? 0 : heads.front().decodedExtras());
}

Mat listOnHost(const std::vector<Head>& heads, const Search& search, const Pass& pass)
{
    Tally tally;
    std::vector<float> records(tallyLength);
    for (size_t index = 0; index < heads.size(); ++index)
    {
        HeadReader reader(heads[index], static_cast<int>(index), search, pass, tally, records);
        for (int row = 0; row < heads[index].rows; ++row)
            reader.read(row);
    }
    std::memcpy(records.data(), &tally, sizeof(tally));
    return Mat(1, static_cast<int>(records.size()), CV_32S, records.data()).clone();
}

void listOnDevice(const std::vector<Head>& heads, const Search& search, const Pass& pass, int capacity, UMat& list)
{
    const int64_t length = tallyLength + int64_t{capacity} * recordLength(heads);
    if (length > INT_MAX)
        fail("too many boxes pass the threshold; raise it");
    runtime::createOn(*pass.device, list, Size(static_cast<int>(length), 1), CV_32S);
    runtime::submit(*pass.device, [&] { enqueueSearch(heads, search, pass, capacity, list); });
}

const Tally& tallyOf(const Mat& list)
{
    return *list.ptr<Tally>();
}

bool isComplete(const Mat& list, const std::vector<Head>& heads)
{
    return tallyOf(list).count <= (list.cols - tallyLength) / recordLength(heads);
}

std::vector<Candidate*> candidatesOf(Mat& list, const std::vector<Head>& heads)
{
    std::vector<Candidate*> candidates(tallyOf(list).count);
    const size_t length = recordLength(heads);
    for (size_t index = 0; index < candidates.size(); ++index)
        candidates[index] = reinterpret_cast<Candidate*>(list.ptr<int>() + tallyLength + index * length);
    std::sort(candidates.begin(), candidates.end(), [](const Candidate* a, const Candidate* b) {
        if (a->score != b->score)
            return a->score > b->score;
        return std::tie(a->head, a->row, a->classId) < std::tie(b->head, b->row, b->classId);
    });
    return candidates;
}

} // namespace cv::oclnet::image

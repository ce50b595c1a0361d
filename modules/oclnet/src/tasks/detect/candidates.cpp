#include "tasks/detect/candidates.hpp"

#include "runtime/buffer.hpp"
#include "runtime/kernel.hpp"
#include "runtime/submission.hpp"

namespace cv::oclnet::tasks {
namespace {

constexpr int listColumns = sizeof(Candidate) / sizeof(int);

void appendCandidates(const Search& search, int headIndex, const std::vector<Mat>& tensors,
                      std::vector<Candidate>& found)
{
    const Head& head = search.heads[headIndex];
    const Table& table = head.table;
    const auto *boxes = tensors[head.boxTensor].ptr<float>(), *scores = tensors[head.scoreTensor].ptr<float>();
    for (int row = 0; row < table.rows; ++row)
    {
        const float* first = scores + table.scores.index(search.picture, row / table.rowsSharingScores, 0);
        if (table.hasClassColumn && first[-2] != static_cast<float>(search.picture))
            continue;
        const int firstClass = table.hasClassColumn ? saturate_cast<int>(first[-1]) : 0;
        const float objectness = table.hasObjectness ? scores[table.objectness.index(search.picture, row, 0)] : 1;
        for (int column = 0; column < table.classes; ++column)
            if (const float score = objectness * first[column * table.scores.columnStep]; score > search.threshold)
            {
                Candidate& candidate = found.emplace_back(Candidate{headIndex, row, firstClass + column, score});
                for (int value = 0; value < 4; ++value)
                    candidate.box[value] = boxes[table.boxes.index(search.picture, row, value)];
            }
    }
}

void enqueueSearch(runtime::Device& device, const Search& search, const std::vector<UMat>& tensors, const UMat& list)
{
    cl_mem buffer = runtime::bufferOf(device, list, ACCESS_WRITE);
    const runtime::ProgramSpec program("tasks/candidates.cl");
    runtime::Kernel::shared(device, program, "clearList").set(buffer).enqueue(device.queue(), {{1}, {1}});

    runtime::Kernel& kernel = runtime::Kernel::shared(device, program, "listCandidates");
    for (size_t index = 0; index < search.heads.size(); ++index)
    {
        const Head& head = search.heads[index];
        kernel
            .set(buffer, list.rows - 1, runtime::bufferOf(device, tensors[head.boxTensor], ACCESS_READ),
                 runtime::bufferOf(device, tensors[head.scoreTensor], ACCESS_READ), head.table, static_cast<int>(index),
                 search.picture, search.threshold)
            .enqueueInAnyGroups(device, {{head.table.rows}, {64}});
    }
}

} // namespace

void listCandidates(const Search& search, const std::vector<Mat>& tensors, OutputArray list)
{
    std::vector<Candidate> rows(1);
    for (size_t head = 0; head < search.heads.size(); ++head)
        appendCandidates(search, static_cast<int>(head), tensors, rows);
    Mat packed(static_cast<int>(rows.size()), listColumns, CV_32S, rows.data());
    packed.at<int>(0, 0) = packed.rows - 1;
    packed.copyTo(list);
}

void listCandidates(runtime::Device& device, const Search& search, const std::vector<UMat>& tensors, int capacity,
                    UMat& list)
{
    runtime::createOn(device, list, Size(listColumns, capacity + 1), CV_32S);
    runtime::submit(device, [&] { enqueueSearch(device, search, tensors, list); });
}

int candidateCount(const Mat& list)
{
    return list.at<int>(0, 0);
}

std::optional<std::vector<Candidate>> readCandidates(const Mat& list)
{
    const int count = candidateCount(list);
    if (count >= list.rows)
        return std::nullopt;
    const auto* first = list.ptr<Candidate>() + 1;
    std::vector<Candidate> candidates(first, first + count);
    std::sort(candidates.begin(), candidates.end(), [](const Candidate& a, const Candidate& b) {
        return std::tie(b.score, a.head, a.row, a.classId) < std::tie(a.score, b.head, b.row, b.classId);
    });
    return candidates;
}

} // namespace cv::oclnet::tasks

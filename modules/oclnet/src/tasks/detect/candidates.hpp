// The boxes and classes that score over the threshold, as a list that goes from the device to the host in one piece.
#pragma once

#include "runtime/device.hpp"
#include "tasks/detect/head.hpp"

#include <optional>

namespace cv::oclnet::tasks {

struct Candidate
{
    int head = 0, row = 0, classId = 0;
    float score = 0;
    std::array<float, 4> box{}; ///< as the net gave it
};

/// One picture of a batch.
struct Search
{
    const std::vector<Head>& heads;
    int picture = 0;
    float threshold = 0;
};

/// Makes `list` a CV_32S array with a row for each candidate, after a first row that starts with their count.
/// `tensors` are the net's outputs, continuous and without an offset.
void listCandidates(const Search& search, const std::vector<Mat>& tensors, OutputArray list);
/// Does not wait, so it cannot know the count: the list has `capacity` rows for candidates, which may be too few.
void listCandidates(runtime::Device& device, const Search& search, const std::vector<UMat>& tensors, int capacity,
                    UMat& list);

/// How many there are, whether the list holds them all or not.
int candidateCount(const Mat& list);

/// Best first, in an order that does not depend on the list's. None if the list was too short.
std::optional<std::vector<Candidate>> readCandidates(const Mat& list);

} // namespace cv::oclnet::tasks

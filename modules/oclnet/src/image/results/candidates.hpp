// The boxes and classes that score over the threshold, as a list that goes from the device to the host in one piece.
#pragma once

#include "image/results/head.hpp"
#include "image/results/pass.hpp"

namespace cv::oclnet::image {

/// In a list, its decoded extras follow each.
struct Candidate
{
    int head = 0, row = 0, classId = 0;
    float score = 0;
    float centreX = 0, centreY = 0, width = 0, height = 0; ///< in the input's pixels

    const float* extras() const { return reinterpret_cast<const float*>(this + 1); }
    Rect2f box() const { return {centreX - width / 2, centreY - height / 2, width, height}; }
};

/// What a list starts with.
struct Tally
{
    int count = 0;                          ///< of all the candidates, whether the list holds them or not
    int notFinite = 0, scoreOutOfRange = 0; ///< 1 if that goes for any row, a candidate or not
};

/// For one picture of a batch. A kernel's argument.
struct Search
{
    int picture = 0;
    float threshold = 0;
    int bestClassOnly = 0;
};

/// A list is a row of CV_32S. The heads have as many extras as each other.
Mat listOnHost(const std::vector<Head>& heads, const Search& search, const Pass& pass);
/// Does not wait, so it cannot know the count: the list has room for `capacity` candidates, which may be too few.
void listOnDevice(const std::vector<Head>& heads, const Search& search, const Pass& pass, int capacity, UMat& list);

/// The values of a list for each candidate.
int recordLength(const std::vector<Head>& heads);
const Tally& tallyOf(const Mat& list);
bool isComplete(const Mat& list, const std::vector<Head>& heads);

/// Those of a complete list: best first, in an order that does not depend on the list's.
std::vector<Candidate*> candidatesOf(Mat& list, const std::vector<Head>& heads);

} // namespace cv::oclnet::image

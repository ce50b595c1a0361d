// OpenCV's threads, kept together for a series of short jobs.
//
// Each call of cv::parallel_for_() takes microseconds, which is as long as a small layer does, and gives a thread any
// part of the work. A team is one such call, in which one thread leads and the others wait for its jobs.
#pragma once

#include <functional>

namespace cv::oclnet::cpu {

int threadCount();

/// Calls step(0), step(1), ... in turn on one thread, which leads a team meanwhile.
void runWithTeam(int steps, const std::function<void(int)>& step);

/// Calls piece(share, index) for each of `pieces` pieces of `shares` shares, side by side, and rethrows what that
/// throws. Each thread of a team starts on the same share in each job, and then helps with the others. Outside
/// runWithTeam(), a team is formed for this job alone.
void shareOut(int shares, int pieces, const std::function<void(int share, int index)>& piece);

} // namespace cv::oclnet::cpu

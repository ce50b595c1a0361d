// The rewrites of a schedule, a file each. They go by what steps compute, never by a name, and keep every output as it
// was, but for rounding. Both back ends get their result.
#pragma once

#include "graph/constants.hpp"
#include "graph/schedule.hpp"

namespace cv::oclnet::graph {

/// Runs the passes below, in their order. May leave unused values behind.
void rewrite(Schedule& schedule, Constants& constants);

/// Removes the steps and values that the outputs do not need.
void dropUnused(Schedule& schedule);

/// Joins views of views, and computes once what was computed twice.
void tidy(Schedule& schedule, Constants& constants);

/// Writes single numbers into functions, and finds the activations that exporters spell out.
void recogniseActivations(Schedule& schedule, Constants& constants);

/// Finds layer and RMS normalisation where they are spelled out, and gives a group normalisation its map's axes back.
void recogniseNorms(Schedule& schedule, Constants& constants);

/// Turns two matrix products with a softmax between them into one step.
void recogniseAttention(Schedule& schedule, Constants& constants);

/// Merges into each convolution the zero padding before it, and the scales and shifts after it.
void foldIntoWeights(Schedule& schedule, Constants& constants);

/// Makes one convolution of the sum of two that read the same tensor.
void addParallelBranches(Schedule& schedule, Constants& constants);

/// Turns a run of steps that only reorder tokens, such as a roll and a cut into windows, into one Gather.
void gatherTokens(Schedule& schedule, Constants& constants);

/// Lets a concatenation take whole tensors where it took their pieces, so that nothing is needed in two places.
/// One of which only a part is ever read gives way to that part.
void simplifyConcatenations(Schedule& schedule, Constants& constants);

/// Makes element-wise steps the epilogue of the step before them, but never across a value that something else needs.
void fuseEpilogues(Schedule& schedule, Constants& constants);

/// Makes a channel shuffle of two tensors one element-wise step.
void recogniseShuffles(Schedule& schedule, Constants& constants);

/// Joins convolutions that read the same tensor in the same way, such as those for queries, keys and values.
void mergeSiblings(Schedule& schedule, Constants& constants);

/// Keeps in single precision the means and products of which a variance is the difference.
void keepVariancesSingle(Schedule& schedule, Constants& constants);

} // namespace cv::oclnet::graph

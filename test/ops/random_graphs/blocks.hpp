// The blocks that random graphs are made of, by theme. Each takes a tensor of any shape.
#pragma once

#include "ops/random_graphs/layers.hpp"

namespace cv::oclnet::test::random_graphs {

std::vector<Block> mapBlocks();
std::vector<Block> productBlocks();
std::vector<Block> attentionBlocks();
std::vector<Block> normalizationBlocks();
std::vector<Block> elementwiseBlocks();
std::vector<Block> movementBlocks();

} // namespace cv::oclnet::test::random_graphs

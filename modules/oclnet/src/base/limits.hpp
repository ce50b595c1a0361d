// What no real model comes near. Each is checked before memory is taken, and is stated in docs/formats.md.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cv::oclnet::limits {

constexpr uint64_t fileBytes = uint64_t{4} << 30;
/// A gzip file unpacks to at most `packingRatio` times its size, or to `unpackedBytesOfAnyFile` if that is more.
constexpr uint64_t packingRatio = 64, unpackedBytesOfAnyFile = uint64_t{64} << 20;
/// A cfg, a prototxt or one of DeepSense's text files.
constexpr size_t descriptionBytes = size_t{16} << 20;
/// A waifu2x model, whose weights are text.
constexpr size_t jsonBytes = size_t{512} << 20;
constexpr int layers = 100'000;
constexpr int nesting = 32;
/// In all of a prototxt.
constexpr int settings = 2'000'000;
/// A name or a value in a prototxt. Each node of a layer bears its name.
constexpr size_t wordBytes = 1024;
/// Of one head of a Darknet detector.
constexpr int anchors = 256;
/// Of one layer in a caffemodel.
constexpr int blobs = 32;
/// A kernel size, stride, dilation or pad. Sums and products of two of them fit in an int.
constexpr int window = 1 << 14;
/// The inputs or outputs of one layer, and the numbers in one list of its settings.
constexpr int listLength = 4096;
/// All the made-up weights of one model, in values.
constexpr int64_t inventedWeights = int64_t{1} << 29;

} // namespace cv::oclnet::limits

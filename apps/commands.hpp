// The subcommands, a file each. Results go to standard output, and a failure is an exception.
#pragma once

#include "reports/size_options.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace cv::oclnet::app {

/// By the values of Precision.
inline const std::vector<std::string> precisionNames = {"fp32", "fp16", "fp16-fast"};

struct ModelOptions
{
    std::string path, weights;
    std::string device = "auto", backend = "auto";
    std::string precision;                                           ///< empty: the model's own
    std::vector<std::string> singleLayers;                           ///< that stay in fp32
    std::vector<std::pair<std::string, std::vector<double>>> values; ///< of inputs
    std::vector<std::pair<std::string, std::string>> states;         ///< each output, and the input that it goes into
};

struct RunOptions
{
    std::vector<std::string> inputs, outputs;
    std::string outputDirectory;
};

struct BenchOptions
{
    int runs = 0; ///< 0: as many as fit in a second
    bool profile = false, json = false;
};

/// Where frames come from, and where the results go.
struct MediaOptions
{
    std::string input, output;
    int frames = 0; ///< the most to read; 0: all
    bool show = false, json = false;

    std::optional<int64_t> maxPixels;
    double reconnectSeconds = 30, cameraRate = 0;
    SizeOptions cameraSize;

    std::string codec;
    int quality = 0; ///< 0: the format's default
    bool noAudio = false, skipExisting = false;
};

/// How a frame becomes the net's input. What is not given stays as the model has it.
struct InputOptions
{
    SizeOptions size;
    std::vector<double> mean, deviation, pad; ///< one value, or one for each channel
    std::optional<int> fit, interpolation;
    std::optional<bool> rgb, transpose;
};

struct DetectOptions
{
    std::string labels;
    int layout = 0; ///< a DetectorLayout
    std::optional<float> threshold, nms;
    std::vector<std::string> classes;
    bool track = false;
};

/// For segment and depth.
struct MapOptions
{
    std::string tensor, background;
    bool map = false;
    double blur = 0; ///< 0: the library's default
};

struct ClassifyOptions
{
    std::string labels, tensor;
    int top = 5;
};

struct UpscaleOptions
{
    double scale = 0; ///< 0: the model's own
    int preEnlargement = 0, tile = 0;
    int mebibytes = 1024;
    std::optional<std::pair<double, double>> outputRange;
    bool nearest = false, skipUnchanged = false, blendTiles = false, compare = false;
};

void devices();
/// `version` is oclnet's, for the report.
void checkDevice(const std::string& which, const std::string& version);
void inspect(const ModelOptions& model, const SizeOptions& size);
void run(const ModelOptions& model, const RunOptions& options);
void bench(const ModelOptions& model, const SizeOptions& size, const BenchOptions& options);
void verify(const ModelOptions& model, const SizeOptions& size, const std::vector<std::string>& inputFiles);
void tune(const ModelOptions& model, const SizeOptions& size, bool exhaustive);
void detect(const ModelOptions& model, const InputOptions& input, const MediaOptions& files,
            const DetectOptions& options);
void classify(const ModelOptions& model, const InputOptions& input, const MediaOptions& files,
              const ClassifyOptions& options);
void segment(const ModelOptions& model, const InputOptions& input, const MediaOptions& files,
             const MapOptions& options);
void depth(const ModelOptions& model, const InputOptions& input, const MediaOptions& files, const MapOptions& options);
void upscale(const ModelOptions& model, const InputOptions& input, const MediaOptions& files,
             const UpscaleOptions& options);

} // namespace cv::oclnet::app

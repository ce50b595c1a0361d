// The command line. This is the only file that sees CLI11, which is slow to compile.
#include "commands.hpp"
#include "frames/terminal.hpp"
#include "media/address.hpp"
#include "reports/printing.hpp"

#include <CLI/CLI.hpp>
#include <iostream>
#include <opencv2/oclnet/detector.hpp>

namespace {

using namespace cv::oclnet::app;

constexpr int exitFailure = 1, exitWrongCall = 2;

struct Options
{
    ModelOptions model;
    SizeOptions size;
    RunOptions run;
    BenchOptions bench;
    MediaOptions media;
    InputOptions input;
    DetectOptions detect;
    ClassifyOptions classify;
    MapOptions map;
    UpscaleOptions upscale;
    bool tuneAll = false, checkDevice = false;
};

/// A flag that takes one word each time that it is given.
void addRepeated(CLI::App& command, const std::string& flag, std::vector<std::string>& words, const std::string& type,
                 const std::string& help)
{
    command.add_option(flag, words, help)->allow_extra_args(false)->type_name(type)->default_str("");
}

CLI::Validator positive()
{
    return CLI::Range(1, std::numeric_limits<int>::max()).description("");
}

/// NAME=V[,V...]
std::pair<std::string, std::vector<double>> parseValue(const std::string& word)
{
    const size_t equals = word.rfind('=');
    std::istringstream stream(word.substr(equals + 1) + ",");
    stream.imbue(std::locale::classic());
    std::vector<double> numbers;
    char comma = ',';
    while (comma == ',' && stream.peek() != EOF && stream >> numbers.emplace_back() >> comma)
        continue;
    if (equals == std::string::npos || equals == 0 || stream.fail() || comma != ',')
        throw CLI::ValidationError("--set", "expected an input's name and numbers, such as ratio=0.25, not " + word);
    return {word.substr(0, equals), numbers};
}

/// OUTPUT=INPUT
std::pair<std::string, std::string> parseState(const std::string& word)
{
    const size_t equals = word.find('=');
    if (equals == std::string::npos || equals + 1 == word.size())
        throw CLI::ValidationError("--state", "expected an output and an input, such as h_next=h, not " + word);
    return {word.substr(0, equals), word.substr(equals + 1)};
}

template <class Pair>
void addPairs(CLI::App& command, const std::string& flag, std::vector<Pair>& pairs, Pair (*parse)(const std::string&),
              const std::string& form, const std::string& help)
{
    const auto parseAll = [&pairs, parse](const std::vector<std::string>& words) {
        std::transform(words.begin(), words.end(), std::back_inserter(pairs), parse);
    };
    command.add_option_function<std::vector<std::string>>(flag, parseAll, help)
        ->allow_extra_args(false)
        ->type_name(form);
}

void addModel(CLI::App& command, const std::string& flag, ModelOptions& model)
{
    command.add_option(flag, model.path, "ONNX, Darknet, Caffe, waifu2x, DeepSense or a saved net")
        ->required()
        ->type_name("PATH");
    command.add_option("--weights", model.weights, "Default: beside the model, with the same stem")->type_name("FILE");
    command.add_option("--device", model.device, "OpenCL device: auto, gpu, cpu, an index or part of a name");
    command.add_option("--backend", model.backend, "cpu is the path without OpenCL")
        ->check(CLI::IsMember({"auto", "opencl", "cpu"}));
    command.add_option("--precision", model.precision, "Default: that of a saved net, or fp32")
        ->check(CLI::IsMember(precisionNames));
    addRepeated(command, "--keep-fp32", model.singleLayers, "LAYER", "Under fp16, a layer that stays in fp32");
    addPairs(command, "--set", model.values, parseValue, "NAME=V[,V...]",
             "The value of one of the model's other inputs");
    addPairs(command, "--state", model.states, parseState, "OUTPUT=INPUT",
             "An input that gets an output of the frame before");
}

void addSize(CLI::App& command, SizeOptions& size, const std::string& flag = "--size",
             const std::string& help = "Of the net's input; default: the model's own")
{
    const auto parse = [&size, flag](const std::string& word) {
        std::istringstream stream(word);
        char times = 0;
        if (!(stream >> size.width >> times >> size.height) || !stream.eof() || times != 'x' || size.width <= 0 ||
            size.height <= 0)
            throw CLI::ValidationError(flag, "expected a width and a height such as 640x480, not " + word);
    };
    command.add_option_function<std::string>(flag, parse, help)->type_name("WxH");
}

/// A subcommand that makes up the model's input.
CLI::App& addSized(CLI::App& app, const std::string& name, const std::string& help, Options& options)
{
    CLI::App& command = *app.add_subcommand(name, help);
    addModel(command, "model", options.model);
    addSize(command, options.size);
    command.add_option("--batch", options.size.batch, "Default: the model's own, or 1")
        ->check(positive())
        ->default_str("");
    return command;
}

void addDevices(CLI::App& app, Options& options)
{
    CLI::App& command = *app.add_subcommand("devices", "List the OpenCL devices");
    CLI::Option* check =
        command.add_flag("--check", options.checkDevice, "Verify and time built-in nets, and print a report");
    command.add_option("--device", options.model.device, "The one to check")->needs(check);
    command.callback([&] { options.checkDevice ? checkDevice(options.model.device, OCLNET_VERSION) : devices(); });
}

void addInspect(CLI::App& app, Options& options)
{
    addSized(app, "inspect", "Show a model's inputs, outputs and steps", options).callback([&] {
        inspect(options.model, options.size);
    });
}

void addRun(CLI::App& app, Options& options)
{
    CLI::App& command = *app.add_subcommand("run", "Run a model on .npy files");
    addModel(command, "model", options.model);
    addRepeated(command, "--input", options.run.inputs, "X.npy", "One for each input; default: random values");
    addRepeated(command, "--output", options.run.outputs, "NAME", "A tensor to write; default: the model's outputs");
    command.add_option("--output-dir", options.run.outputDirectory, "Gets output_0.npy, output_1.npy, ...")
        ->required()
        ->type_name("DIR");
    command.callback([&] { run(options.model, options.run); });
}

void addBench(CLI::App& app, Options& options)
{
    CLI::App& command = addSized(app, "bench", "Time a model on random input", options);
    command.add_option("--runs", options.bench.runs, "Timed passes; default: a second's worth")
        ->check(positive())
        ->default_str("");
    command.add_flag("--profile", options.bench.profile, "Also time each launch");
    command.add_flag("--json", options.bench.json, "Print one JSON object");
    command.callback([&] { bench(options.model, options.size, options.bench); });
}

void addVerify(CLI::App& app, Options& options)
{
    CLI::App& command = addSized(app, "verify", "Hold OpenCL against the CPU path, layer by layer", options);
    addRepeated(command, "--input", options.run.inputs, "X.npy", "One for each input; default: random values");
    command.get_option("--input")->excludes("--size", "--batch");
    command.callback([&] { verify(options.model, options.size, options.run.inputs); });
}

void addTune(CLI::App& app, Options& options)
{
    CLI::App& command = addSized(app, "tune", "Find and store the fastest kernels for a model", options);
    command.add_flag("--all", options.tuneAll, "Try every candidate, and print every trial");
    command.callback([&] { tune(options.model, options.size, options.tuneAll); });
}

/// A flag that takes one of some words, and stores what that stands for.
template <class Value, class Field>
void addChoice(CLI::App& command, const std::string& flag, Field& target,
               const std::vector<std::pair<std::string, Value>>& choices, const std::string& help)
{
    std::vector<std::string> words;
    words.reserve(choices.size());
    for (const auto& choice : choices)
        words.push_back(choice.first);
    const auto store = [&target, choices](const std::string& word) {
        for (const auto& choice : choices)
            if (choice.first == word)
                target = choice.second;
    };
    command.add_option_function<std::string>(flag, store, help)->check(CLI::IsMember(words));
}

/// A flag that takes one number, or one for each channel with commas between them.
void addPerChannel(CLI::App& command, const std::string& flag, std::vector<double>& values, const std::string& help)
{
    const auto parse = [&values, flag](const std::string& word) {
        std::istringstream stream(word + ",");
        char comma = ',';
        for (double value = 0; comma == ',' && stream >> value >> comma;)
            values.push_back(value);
        if (comma != ',' || !stream.eof() || values.empty() || values.size() == 2 || values.size() > 4)
            throw CLI::ValidationError(flag,
                                       "expected one number, or one for each channel such as 104,117,123, not " + word);
        if (flag == "--std" && std::count(values.begin(), values.end(), 0) > 0)
            throw CLI::ValidationError(flag, "cannot be 0, since pixels are divided by it");
    };
    command.add_option_function<std::string>(flag, parse, help)->type_name("V[,V,V]");
}

void addMedia(CLI::App& command, MediaOptions& media)
{
    command.add_option("input", media.input, "A picture, a folder, a video, a camera's number, a stream's URL, or -")
        ->required()
        ->type_name("INPUT");
    CLI::Option* output =
        command.add_option("-o,--output", media.output, "A picture, a folder or a video for the result, or -");
    output->type_name("PATH");
    command.add_option("--frames", media.frames, "Stop after this many")->check(positive())->default_str("");
    command.add_flag("--show", media.show, "Show the result in a window");
    command.add_flag("--json", media.json, "Print a line of JSON for each frame");

    command.add_option("--codec", media.codec, "Of the video that is written, as FFmpeg names it")
        ->type_name("NAME")
        ->needs(output);
    command.add_option("--quality", media.quality, "From 1 to 100, the best; default for video: 65")
        ->check(CLI::Range(1, 100).description(""))
        ->type_name("Q")
        ->default_str("")
        ->needs(output);
    command.add_flag("--no-audio", media.noAudio, "Leave the input's sound behind");
    command.add_flag("--skip-existing", media.skipExisting, "Leave out the frames whose pictures are there already")
        ->needs(output);
    command
        .add_option_function<int64_t>(
            "--max-pixels", [&media](int64_t count) { media.maxPixels = count; },
            "Refuse a picture or frame that claims more; default: 16384 x 16384")
        ->check(CLI::Range(int64_t{1}, int64_t{INT32_MAX}).description(""))
        ->type_name("N");
    command.add_option("--reconnect", media.reconnectSeconds, "For how long to try a stream again that has broken off")
        ->check(CLI::Range(0., 1e9).description(""))
        ->type_name("SECONDS");
    addSize(command, media.cameraSize, "--camera-size", "To ask a camera for");
    command.add_option("--camera-rate", media.cameraRate, "The frames a second to ask a camera for")
        ->check(CLI::Range(0.01, 1000.).description(""))
        ->type_name("FPS")
        ->default_str("");
    command.parse_complete_callback([&media] {
        if (media.json && media.output == "-")
            throw CLI::ValidationError("--json", "cannot share standard output with -o -");
    });
}

void addPixelFlags(CLI::App& command, InputOptions& input)
{
    addPerChannel(command, "--mean", input.mean, "The net gets (pixel - mean) / std, for pixels of 0 to 255");
    addPerChannel(command, "--std", input.deviation, "255 gives the net 0 to 1");
    addChoice<bool>(command, "--order", input.rgb, {{"bgr", false}, {"rgb", true}},
                    "Of the net's channels, and of the flags' values");
}

void addInputFlags(CLI::App& command, InputOptions& input)
{
    using namespace cv;
    using namespace cv::oclnet;
    addSize(command, input.size);
    addPixelFlags(command, input);
    addChoice<int>(command, "--fit", input.fit,
                   {{"stretch", FIT_STRETCH}, {"crop", FIT_CROP}, {"letterbox", FIT_LETTERBOX}},
                   "How a frame is brought to the net's size");
    addPerChannel(command, "--pad", input.pad, "The pixel around a letterbox");
    addChoice<int>(command, "--interpolation", input.interpolation,
                   {{"nearest", INTER_NEAREST},
                    {"linear", INTER_LINEAR},
                    {"cubic", INTER_CUBIC},
                    {"area", INTER_AREA},
                    {"pillow-linear", INTER_PILLOW_LINEAR},
                    {"pillow-cubic", INTER_PILLOW_CUBIC}},
                   "Default: the model's, or linear");
    command.add_flag_function(
        "--transpose,!--no-transpose", [&input](int64_t count) { input.transpose = count > 0; },
        "The net takes rows and columns exchanged");
}

/// A subcommand that names what it finds in frames.
CLI::App& addLabelling(CLI::App& app, const std::string& name, const std::string& help, Options& options,
                       std::string& labels)
{
    CLI::App& command = *app.add_subcommand(name, help);
    addMedia(command, options.media);
    addModel(command, "--model", options.model);
    addInputFlags(command, options.input);
    command.add_option("--labels", labels, "The names of the classes")->type_name("FILE");
    return command;
}

void addDetect(CLI::App& app, Options& options)
{
    using namespace cv::oclnet;
    DetectOptions& own = options.detect;
    CLI::App& command = addLabelling(app, "detect", "Find objects in pictures or video", options, own.labels);
    addChoice<int>(command, "--layout", own.layout,
                   {{"auto", LAYOUT_AUTO},
                    {"darknet", LAYOUT_DARKNET},
                    {"yolov1", LAYOUT_YOLO_V1},
                    {"yolov5", LAYOUT_YOLO_V5},
                    {"yolov8", LAYOUT_YOLO_V8},
                    {"yolox", LAYOUT_YOLOX},
                    {"ssd", LAYOUT_SSD},
                    {"detection-output", LAYOUT_DETECTION_OUTPUT},
                    {"end-to-end", LAYOUT_END_TO_END},
                    {"rt-detr", LAYOUT_RT_DETR},
                    {"detr", LAYOUT_DETR},
                    {"yolo-nas", LAYOUT_YOLO_NAS},
                    {"yunet", LAYOUT_YUNET},
                    {"scrfd", LAYOUT_SCRFD}},
                   "Of the model's outputs");
    const auto addThreshold = [&](const std::string& flag, std::optional<float>& threshold, const std::string& help) {
        command
            .add_option_function<float>(
                flag, [&threshold](float value) { threshold = value; }, help)
            ->check(CLI::Range(0.f, 1.f));
    };
    addThreshold("--threshold", own.threshold, "Report scores above this; default: the model's, or 0.25");
    addThreshold("--nms", own.nms, "The most that two boxes of a class may overlap; default: the model's, or 0.45");
    addRepeated(command, "--classes", own.classes, "NAME,...", "Report only these, by label or number");
    command.get_option("--classes")->delimiter(',');
    command.add_flag("--track", own.track, "Give each object an id that lasts from frame to frame");
    command.callback([&] { detect(options.model, options.input, options.media, options.detect); });
}

void addClassify(CLI::App& app, Options& options)
{
    ClassifyOptions& own = options.classify;
    CLI::App& command = addLabelling(app, "classify", "Say what pictures or video show", options, own.labels);
    command.add_option("--top", own.top, "How many classes to report")->check(positive());
    command.add_option("--tensor", own.tensor, "The one with the scores, if the model has several outputs")
        ->type_name("NAME");
    command.callback([&] { classify(options.model, options.input, options.media, options.classify); });
}

/// A subcommand that gives a value for each pixel.
CLI::App& addMapping(CLI::App& app, const std::string& name, const std::string& help, Options& options)
{
    CLI::App& command = *app.add_subcommand(name, help);
    addMedia(command, options.media);
    addModel(command, "--model", options.model);
    addInputFlags(command, options.input);
    command.add_flag("--map", options.map.map, "Write the map itself, as one grey channel");
    command.add_option("--tensor", options.map.tensor, "The one with the map; default: the first that is one")
        ->type_name("NAME");
    return command;
}

void addSegment(CLI::App& app, Options& options)
{
    MapOptions& own = options.map;
    CLI::App& command =
        addMapping(app, "segment", "Tell the subject from its background, or each pixel's class", options);
    command.add_option("--background", own.background, "What to put behind the subject; none makes it transparent")
        ->type_name("blur|none|B,G,R|PICTURE")
        ->excludes("--map");
    command.add_option("--blur", own.blur, "The blur's standard deviation; default: an 80th of the longer side")
        ->check(CLI::Range(0.1, 4096.).description(""))
        ->type_name("PIXELS")
        ->default_str("");
    command.callback([&] {
        if (own.blur > 0 && own.background != "blur")
            throw CLI::ValidationError("--blur", "needs --background blur");
        segment(options.model, options.input, options.media, own);
    });
}

void addDepth(CLI::App& app, Options& options)
{
    addMapping(app, "depth", "Estimate how far each pixel is", options).callback([&] {
        depth(options.model, options.input, options.media, options.map);
    });
}

void addUpscale(CLI::App& app, Options& options)
{
    UpscaleOptions& own = options.upscale;
    CLI::App& command = *app.add_subcommand("upscale", "Enlarge pictures or video");
    addMedia(command, options.media);
    addModel(command, "--model", options.model);
    CLI::Option* model = command.get_option("--model");
    model->required(false)->description("An image-to-image net; default: the built-in one, which doubles");
    command.get_option("--weights")->needs(model);
    addPixelFlags(command, options.input);
    command.add_option("--scale", own.scale, "How many times larger; default: the model's own")
        ->check(CLI::Range(0.01, 1000.).description(""))
        ->default_str("");
    CLI::Option* enlarge = command.add_option("--pre-enlarge", own.preEnlargement,
                                              "Enlarge so many times with bicubic first, for a net that expects it");
    enlarge->check(CLI::Range(1, 16))->default_str("");
    command.add_flag("--nearest", own.nearest, "Pre-enlarge by nearest neighbour")->needs(enlarge);
    command.add_option("--memory", own.mebibytes, "The memory budget")->check(positive())->type_name("MIB");
    command.add_option("--tile", own.tile, "The longest side of a tile")->check(positive())->default_str("");
    command.add_flag("--skip-unchanged", own.skipUnchanged, "Compute only the tiles that differ from the frame before");
    command.add_flag("--blend-tiles", own.blendTiles,
                     "Tile a net that sees the whole picture, if that exceeds the budget");
    command
        .add_option_function<std::vector<double>>(
            "--output-range",
            [&own](const std::vector<double>& ends) {
                own.outputRange = {ends.at(0), ends.at(1)};
            },
            "What the net gives for black and white; default: found by trying it")
        ->delimiter(',')
        ->expected(2)
        ->allow_extra_args(false)
        ->type_name("LOW,HIGH");
    command.add_flag("--compare", own.compare, "Put bicubic to the left of the result");
    command.callback([&] {
        if (options.media.output.empty() && !options.media.show)
            throw CLI::RequiredError("-o or --show");
        upscale(options.model, options.input, options.media, options.upscale);
    });
}

/// A URL in the wrong place is quoted by whoever refuses it, as a file's name would be.
std::string withoutSecrets(std::string message, int argc, char** argv)
{
    using namespace cv::oclnet;
    for (const std::string_view argument : std::vector<std::string_view>(argv + 1, argv + argc))
    {
        const size_t mark = argument.find("://");
        if (mark == std::string_view::npos)
            continue;
        const std::string whole(argument.substr(mark)), shown = media::withoutSecrets(whole);
        for (const std::string& quoted : {whole, printable(whole)})
            for (size_t at = 0; (at = message.find(quoted, at)) != std::string::npos; at += shown.size())
                message.replace(at, quoted.size(), shown);
    }
    return message;
}

int parseAndRun(int argc, char** argv)
{
    CLI::App app("Runs convolutional networks on any OpenCL device.", "oclnet");
    app.set_version_flag("--version", "oclnet " OCLNET_VERSION);
    app.option_defaults()->always_capture_default();
    app.require_subcommand(0, 1);

    Options options;
    for (const auto add : {addDevices, addInspect, addRun, addBench, addVerify, addTune, addDetect, addClassify,
                           addSegment, addDepth, addUpscale})
        add(app, options);
    try
    {
        app.parse(argc, argv);
    }
    catch (const CLI::ParseError& error)
    {
        std::ostringstream complaint;
        const int status = app.exit(error, std::cout, complaint);
        std::cerr << withoutSecrets(complaint.str(), argc, argv);
        return status == 0 ? 0 : exitWrongCall;
    }
    if (app.get_subcommands().empty())
    {
        std::cerr << app.help();
        return exitWrongCall;
    }
    if (!std::cout.flush())
        throw std::runtime_error("cannot write to standard output");
    return 0;
}

} // namespace

int main(int argc, char** argv)
{
    const PrintableStream errors(std::cerr);
    failWritesPastTheSizeLimit();
    try
    {
        return parseAndRun(argc, argv);
    }
    catch (const cv::Exception& error)
    {
        sayLines(withoutSecrets(error.err, argc, argv));
    }
    catch (const std::bad_alloc&)
    {
        say("out of memory");
    }
    catch (const std::exception& error)
    {
        say(withoutSecrets(error.what(), argc, argv));
    }
    return exitFailure;
}

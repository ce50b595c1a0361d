// The command line. This is the only file that sees CLI11, which is slow to compile.
#include "commands.hpp"
#include "printing.hpp"

#include <CLI/CLI.hpp>
#include <iostream>
#include <opencv2/core.hpp>

namespace {

using namespace cv::oclnet::app;

constexpr int exitFailure = 1, exitWrongCall = 2;

struct Options
{
    ModelOptions model;
    SizeOptions size;
    RunOptions run;
    BenchOptions bench;
    DetectOptions detect;
    bool tuneAll = false;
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

void addModel(CLI::App& command, const std::string& flag, ModelOptions& model)
{
    command.add_option(flag, model.path, "ONNX, Darknet, Caffe, waifu2x, DeepSense or a saved net")
        ->required()
        ->type_name("PATH");
    command.add_option("--weights", model.weights, "Default: beside the model, with the same stem")->type_name("FILE");
    command.add_option("--device", model.device, "OpenCL device: auto, gpu, cpu, an index or part of a name");
    command.add_option("--backend", model.backend, "cpu is the path without OpenCL")
        ->check(CLI::IsMember({"auto", "opencl", "cpu"}));
    command.add_option("--precision", model.precision)->check(CLI::IsMember({"fp32", "fp16"}));
    addRepeated(command, "--keep-fp32", model.singleLayers, "LAYER", "Under fp16, a layer that stays in fp32");
}

void addSize(CLI::App& command, SizeOptions& size)
{
    const auto parse = [&size](const std::string& word) {
        std::istringstream stream(word);
        char times = 0;
        if (!(stream >> size.width >> times >> size.height) || !stream.eof() || times != 'x' || size.width <= 0 ||
            size.height <= 0)
            throw CLI::ValidationError("--size", "expected a width and a height such as 640x480, not " + word);
    };
    command.add_option_function<std::string>("--size", parse, "Of the net's input; default: the model's own")
        ->type_name("WxH");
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

void addDetect(CLI::App& app, Options& options)
{
    CLI::App& command = *app.add_subcommand("detect", "Find objects with a Darknet YOLO model");
    DetectOptions& own = options.detect;
    command.add_option("input", own.input, "A picture or a video")->required()->type_name("FILE");
    addModel(command, "--model", options.model);
    addSize(command, options.size);
    command.add_option("--labels", own.labels, "The names of the classes, one a line")->type_name("FILE");
    command.add_option("-o,--output", own.output, "Gets the input with the boxes drawn in")->type_name("FILE");
    command.add_option("--threshold", own.threshold, "Report scores above this")->check(CLI::Range(0.f, 1.f));
    command.add_option("--nms", own.nms, "The most that two boxes of a class may overlap")->check(CLI::Range(0.f, 1.f));
    command.add_flag("--json", own.json, "Print a line of JSON for each frame");
    command.callback([&] { detect(options.model, options.size, options.detect); });
}

int parseAndRun(int argc, char** argv)
{
    CLI::App app("Runs convolutional networks on any OpenCL device.", "oclnet");
    app.set_version_flag("--version", "oclnet " OCLNET_VERSION);
    app.option_defaults()->always_capture_default();
    app.require_subcommand(0, 1);

    Options options;
    app.add_subcommand("devices", "List the OpenCL devices")->callback(devices);
    for (const auto add : {addInspect, addRun, addBench, addVerify, addTune, addDetect})
        add(app, options);
    try
    {
        app.parse(argc, argv);
    }
    catch (const CLI::ParseError& error)
    {
        return app.exit(error) == 0 ? 0 : exitWrongCall;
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
    try
    {
        return parseAndRun(argc, argv);
    }
    catch (const cv::Exception& error)
    {
        say(error.err);
    }
    catch (const std::bad_alloc&)
    {
        say("out of memory");
    }
    catch (const std::exception& error)
    {
        say(error.what());
    }
    return exitFailure;
}

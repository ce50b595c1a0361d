// Runs the oclnet command and the samples as a user runs them.
#pragma once

#include "base/error.hpp"
#include "base/files.hpp"
#include "npy.hpp"
#include "support/environment.hpp"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/oclnet.hpp>
#include <opencv2/videoio.hpp>
#include <sys/wait.h>

namespace cv::oclnet::test {

inline const std::string streetVideo = "/usr/share/doc/opencv-doc/examples/data/vtest.avi";
inline const std::string yolo = dataPath("models/yolo-fastest-1.1/yolo-fastest-1.1.cfg");
inline const std::string cocoNames = dataPath("models/yolo-fastest-1.1/coco.names");

struct Outcome
{
    int status = -1;
    std::string out, err;

    /// Whether it ended with this status, and with the words on standard output for 0 or else on standard error.
    testing::AssertionResult ended(int expected, const std::vector<std::string>& words = {}) const
    {
        const std::string& said = expected == 0 ? out : err;
        const auto isSaid = [&](const std::string& word) { return said.find(word) != std::string::npos; };
        if (status == expected && std::all_of(words.begin(), words.end(), isSaid))
            return testing::AssertionSuccess();
        return testing::AssertionFailure() << "exit status " << status << "\n" << out << err;
    }

    /// Each line of standard output, parsed.
    std::vector<FileStorage> jsonLines() const
    {
        std::vector<FileStorage> objects;
        std::istringstream lines(out);
        for (std::string line; std::getline(lines, line);)
            objects.emplace_back(line, FileStorage::READ | FileStorage::MEMORY | FileStorage::FORMAT_JSON);
        return objects;
    }
};

inline Rect2f boxOf(const FileNode& detection)
{
    const FileNode box = detection["box"];
    return {box[0], box[1], box[2], box[3]};
}

class Command : public testing::Test
{
protected:
    std::string path(const std::string& name) const { return (folder.path() / name).string(); }

    /// Runs a program of the build in the scratch folder. `environment` holds assignments for the shell.
    Outcome call(const std::string& line, const std::string& environment = "") const
    {
        const std::string script = text("cd '", folder.path().string(), "' && OCLNET_CACHE_DIR=off ", environment, " '",
                                        OCLNET_PROGRAMS, "'/", line, " >out.txt 2>err.txt");
        const int status = std::system(script.c_str());
        return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, tryReadFile(path("out.txt")).value_or(""),
                tryReadFile(path("err.txt")).value_or("")};
    }

    /// A subcommand that takes a model, on the tests' device.
    Outcome oclnet(const std::string& arguments) const
    {
        const char* device = std::getenv("OCLNET_TEST_DEVICE");
        return call(text("oclnet ", arguments, " --device '", device ? device : "auto", "'"));
    }

    /// net.yml: two layers that average 2x2 cells. The first multiplies by `gain`, and "down" divides again.
    void saveNet(float gain) const
    {
        const Ptr<Net> net = Net::create();
        net->addInput("x", {-1, 1, -1, -1});
        net->addLayer("up", Layer::conv2d(Mat({1, 1, 2, 2}, CV_32F, Scalar(gain / 4))));
        net->addLayer("down", Layer::conv2d(Mat({1, 1, 2, 2}, CV_32F, Scalar(1 / gain / 4))));
        net->save(path("net.yml"));
    }

    void saveInput(float value) const
    {
        app::writeNpy(path("x.npy"), {{1, 1, 4, 5}, Mat({1, 1, 4, 5}, CV_32F, Scalar(value))});
    }

    /// red.cfg: a detector of one cell and one class, which sees a box of half the picture if that is red.
    void saveRedDetector() const
    {
        folder.write("red.cfg", "[net]\nwidth=8\nheight=8\nchannels=3\n[maxpool]\nsize=8\nstride=8\npadding=0\n"
                                "[convolutional]\nfilters=6\nsize=1\nactivation=linear\n"
                                "[yolo]\nmask=0\nanchors=4,4\nclasses=1\nnum=1\n");
        std::vector<float> values = {0, 0, 0, 0, -10, 10}; // the biases
        values.resize(6 + 6 * 3);
        values[6 + 4 * 3] = 20; // from red to the objectness
        const std::string version("\0\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0", 16);
        folder.write("red.weights", version + std::string(reinterpret_cast<char*>(values.data()), 4 * values.size()));
    }

    /// in.avi, at 10 frames a second.
    void saveVideo(const std::vector<Mat>& frames) const
    {
        VideoWriter video(path("in.avi"), VideoWriter::fourcc('M', 'J', 'P', 'G'), 10, frames[0].size());
        for (const Mat& frame : frames)
            video.write(frame);
    }

    std::vector<Mat> readVideo(const std::string& file, size_t most = SIZE_MAX) const
    {
        VideoCapture video(path(file));
        std::vector<Mat> frames;
        for (Mat frame; frames.size() < most && video.read(frame);)
            frames.push_back(frame.clone());
        return frames;
    }

    const ScratchFolder folder;
    const Mat red{96, 128, CV_8UC3, Scalar(0, 0, 255)}, blue{96, 128, CV_8UC3, Scalar(255, 0, 0)};
};

} // namespace cv::oclnet::test

// Counts the people who cross a line down the middle of a video, each way, and writes the video with their tracks.
//
//     sample_count_crossings MODEL VIDEO|CAMERA_NUMBER|URL OUTPUT.mp4 [LABELS]
#include <csignal>
#include <iostream>
#include <map>
#include <opencv2/oclnet.hpp>
#include <opencv2/oclnet/media.hpp>

using namespace cv;
using namespace cv::oclnet;

static volatile std::sig_atomic_t interrupted = 0;

class Gate
{
public:
    /// A person has crossed when they are clear of the line on its other side, so one who stands on it counts once.
    void watch(const Detection& person, float line)
    {
        const float past = person.box.x + person.box.width / 2 - line;
        if (std::abs(past) < person.box.width / 4)
            return;
        const bool isRight = past > 0;
        bool& wasRight = sides_.emplace(person.trackId, isRight).first->second;
        if (wasRight != isRight)
            ++(isRight ? rightwards_ : leftwards_);
        wasRight = isRight;
    }

    String tally() const { return format("%d to the right, %d to the left", rightwards_, leftwards_); }

private:
    std::map<int, bool> sides_; ///< by track
    int rightwards_ = 0, leftwards_ = 0;
};

int main(int argc, char** argv)
try
{
    if (argc != 4 && argc != 5)
    {
        std::cerr << "usage: " << argv[0] << " MODEL VIDEO|CAMERA_NUMBER|URL OUTPUT.mp4 [LABELS]\n";
        return 2;
    }
    selectDevice();
    const Ptr<oclnet::Tracker> tracker = oclnet::Tracker::create(); // OpenCV has a Tracker too
    const Ptr<Detector> detector = Detector::create(readNet(argv[1]));
    if (argc == 5)
        detector->setLabels(readLabels(argv[4]));
    detector->setClasses({"person"});
    detector->setScoreThreshold(tracker->getParams().lowScore); // the tracker has a use for doubtful boxes

    MediaReaderParams reading;
    reading.interrupted = [] { return interrupted != 0; };
    const Ptr<MediaReader> input = MediaReader::open(argv[2], reading);
    const Ptr<MediaWriter> output = MediaWriter::create(argv[3], input);
    std::signal(SIGINT, [](int) { interrupted = 1; });

    Gate gate;
    int64 lastIndex = -1;
    const auto count = [&](int64 index, Mat& frame, const std::vector<Detection>& detections) {
        const std::vector<Detection> people = tracker->update(detections, static_cast<int>(index - lastIndex));
        lastIndex = index;
        const int middle = frame.cols / 2;
        for (const Detection& person : people)
            gate.watch(person, static_cast<float>(middle));

        line(frame, {middle, 0}, {middle, frame.rows}, Scalar::all(255), 2);
        drawDetections(frame, people);
        putText(frame, gate.tally(), {10, 30}, FONT_HERSHEY_SIMPLEX, 0.8, Scalar::all(255), 2, LINE_AA);
        output->write(frame, input->takeInfo(index));
        return true;
    };
    detector->run(input->source(), count, input->pipelineParams());
    output->close();
    std::cout << gate.tally() << "\n";
    return input->getLostCount() > 0 ? 1 : 0;
}
catch (const std::exception& error)
{
    std::cerr << error.what() << "\n";
    return 1;
}

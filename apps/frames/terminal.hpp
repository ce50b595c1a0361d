// The user's side of a long run: a progress bar, and Ctrl-C.
#pragma once

#include "stopwatch.hpp"

#include <cstdint>
#include <string>

namespace cv::oclnet::app {

/// "[#####---------------] 200/795 frames, 41.3 a second, 0:14 left". A `total` of 0 is not known.
std::string progressLine(int64_t done, int64_t total, double seconds);

/// Shows only if standard error is a terminal.
class ProgressBar
{
public:
    explicit ProgressBar(int64_t total);
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar() { clear(); }

    void advance();
    /// Makes room for other text, until the next advance().
    void clear();

private:
    int64_t total_, done_ = 0;
    bool enabled_;
    size_t width_ = 0; ///< of what is on the screen
    Stopwatch sinceStart_, sinceDrawn_;
};

/// From here on, Ctrl-C, SIGTERM and SIGHUP only set wasInterrupted(), unless they come again after a second or two.
void catchInterrupts();
bool wasInterrupted();

/// From here on, a write past `ulimit -f` fails as one to a full disk does, and does not end the process.
void failWritesPastTheSizeLimit();

} // namespace cv::oclnet::app

#include "frames/terminal.hpp"

#include "base/error.hpp"
#include "reports/printing.hpp"

#include <atomic>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <iomanip>
#include <unistd.h>

namespace cv::oclnet::app {
namespace {

std::atomic<std::time_t> interruptedAt = 0;

void onInterrupt(int signal)
{
    // One key press may arrive twice: from the terminal, and from a parent that passes it on.
    const std::time_t now = std::time(nullptr);
    std::time_t first = 0;
    if (!interruptedAt.compare_exchange_strong(first, now) && now - first > 1)
    {
        std::signal(signal, SIG_DFL);
        std::raise(signal);
    }
}

std::string clockTime(int64_t seconds)
{
    const auto twoDigits = [](int64_t value) { return text(std::setfill('0'), std::setw(2), value % 60); };
    const std::string minutes =
        seconds < 3600 ? text(seconds / 60) : text(seconds / 3600, ":", twoDigits(seconds / 60));
    return minutes + ":" + twoDigits(seconds);
}

/// Not through std::cerr, which escapes a carriage return.
void overwriteLine(const std::string& line)
{
    std::fputs(("\r" + line).c_str(), stderr);
}

} // namespace

std::string progressLine(int64_t done, int64_t total, double seconds)
{
    constexpr int64_t barWidth = 20;
    const double rate = static_cast<double>(done) / seconds;
    const std::string speed = text(" frames, ", fixed(rate, 1), " a second");
    if (done > total)
        return text(done, speed);
    const int64_t filled = barWidth * done / total;
    return text("[", std::string(filled, '#'), std::string(barWidth - filled, '-'), "] ", done, "/", total, speed, ", ",
                clockTime(static_cast<int64_t>(static_cast<double>(total - done) / rate)), " left");
}

ProgressBar::ProgressBar(int64_t total) : total_(total), enabled_(total != 1 && isatty(2) != 0) {}

void ProgressBar::advance()
{
    constexpr double redrawMilliseconds = 100;
    ++done_;
    if (!enabled_ || (width_ > 0 && sinceDrawn_.milliseconds() < redrawMilliseconds))
        return;
    std::string line = progressLine(done_, total_, sinceStart_.milliseconds() / 1000);
    line.resize(width_ = std::max(width_, line.size()), ' ');
    overwriteLine(line);
    sinceDrawn_ = {};
}

void ProgressBar::clear()
{
    if (width_ > 0)
        overwriteLine(std::string(width_, ' ') + "\r");
    width_ = 0;
}

void catchInterrupts()
{
    std::signal(SIGINT, onInterrupt);
    std::signal(SIGTERM, onInterrupt);
    if (std::signal(SIGHUP, onInterrupt) == SIG_IGN) // as under nohup
        std::signal(SIGHUP, SIG_IGN);
    // A reader of standard output that leaves early must not cost the video its index.
    std::signal(SIGPIPE, SIG_IGN);
    failWritesPastTheSizeLimit();
}

void failWritesPastTheSizeLimit()
{
    std::signal(SIGXFSZ, SIG_IGN);
}

bool wasInterrupted()
{
    return interruptedAt != 0;
}

} // namespace cv::oclnet::app

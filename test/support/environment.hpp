#pragma once

#include <filesystem>
#include <functional>
#include <gtest/gtest.h>
#include <string>

namespace cv::oclnet::test {

/// Whether the device is Oclgrind, which is some thousand times slower than a real one: keep cases small and few.
bool onSimulator();

/// A path under OCLNET_TEST_DATA, the folder of outside models and pictures.
std::string dataPath(const std::string& relative);

/// Skips the test, saying why, if a file from outside the project is not there.
#define SKIP_WITHOUT(path)                                                                                             \
    if (!std::filesystem::exists(path))                                                                                \
    GTEST_SKIP() << (path) << " is missing; see OCLNET_TEST_DATA in the README"

/// Whether `body` throws a cv::Exception whose message has all of `words`.
testing::AssertionResult refusedWith(const std::function<void()>& body, const std::vector<std::string>& words);

/// An empty folder that is removed with this object.
class ScratchFolder
{
public:
    ScratchFolder();
    ~ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    const std::filesystem::path& path() const { return path_; }
    /// Writes a file into the folder, and returns its path.
    std::string write(const std::string& name, std::string_view content) const;

private:
    std::filesystem::path path_;
};

} // namespace cv::oclnet::test

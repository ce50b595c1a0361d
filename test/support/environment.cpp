#include "support/environment.hpp"

#include "base/files.hpp"

#include <opencv2/oclnet/device.hpp>

namespace cv::oclnet::test {

bool onSimulator()
{
    return getDeviceName().find("Oclgrind") != std::string::npos;
}

testing::AssertionResult refusedWith(const std::function<void()>& body, const std::vector<std::string>& words)
{
    try
    {
        body();
    }
    catch (const Exception& error)
    {
        for (const std::string& word : words)
            if (error.err.find(word) == std::string::npos)
                return testing::AssertionFailure() << "\"" << word << "\" is not in: " << error.err;
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "nothing was refused";
}

ScratchFolder::ScratchFolder() : path_(tempfile())
{
    std::filesystem::create_directories(path_);
}

ScratchFolder::~ScratchFolder()
{
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::string ScratchFolder::write(const std::string& name, std::string_view content) const
{
    const std::filesystem::path file = path_ / std::filesystem::u8path(name);
    EXPECT_TRUE(replaceFile(file, content)) << file;
    return file.u8string();
}

} // namespace cv::oclnet::test

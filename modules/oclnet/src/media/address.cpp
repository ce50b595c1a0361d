#include "media/address.hpp"

#include "base/error.hpp"

#include <filesystem>
#include <unistd.h>

namespace cv::oclnet::media {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view schemeMark = "://";
constexpr size_t none = std::string_view::npos;

} // namespace

Address::Address(const std::string& input)
{
    constexpr std::string_view fileScheme = "file://";
    location = input == "-" ? "/dev/stdin" : input.substr(input.rfind(fileScheme, 0) == 0 ? fileScheme.size() : 0);
    name = input == "-" ? "standard input" : location;

    std::error_code ignored;
    const fs::file_status status = fs::status(location, ignored);
    if (!fs::exists(status) && isUrl(location))
    {
        kind = Kind::Url;
        name = withoutSecrets(location);
    }
    else if (!fs::exists(status) && !input.empty() && input.find_first_not_of("0123456789") == none)
    {
        kind = Kind::Camera;
        location = "/dev/video" + input;
        name = "camera " + input;
    }
    else if (!fs::exists(status))
        fail(name, ": there is no such file");
    else if (input == "-" && isatty(STDIN_FILENO) != 0)
        fail(name, ": is a terminal; pipe a picture or a video into it");
    else if (fs::is_directory(status))
        kind = Kind::Folder;
    else if (!fs::is_regular_file(status))
        kind = fs::is_character_file(status) && input != "-" ? Kind::Camera : Kind::Pipe;
    else if (access(location.c_str(), R_OK) != 0)
        fail(name, ": cannot be read; check its permissions");
}

bool isUrl(std::string_view name)
{
    return name.find(schemeMark) != none;
}

std::string withoutSecrets(std::string_view url)
{
    const size_t start = url.find(schemeMark) + schemeMark.size();
    std::string scheme(url.substr(0, start));
    std::string_view rest = url.substr(start);

    // People type passwords as they are, with any of "@/?#" in them, so only the last @ is sure to be past one.
    // Cameras also take theirs in the path, as in /user=admin&password=1234.
    constexpr std::string_view queryMarks = "?#;&=";
    if (const size_t at = rest.rfind('@'); at != none)
    {
        if (rest.find_first_of(queryMarks) < at && (rest.find('?') < at || rest.find('/') < at))
            return scheme + "...";
        rest.remove_prefix(at + 1);
    }
    return scheme.append(rest.substr(0, rest.find_first_of(queryMarks)));
}

bool givesAway(std::string_view text, std::string_view url)
{
    const auto holds = [&](std::string_view secret) { return !secret.empty() && text.find(secret) != none; };
    const size_t colon = url.find(':', url.find(schemeMark) + 1), at = url.rfind('@');
    if (isUrl(text) || (at != none && colon < at && holds(url.substr(colon + 1, at - colon - 1))))
        return true;
    const size_t query = url.find('?');
    if (query != none && holds(url.substr(query + 1)))
        return true;
    constexpr size_t shortestSecret = 4; // "channel=1" is none
    for (size_t sign = url.find('='); sign != none; sign = url.find('=', sign + 1))
    {
        const std::string_view value = url.substr(sign + 1, url.find_first_of("&;#", sign) - sign - 1);
        if (value.size() >= shortestSecret && holds(value))
            return true;
    }
    return false;
}

} // namespace cv::oclnet::media

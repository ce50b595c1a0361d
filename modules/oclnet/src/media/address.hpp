// What the name of an input stands for.
#pragma once

#include <string>
#include <string_view>

namespace cv::oclnet::media {

struct Address
{
    enum class Kind
    {
        File,
        Folder,
        Pipe,
        Camera,
        Url
    };

    /// Refuses a name that stands for nothing.
    explicit Address(const std::string& input);

    Kind kind = Kind::File;
    std::string location; ///< a path or the whole URL, which must not reach a message
    std::string name;     ///< for messages
};

bool isUrl(std::string_view name);

/// The URL without its user, its password and its query.
std::string withoutSecrets(std::string_view url);

/// Whether `text` holds any URL, or the password or a value of the query of this one.
bool givesAway(std::string_view text, std::string_view url);

} // namespace cv::oclnet::media

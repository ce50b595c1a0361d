#pragma once

#include "media/address.hpp"
#include "media/pictures/picture_file.hpp"

namespace cv::oclnet::media {

/// Its pages are the frames. Refuses it if the first is damaged.
std::unique_ptr<Input> openPicture(const Address& address, std::unique_ptr<PictureFile> file,
                                   const MediaReaderParams& params);

/// The pages of its pictures are the frames, with "9.png" before "10.png". Notes each entry that it leaves out.
std::unique_ptr<Input> openFolder(const Address& address, const MediaReaderParams& params);

} // namespace cv::oclnet::media

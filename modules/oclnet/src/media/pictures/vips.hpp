// libvips's objects with owners, its errors as exceptions, and its pictures as Mats.
#pragma once

#include <memory>
#include <opencv2/core.hpp>
#include <vips/vips.h>

namespace cv::oclnet::media {

/// Call it before anything else of libvips's. Nothing calls it before media are opened.
void startVips();

using Image = std::shared_ptr<VipsImage>;

/// Takes over a reference. Null fails with libvips's error.
Image adopt(VipsImage* image);

/// The first line of libvips's last errors, which are then forgotten.
std::string takeVipsError();

/// Runs an operation that makes one image of another, such as `through(vips_cast, image, VIPS_FORMAT_FLOAT)`.
template <class Operation, class... Arguments>
Image through(Operation operation, const Image& image, Arguments... arguments)
{
    VipsImage* result = nullptr;
    return adopt(operation(image.get(), &result, arguments..., nullptr) == 0 ? result : nullptr);
}

/// Computes an image of 1 to 4 bands, of 8 or 16 bits or floats, as grey, BGR or BGRA.
/// The loader stays open, so rows further down in the same file can be read afterwards.
Mat toMat(const Image& image);

/// A copy as an image. Floats are taken for scRGB, which libvips's writers leave as they are.
Image toImage(const Mat& picture);

/// A PFM's first row is its lowest, which some versions of libvips do not know.
bool turnsPfmOver();

} // namespace cv::oclnet::media

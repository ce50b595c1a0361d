// Compiled as C++11, as the public headers of an OpenCV module must allow.
#include <opencv2/oclnet.hpp>
#include <opencv2/oclnet/media.hpp>

static_assert(__cplusplus < 201402L, "this file checks nothing under a later standard");

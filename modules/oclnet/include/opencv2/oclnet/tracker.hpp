#ifndef OPENCV_OCLNET_TRACKER_HPP
#define OPENCV_OCLNET_TRACKER_HPP

#include "opencv2/oclnet/detector.hpp"

namespace cv {
namespace oclnet {

//! @addtogroup oclnet
//! @{

/** @brief How a Tracker treats scores and gaps. */
struct CV_EXPORTS_W_SIMPLE TrackerParams
{
    CV_WRAP TrackerParams();

    CV_PROP_RW float highScore; //!< a detection above this may start a track or find a lost one again; 0.25
    CV_PROP_RW float lowScore;  //!< one above only this may continue a track, as of a half hidden object; 0.1
    CV_PROP_RW int patience;    //!< for how many frames a lost track is kept; 30
};

/** @brief Gives each object an id that stays the same from frame to frame.

@code
Ptr<oclnet::Tracker> tracker = oclnet::Tracker::create();
detector->setScoreThreshold(tracker->getParams().lowScore);
while (video.read(frame))
    drawDetections(frame, tracker->update(detector->detect(frame)));
@endcode

The method is ByteTrack's (Zhang et al., 2022). A Kalman filter predicts where each track's box is. The detections with
high scores are matched to those boxes by their overlap, and then those with low scores to the tracks that are left. It
looks at no pixels, so an object that changes its course while hidden gets a new id. Threads take turns in one tracker.
*/
class CV_EXPORTS_W Tracker
{
public:
    virtual ~Tracker() {}

    /** @brief Makes a tracker without tracks. */
    CV_WRAP static Ptr<oclnet::Tracker> create(const TrackerParams& params = TrackerParams());

    /** @brief Follows the objects into the next frame.

    @param detections Of that frame, down to TrackerParams::lowScore.
    @param frames How many frames have passed since the last call: more than 1 if some were dropped.
    @return Those that continue a track or start one, in their order and with their Detection::trackId.
    */
    CV_WRAP virtual std::vector<Detection> update(const std::vector<Detection>& detections, int frames = 1) = 0;

    /** @brief Forgets all tracks, as for another video. Ids start at 1 again. */
    CV_WRAP virtual void reset() = 0;

    CV_WRAP virtual TrackerParams getParams() const = 0; //!< What create() was given.
};

//! @}

} // namespace oclnet
} // namespace cv

#endif

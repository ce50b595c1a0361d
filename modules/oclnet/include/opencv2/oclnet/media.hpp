#ifndef OPENCV_OCLNET_MEDIA_HPP
#define OPENCV_OCLNET_MEDIA_HPP

// A library of its own, oclnet::media, which links FFmpeg and libvips. <opencv2/oclnet.hpp> does not include this.
#include "opencv2/oclnet/pipeline.hpp"

#include <memory>

namespace cv {
namespace oclnet {

//! @addtogroup oclnet
//! @{

/** @brief What a MediaReader has opened. */
enum MediaKind
{
    MEDIA_PICTURE, //!< one picture
    MEDIA_PAGES,   //!< a file of several pictures, such as a TIFF
    MEDIA_FOLDER,  //!< the pictures of a folder
    MEDIA_VIDEO,   //!< a video or an animation, from a file, a pipe or a URL
    MEDIA_LIVE     //!< a camera, or a stream that states no length
};

/** @brief The pixels that a MediaReader gives. In each case they are upright and square. */
enum MediaPixels
{
    /** CV_8UC3, as networks take them: a picture's profile is applied, and what is transparent lies over white. */
    PIXELS_BGR8,
    /** Grey, BGR or BGRA, of CV_8U, CV_16U or CV_32F in 0..1, in the file's own colours. */
    PIXELS_AS_STORED,
    /** NV12 or I420 as the decoder gives it, which MediaReader::getYuvFormat describes. A frame that is anything but
    upright 8-bit 4:2:0 with even sides and square pixels, in the first frame's format, comes as #PIXELS_BGR8. So do
    pictures. A MediaWriter takes no YUV. */
    PIXELS_YUV
};

/** @brief Where a frame belongs. It goes from the reader to the writer beside the pixels. */
struct CV_EXPORTS FrameInfo
{
    FrameInfo();

    int64 number;    //!< in the input, from 0
    double time;     //!< in seconds from the input's start; pictures follow one another at 25 a second
    double duration; //!< in seconds
    String file;     //!< of a picture in a folder: its name there
    int page;        //!< of a picture, from 0

    /** @brief What only a MediaWriter needs: a picture's metadata, and the pixels as they were stored. */
    struct Origin;
    std::shared_ptr<const Origin> origin; //!< may be null
};

/** @brief How a MediaReader reads. */
struct CV_EXPORTS MediaReaderParams
{
    MediaReaderParams();

    int pixels;              //!< one of #MediaPixels; the default is #PIXELS_BGR8
    int64 maxFrames;         //!< to read; the default, 0, is all
    int64 maxPixels;         //!< a picture or frame that claims more is refused; the default is 16384 x 16384
    double reconnectSeconds; //!< for which a stream that drops, or stalls for 5 s, is tried again; the default is 30
    Size cameraSize;         //!< to ask a camera for; the default, empty, leaves it as it is
    double cameraRate;       //!< the same for its frames a second, with 0

    /** Asked before each frame, and twenty times a second while none comes. True ends the input, and marks the run as
    interrupted for its writers. */
    std::function<bool()> interrupted;

    /** Gets what a user should know, from the reader and its writers, on the thread that calls them. The default is a
    warning in OpenCV's log. */
    std::function<void(const String& note)> onNote;
};

/** @brief Reads a picture, a folder of pictures, a video, a camera or a stream, as a viewer or a player shows it.

@code
Ptr<MediaReader> input = MediaReader::open("street.mp4");
Ptr<MediaWriter> output = MediaWriter::create("marked.mp4", input);
detector->run(input->source(),
              [&](int64 index, Mat& frame, const std::vector<Detection>& detections) {
                  drawDetections(frame, detections);
                  output->write(frame, input->takeInfo(index));
                  return true;
              },
              input->pipelineParams());
output->close();
@endcode

The first use switches off the logs of FFmpeg and libvips for the whole process, since they print passwords, and
libvips's cache. One thread at a time may read.
*/
class CV_EXPORTS MediaReader
{
public:
    virtual ~MediaReader() {}

    /** @brief Opens an input, or refuses one that has no frame.

    @param input A file, a folder, a camera's number or device, a URL, or `-` for standard input.
    @param params How to read it.
    */
    static Ptr<MediaReader> open(const String& input, const MediaReaderParams& params = MediaReaderParams());

    /** @brief Gives the next frame, or returns false at the end.

    A damaged frame of a video, or a damaged picture of a folder, is noted and counted in getLostCount(). A stream that
    does not come back, or a file that cannot be read on, is an exception.
    */
    virtual bool read(OutputArray frame, FrameInfo& info) = 0;

    /** @brief The frames, for a pipeline that runs with pipelineParams(). The reader must outlive it. */
    virtual FrameSource source() = 0;
    /** @brief Drops stale frames of a live input, batches no pictures, and has getYuvFormat(). */
    virtual PipelineParams pipelineParams() = 0;
    /** @brief For the sink: what belongs to its frame `index`. That frame and those before it are then forgotten. */
    virtual FrameInfo takeInfo(int64 index) = 0;

    /** @brief A video's first frame, until it has been read; else empty. Warm a net up with it. */
    virtual Mat getFirstFrame() const = 0;
    /** @brief What the frames of one channel are under #PIXELS_YUV. Its layout is #YUV_NONE if there will be none. */
    virtual YuvFormat getYuvFormat() const = 0;
    virtual String getName() const = 0;      //!< for messages: a URL without its password and query
    virtual int getKind() const = 0;         //!< one of #MediaKind
    virtual int64 getFrameCount() const = 0; //!< as the input states it, or 0
    virtual double getFrameRate() const = 0; //!< as the input states it, or 25
    virtual int64 getLostCount() const = 0;  //!< the damaged or missing frames so far
};

/** @brief How a MediaWriter writes. */
struct CV_EXPORTS MediaWriterParams
{
    MediaWriterParams();

    String codec;      //!< of a video: FFmpeg's name of a codec or an encoder; the default goes with the extension
    int quality;       //!< from 1 to 100, the best; the default, 0, is 65 for video and goes with a picture's format
    bool audio;        //!< whether the input's sound is carried over; the default is true
    bool skipExisting; //!< the reader leaves out each frame whose picture is there already; the default is false
    std::vector<String> otherInputs; //!< files that must not be overwritten, beside the reader's
};

/** @brief Writes what comes of a reader's frames, with the input's timing, colours, sound and metadata.

An existing file is replaced only by close(), and only if the run was neither interrupted nor lost frames of a video.
Otherwise what was finished is kept under another name, which a note gives.
*/
class CV_EXPORTS MediaWriter
{
public:
    virtual ~MediaWriter() {}

    /** @brief Refuses an output that cannot be written or is an input. Nothing changes until the first write().

    @param output A picture, a video or a folder, as the name says, or `-` for standard output.
    @param input The reader, before its first frame is read.
    @param params How to write.
    */
    static Ptr<MediaWriter> create(const String& output, const Ptr<MediaReader>& input,
                                   const MediaWriterParams& params = MediaWriterParams());

    /** @brief Refuses now what write() would refuse after the work: results of a size that the format cannot hold.

    @param scale How many times as wide and as high as the input's frames the results will be.
    */
    virtual void checkSize(Size2d scale = Size2d(1, 1)) const = 0;

    /** @brief Writes a picture, or a video's next frame. Frames come in order, and any may be left out.

    If `picture` is a frame of #PIXELS_BGR8 that was drawn on, its other pixels keep the depth, the transparency and the
    profile that the input had.

    @param picture Grey, BGR or BGRA, of CV_8U, CV_16U or CV_32F in 0..1.
    @param info Of the frame that it came of.
    */
    virtual void write(InputArray picture, const FrameInfo& info) = 0;

    /** @brief Completes the output, once the reading is over. A writer that is destroyed first takes the run for
    failed. */
    virtual void close() = 0;
};

//! @}

} // namespace oclnet
} // namespace cv

#endif

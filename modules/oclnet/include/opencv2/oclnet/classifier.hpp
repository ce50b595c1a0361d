#ifndef OPENCV_OCLNET_CLASSIFIER_HPP
#define OPENCV_OCLNET_CLASSIFIER_HPP

#include "opencv2/oclnet/frame_task.hpp"

namespace cv {
namespace oclnet {

//! @addtogroup oclnet
//! @{

/** @brief What a frame may show. */
struct CV_EXPORTS_W_SIMPLE Classification
{
    CV_WRAP Classification();

    CV_PROP_RW int classId;  //!< the position of its score, from 0
    CV_PROP_RW String label; //!< the class's name, or its number if it has none
    CV_PROP_RW float score;  //!< a probability
};

/** @brief Takes a frame and its likeliest classes. Otherwise as #FrameSink. */
typedef std::function<bool(int64 index, Mat& frame, const std::vector<Classification>& classes)> ClassificationSink;

/** @brief As #ClassificationSink, with the number of the frame's stream. */
typedef std::function<bool(int stream, int64 index, Mat& frame, const std::vector<Classification>& classes)>
    StreamClassificationSink;

/** @brief Tells what frames show.

@code
Ptr<Classifier> classifier = Classifier::create(net);
classifier->setLabels(readLabels("synset_words.txt"));
std::cout << classifier->classify(frame).front().label;
@endcode

Scores that come from a softmax or a sigmoid, or that are probabilities by their values, are taken as they are. Any
others go through a softmax.

A model that PyTorch exported is refused if neither the user nor its files say what pixels it takes, since the default
is almost never right for it.
*/
class CV_EXPORTS_W Classifier : public FrameTask
{
public:
    /** @brief Makes a classifier of a net.
    @param net It is used, not copied.
    @param tensor The one with a score for each class. It may be left out if the net has one output.
    */
    CV_WRAP static Ptr<Classifier> create(const Ptr<Net>& net, const String& tensor = String());

    /** @brief The likeliest classes of a frame, best first.

    @param frame One picture, as for Net::apply.
    */
    CV_WRAP virtual std::vector<Classification> classify(InputArray frame) = 0;

    /** @brief Classifies each frame of a source, as #runPipeline runs it. */
    virtual PipelineStats run(const FrameSource& source, const ClassificationSink& sink,
                              const PipelineParams& params = PipelineParams()) = 0;

    /** @brief As run(), for several sources that share the net's batches: see oclnet::runStreams.

    A `batchSize` of 0 is what pays on the device. A recurrent model is refused, since its state is one stream's.
    */
    virtual std::vector<PipelineStats> runStreams(const std::vector<FrameStream>& streams,
                                                  const StreamClassificationSink& sink, int batchSize = 0) = 0;

    /** @brief How many classes are reported, if the model has that many. The default is 5. */
    CV_WRAP virtual void setTopK(int count) = 0;
    CV_WRAP virtual int getTopK() const = 0; //!< See setTopK().

    /** @brief Names the classes, in place of Net::getLabels.

    A first name for the background may be there or not. Any other number of names is refused at the next frame.
    */
    CV_WRAP virtual void setLabels(const std::vector<String>& labels) = 0;
    CV_WRAP virtual std::vector<String> getLabels() const = 0; //!< See setLabels().
};

/** @brief Reads the names of classes from a UTF-8 file, in any of the forms that models come with.

| form | example |
| --- | --- |
| a name on each line | `person` |
| numbered lines or a table | `0 person`, `0,tench, Tinca tinca`, `cat;0;red` |
| WordNet's lines | `n01440764 tench, Tinca tinca` |
| JSON | `["person", ...]`, `{"0": "person", ...}`, `{"0": ["n01440764", "tench"], ...}`, or such an `id2label` |
| YAML or Python | `names: [person, car]`, `{0: tench, 1: goldfish}` |

Tables and WordNet's lines are cut to their first synonym. A class that the file skips has an empty name. A file that
can be read in two ways is refused.
*/
CV_EXPORTS_W std::vector<String> readLabels(const String& path);

//! @}

} // namespace oclnet
} // namespace cv

#endif

#ifndef OPENCV_OCLNET_NET_HPP
#define OPENCV_OCLNET_NET_HPP

#include "opencv2/oclnet/image.hpp"
#include "opencv2/oclnet/layers.hpp"

namespace cv {
namespace oclnet {

//! @cond IGNORED
class TaskAccess;
//! @endcond

//! @addtogroup oclnet
//! @{

//! Where a Net runs.
enum Backend
{
    BACKEND_AUTO = 0,   //!< OpenCL if the thread has a device (see #selectDevice), else the CPU
    BACKEND_OPENCL = 1, //!< it is an error if there is no device
    BACKEND_CPU = 2     //!< the host's cores, without OpenCL; always in single precision
};

//! How a Net holds its numbers on an OpenCL device. Inputs and outputs are `CV_32F` either way.
enum Precision
{
    PRECISION_FP32 = 0, //!< IEEE single precision throughout, whatever the model suggests
    PRECISION_FP16 = 1, //!< tensors and weights are stored as half, and sums are made in single precision
    /** As #PRECISION_FP16, but a GPU without a matrix unit may add up 32 products at a time in half. That is faster,
    and makes two to three times the rounding error. */
    PRECISION_FP16_FAST = 2
};

/** @brief The measured cost of one kernel launch, or of one step on the CPU. See Net::profile. */
struct CV_EXPORTS_W_SIMPLE LayerProfile
{
    CV_WRAP LayerProfile();

    CV_PROP String layer;        //!< the layer's name; the first one's, if several were fused
    CV_PROP String kernel;       //!< the code that ran
    CV_PROP double milliseconds; //!< on OpenCL, the time on the device
    CV_PROP double flops;        //!< the arithmetic by the textbook, a multiply-add counting as two
    CV_PROP double bytes;        //!< the least that it must read and write
};

/** @brief A network: read by #readNet, or built layer by layer.

@code
selectDevice();
Ptr<Net> net = readNet("yolo-fastest-1.1.cfg");
UMat frame;
std::vector<UMat> heads;
while (camera.read(frame))
    net->apply(frame, heads);
@endcode

__Tensors__ have one channel and 1 to 8 axes, NCHW when there are four. They are `CV_32F`, or where the model has
integers `CV_32S`. Its inputs and outputs of bytes and booleans are `CV_8U` or `CV_8S`. An output whose number of rows
depends on the data, as after `NonMaxSuppression`, may have none.
A tensor with one axis is an N x 1 array and a scalar is 1 x 1; the rank that the model declares decides
how an N x 1 input is read.

__Arrays__ may be Mat or UMat, whatever the back end, and may be ROIs. An output of the right shape and type is written
in place, and any other is allocated. No output shares memory with the net, and an output may be the input's array.

__The first call__ with an input size makes a plan for it, and the plans of the 32 latest sizes are kept. After that, a
call from UMats into reused UMats only enqueues kernels on OpenCV's queue, and returns without waiting for them.

__The device__ is the thread's current one at the first call that runs on OpenCL, and the net stays on it. A UMat of the
thread's device, or of none, is copied through the host if need be; one of yet another device is refused.

__Several inputs.__ One takes the frame. Each other has a value that setInputValue() gave it, or is _state_: it gets an
output of the call before, and zeros at first. See setState().

__Threads__ take turns in one net. To let them work side by side, give each a clone().

Algorithm::save writes the whole net, with its weights and settings, to one file: `.yml`, `.yaml`, `.xml` or `.json`,
each also with `.gz`. If it fails it throws, and an older file stays. #readNet and `Algorithm::load<Net>` read it.
*/
class CV_EXPORTS_W Net : public Algorithm
{
public:
    /** @brief An empty net, to be built with addLayer() or filled by Algorithm::read. */
    CV_WRAP static Ptr<Net> create();

    /** @brief A net with the same settings and shared weights, for another thread. Changing one leaves the other be.

    Its state is its own, and starts at zero.
    */
    CV_WRAP virtual Ptr<Net> clone() const = 0;

    /** @brief Runs the net on pictures, which the input parameters turn into its input.

    The model may take them with channels first or last, as floats or bytes. If it is fixed to a larger batch, the last
    frame is repeated, and the outputs are cut to the frames that were given.

    @param frames A picture, or a vector of them as a batch: 8-bit, 16-bit or float; grey, BGR or BGRA. Or YUV, if
    InputParams::yuv says so.
    @param outputs A vector, which gets a tensor for each output. One array will do if there is one output.
    @param names The tensors to compute, from getTensorNames(). Empty: those of getOutputNames() that are not state.
    */
    CV_WRAP virtual void apply(InputArrayOfArrays frames, OutputArrayOfArrays outputs,
                               const std::vector<String>& names = std::vector<String>()) = 0;

    /** @brief Runs the net on tensors.

    @param blobs A tensor, or a vector with one for each of getInputNames(). Sizes may change from call to call.
    Or else one for each input that has no value and is not state: the net then adds the others, as apply() does.
    @param outputs As for apply().
    @param names As for apply().
    */
    CV_WRAP virtual void forward(InputArrayOfArrays blobs, OutputArrayOfArrays outputs,
                                 const std::vector<String>& names = std::vector<String>()) = 0;

    /** @brief Runs the net as forward() does, waits for it, and tells what each launch cost. */
    CV_WRAP virtual std::vector<LayerProfile> profile(InputArrayOfArrays blobs,
                                                      const std::vector<String>& names = std::vector<String>()) = 0;

    /** @brief Finds the fastest kernels for this net on its OpenCL device, at its precision. It can take minutes.

    Each candidate for each convolution is checked and timed. The winners are stored in the cache folder (see
    #setCacheDirectory), where every later plan on this device and driver finds them, in any process.

    @param inputShapes One for each input: the sizes that the net will run at.
    */
    CV_WRAP virtual void tune(const std::vector<std::vector<int>>& inputShapes) = 0;

    //! @name Settings
    //! Each may change between calls.
    //! @{

    /** @brief Chooses where the net runs: see #Backend. The default is #BACKEND_AUTO. */
    CV_WRAP virtual void setBackend(int backend) = 0;
    CV_WRAP virtual int getBackend() const = 0; //!< See setBackend().

    /** @brief Where a call from this thread runs: as getBackend(), but never #BACKEND_AUTO. */
    CV_WRAP virtual int getActiveBackend() const = 0;

    /** @brief Chooses how numbers are held: see #Precision. The default is #PRECISION_FP32. */
    CV_WRAP virtual void setPrecision(int precision) = 0;
    CV_WRAP virtual int getPrecision() const = 0; //!< See setPrecision().

    /** @brief Says how one layer runs while the net is in half precision, in place of what the model suggests.

    @param layer One of getLayerNames().
    @param precision #PRECISION_FP32 keeps the layer in single precision, and #PRECISION_FP16 marks it for half.
    */
    CV_WRAP virtual void setLayerPrecision(const String& layer, int precision) = 0;

    /** @brief Sets how apply() turns a frame into the input. Until then, the convention of the model's format holds. */
    CV_WRAP virtual void setInputParams(const InputParams& params) = 0;

    /** @brief The input parameters. An empty size is replaced by the model's own, if it has one. */
    CV_WRAP virtual InputParams getInputParams() const = 0;

    //! @}
    //! @name Values and state
    //! @code
    //! Ptr<Net> net = readNet("rvm_mobilenetv3.onnx"); // r1o goes back into r1i, and so on
    //! net->setInputValue("downsample_ratio", {0.25});
    //! @endcode
    //! @{

    /** @brief Gives an input the value that it has in each call from now on.

    @param name One of getInputNames().
    @param numbers In row-major order, for the shape that the input declares. One number fills it. None: no value.
    */
    CV_WRAP virtual void setInputValue(const String& name, const std::vector<double>& numbers) = 0;

    /** @brief As setInputValue(), with a copy of a tensor that has its own shape. */
    CV_WRAP virtual void setInputTensor(const String& name, InputArray tensor) = 0;

    /** @brief Makes an input state: in each call, it gets what an output was in the call before.

    Names that pair up are state without this: `r1i` and `r1o`, `h_in` and `h_out`, `input_c` and `output_c`. State
    stays on the device. It starts at zero, and does so again when the frames' size changes. A call that fails, and
    profile(), do not advance it.

    @param output One of getTensorNames(). Empty: the input is not state, whatever its name.
    @param input One of getInputNames().
    */
    CV_WRAP virtual void setState(const String& output, const String& input) = 0;

    /** @brief The output that an input is the state of. Empty if it is not state. */
    CV_WRAP virtual String getStateSource(const String& input) const = 0;

    /** @brief Sets the state to zero, as for a new video. */
    CV_WRAP virtual void resetState() = 0;

    //! @}
    //! @name Names and shapes
    //! @{

    CV_WRAP virtual std::vector<String> getInputNames() const = 0;  //!< In the order that forward() takes.
    CV_WRAP virtual std::vector<String> getOutputNames() const = 0; //!< In the order that forward() gives.

    /** @brief Every tensor that can be asked for as an output, in alphabetical order. */
    CV_WRAP virtual std::vector<String> getTensorNames() const = 0;

    /** @brief The layers, each after those that it reads. */
    CV_WRAP virtual std::vector<String> getLayerNames() const = 0;

    /** @brief The names of the classes, if the model brings them. */
    CV_WRAP virtual std::vector<String> getLabels() const = 0;

    /** @brief An input's shape as the model declares it, with -1 for a free size. Empty if it declares no axes. */
    CV_WRAP virtual std::vector<int> getInputShape(int index = 0) const = 0;

    /** @brief The shapes that forward() would give, without running anything. A size that depends on the data is -1.

    @param inputShapes One for each tensor that forward() would get.
    @param names As for apply().
    */
    CV_WRAP virtual std::vector<std::vector<int>>
    getOutputShapes(const std::vector<std::vector<int>>& inputShapes,
                    const std::vector<String>& names = std::vector<String>()) const = 0;

    //! @}
    //! @name Building a net in code
    //! @code
    //! Ptr<Net> net = Net::create();
    //! net->addInput("image", {-1, 3, -1, -1});
    //! net->addLayer("conv", Layer::conv2d(weights, bias));
    //! net->addLayer("relu", Layer::activation(ACTIVATION_RELU));
    //! net->addLayer("sum", Layer::arithmetic(ARITHMETIC_ADD), {"relu", "image"});
    //! @endcode
    //! A net that was read from a file can be extended in the same way.
    //! @{

    /** @brief Adds an input of floats.

    @param name The tensor's name.
    @param shape -1 stands for a free size. Empty: any shape.
    */
    CV_WRAP virtual void addInput(const String& name, const std::vector<int>& shape = std::vector<int>()) = 0;

    /** @brief Adds a copy of a tensor for layers to read. An N x 1 array has two axes here. */
    CV_WRAP virtual void addConstant(const String& name, InputArray value) = 0;

    /** @brief Adds a layer. Its result becomes an output of the net, and what it reads ceases to be one.

    @param name Of the layer and of its result. Several results are called `name:0`, `name:1` and so on.
    @param layer Its weights are shared, not copied.
    @param inputs The tensors that it reads. Empty: the net's outputs so far, or for the first layer its inputs.
    */
    CV_WRAP virtual void addLayer(const String& name, const Ptr<Layer>& layer,
                                  const std::vector<String>& inputs = std::vector<String>()) = 0;

    //! @}

    //! @cond IGNORED
    virtual TaskAccess* taskAccess() { return nullptr; } // for the library's own tasks
    //! @endcond
};

/** @brief Reads a model, and tells its format by itself: ONNX, Darknet, Caffe, waifu2x, DeepSense or a saved Net.

What the model holds is either honoured or refused, with a message that names the file, the layer and the cause.

@param model The file, or for DeepSense the folder.
@param weights For Darknet and Caffe. The default is the file beside the model that has the same stem.
*/
CV_EXPORTS_W Ptr<Net> readNet(const String& model, const String& weights = String());

/** @brief Reads a model from the bytes of its files. The net does not refer to them afterwards. */
CV_EXPORTS_W Ptr<Net> readNet(const std::vector<uchar>& model,
                              const std::vector<uchar>& weights = std::vector<uchar>());

//! @}

//! @cond IGNORED
CV_EXPORTS Ptr<Net> loadSavedNet(const String& pathOrText, bool isText, const String& objname);
//! @endcond

} // namespace oclnet

//! @cond IGNORED
// OpenCV's parsers overflow the stack on deep nesting, so these look at the text before it is parsed.
template <>
inline Ptr<oclnet::Net> Algorithm::load<oclnet::Net>(const String& filename, const String& objname)
{
    return oclnet::loadSavedNet(filename, false, objname);
}

template <>
inline Ptr<oclnet::Net> Algorithm::loadFromString<oclnet::Net>(const String& strModel, const String& objname)
{
    return oclnet::loadSavedNet(strModel, true, objname);
}
//! @endcond

} // namespace cv

#endif

// What the families of matrix kernels have in common: routes, splits of the depth, and the packing of weights.
#pragma once

#include "opencl/product/output.hpp"

namespace cv::oclnet::opencl {

class ProductFamily;

struct ConvChoice
{
    Route route = Route::Direct;
    const ProductFamily* family = nullptr;
    TileShape tile;
    int splits = 1; ///< parts of the depth that different work-groups sum, for a second launch to join

    /// "winograd gemm 64x64x16 8x4 split 4". Tuning files hold it, so it must not change.
    std::string name() const;
    /// The steps in which a tile goes through the depth.
    int steps(const ConvProblem& inner) const;
};

/// How a kernel wants its weights. A weight's place is the sum of a part for its group, one for its output channel and
/// one for its depth.
struct PackedLayout
{
    std::string key;          ///< equal for equal layouts of the same weights
    size_t columns = 0;       ///< a group's output channels, with their padding
    size_t groupSize = 0;     ///< from one group to the next
    size_t trailingZeros = 0; ///< after the last
    std::function<size_t(size_t column)> ofColumn;
    std::function<size_t(size_t tap, size_t in)> ofDepth;
    std::function<void(float* group)> adjust; ///< if any, changes each packed group before it is rounded to half
};

/// One launch of a matrix kernel.
struct ProductJob
{
    Builder& builder;
    const ConvProblem& problem; ///< what the route leaves to the family
    const ConvChoice& choice;
    View src; ///< of the problem's type, and with vectors of channels unless the family readsAsItLies()
    View weights;
    const ProductOutput& output;
    const Step* before; ///< as in ProductSteps

    runtime::ProgramSpec program(const char* file, int width) const;
    kernel::Product product() const;
    /// Launches a kernel on include/product.cl, with a work-group for each tile. It takes `src`, the weights, `front`,
    /// a Product, and what the caller appends.
    Launch& launchTiles(runtime::ProgramSpec spec, int items) const;
};

class ProductFamily : public ProductMatcher
{
public:
    /// A candidate for each of choices().
    std::vector<Candidate> candidates(const Fusion& fusion, const Network& network) const final;
    /// Every route, tile and number of splits that is valid for the problem.
    std::vector<ConvChoice> choices(const ConvProblem& problem, const Target& target) const;

    /// Tuning files hold it, so it must not change.
    virtual const char* name() const = 0;
    /// The channels that it loads together, to a multiple of which each tap's are padded.
    virtual int chunk() const = 0;
    /// Whether it takes this input without a copy into vectors of channels.
    virtual bool readsAsItLies(const ConvProblem&, const View&) const { return false; }
    /// Whether its kernel could take Route::Winograd1d, if the window suits that.
    virtual bool hasWinograd1d(const ConvProblem&) const { return false; }
    /// How often the driver builds each program.
    virtual int builds() const { return 1; }
    /// It may split the depth until each compute unit has this many work-groups.
    virtual int groupsAUnit() const = 0;

    /// Those that fit the problem and the device.
    virtual std::vector<TileShape> tiles(const ConvProblem& inner, Route route, const Target& target) const = 0;
    virtual double microseconds(const ConvProblem& inner, const ConvChoice& choice, const Target& target) const = 0;
    virtual PackedLayout layoutOf(const ConvProblem& inner, const ConvChoice& choice) const = 0;
    /// Appends all arguments but those of the output, and returns the view that it passed as `src`.
    virtual std::pair<Launch&, View> launch(const ProductJob& job) const = 0;
};

Candidate candidateOf(const ConvProblem& problem, const ConvChoice& choice, const Target& target);

/// The layout [group][block of tile.columns outputs][tap][input channel][output], followed by `groupIn` zeros.
PackedLayout blockedLayout(const ConvProblem& inner, const ConvChoice& choice);

/// The argument of the kernels on include/product.cl that says what they multiply.
kernel::Product productOf(const ConvProblem& problem, const View& src, int chunk, const TileShape& tile);

} // namespace cv::oclnet::opencl

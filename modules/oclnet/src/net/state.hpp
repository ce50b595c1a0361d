#pragma once

#include "net/call.hpp"
#include "net/wiring.hpp"

namespace cv::oclnet::net {

/// The tensors that one frame hands to the next. They lie wherever the net last ran.
class State
{
public:
    /// Gives a request that lacks them the shapes which the state starts in.
    static void completeShapes(graph::LoweringRequest& request, const Wiring& wiring, const graph::Lowering& lowering);

    /// Adds the state to a call that has all its other inputs. It starts again at zero if their shapes have changed.
    void join(Call& call, const Wiring& wiring, const graph::Lowering& lowering);
    /// After the call has run: what it wrote becomes the state.
    void advance();
    /// Takes back the last advance().
    void rewind();
    void reset() { *this = {}; }

private:
    std::vector<graph::Shape> otherInputs_; ///< the shapes that the state is for
    std::vector<Array> current_, next_;
    bool canRewind_ = false;
};

} // namespace cv::oclnet::net

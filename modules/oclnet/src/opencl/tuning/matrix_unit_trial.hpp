#pragma once

#include "opencl/engine.hpp"

namespace cv::oclnet::opencl {

/// What a matrix unit's kernels show on a few typical layers, with each of their tiles.
struct MatrixUnitTrial
{
    std::string fault;  ///< why one did not build or was wrong; empty if all were right
    double speedup = 0; ///< of the best on each layer over the most promising portable one, in the geometric mean

    bool passed() const { return fault.empty() && speedup > 1; }
};

/// Takes seconds. A unit that the device does not have is emulated.
MatrixUnitTrial tryMatrixUnit(const std::shared_ptr<runtime::Device>& device, const Architecture& architecture);

/// The trial of the device's own unit; none if it has none. The answer is kept, also in the disk cache.
std::optional<MatrixUnitTrial> matrixUnitVerdict(const std::shared_ptr<runtime::Device>& device);

/// The device's own unit if it has passed its trial, or else None.
MatrixUnit provenMatrixUnit(const std::shared_ptr<runtime::Device>& device);

} // namespace cv::oclnet::opencl

// A Kalman filter for a box that moves and grows at a steady pace.
#pragma once

#include <array>
#include <opencv2/core.hpp>

namespace cv::oclnet::tasks {

class Motion
{
public:
    explicit Motion(const Rect2f& box)
    {
        const std::array<double, 4> values = valuesOf(box);
        for (size_t index = 0; index < parts_.size(); ++index)
        {
            const double side = values[2 + index % 2];
            parts_[index] = {{values[index], 0},
                             Matx22d::diag({square(2 * placeNoise * side), square(10 * paceNoise * side)})};
        }
    }

    Rect2f box() const
    {
        const Size2d size(sideFor(0), sideFor(1));
        return Rect2d(Point2d(parts_[0].mean[0], parts_[1].mean[0]) - Point2d(size) / 2, size);
    }

    /// One frame on.
    void predict()
    {
        const Matx22d step(1, 1, 0, 1);
        for (size_t index = 0; index < parts_.size(); ++index)
        {
            Part& part = parts_[index];
            const double side = sideFor(index);
            part.mean = step * part.mean;
            part.spread =
                step * part.spread * step.t() + Matx22d::diag({square(placeNoise * side), square(paceNoise * side)});
        }
    }

    void correct(const Rect2f& seen)
    {
        const std::array<double, 4> values = valuesOf(seen);
        for (size_t index = 0; index < parts_.size(); ++index)
        {
            Part& part = parts_[index];
            const Vec2d shared(part.spread(0, 0), part.spread(1, 0));
            const Vec2d gain = shared / (shared[0] + square(placeNoise * sideFor(index)));
            part.mean += gain * (values[index] - part.mean[0]);
            part.spread -= gain * shared.t();
        }
    }

    /// A box shrinks as its object goes out of sight, and would vanish if that went on.
    void keepSize() { parts_[2].mean[1] = parts_[3].mean[1] = 0; }

private:
    /// The centre's x and y, the width and the height are filtered apart, each as a value and its pace.
    struct Part
    {
        Vec2d mean;
        Matx22d spread;
    };

    /// Standard deviations in a frame, as shares of the box's side.
    static constexpr double placeNoise = 1. / 20, paceNoise = 1. / 160;

    static double square(double value) { return value * value; }
    static std::array<double, 4> valuesOf(const Rect2d& box)
    {
        return {box.x + box.width / 2, box.y + box.height / 2, box.width, box.height};
    }
    double sideFor(size_t part) const { return std::max(parts_[2 + part % 2].mean[0], 1e-3); }

    std::array<Part, 4> parts_;
};

} // namespace cv::oclnet::tasks

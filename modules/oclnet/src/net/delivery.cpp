#include "net/delivery.hpp"

#include "base/error.hpp"

namespace cv::oclnet::net {

Delivery::Delivery(const graph::LoweredNet& lowered, size_t stateOutputs)
    : forms_(lowered.forms.begin(), lowered.forms.end() - static_cast<ptrdiff_t>(stateOutputs)), faults_(lowered.faults)
{
    const graph::Schedule& schedule = lowered.schedule;
    for (size_t index = 0; index < schedule.outputs.size(); ++index)
    {
        const graph::SizedValue& value = schedule.values[schedule.outputs[index]];
        if (index < lowered.forms.size())
            (index < forms_.size() ? outputs : states).emplace_back(value.shape, value.type);
        else
            report.emplace(value.shape, value.type);
    }
    direct_ = !report && std::all_of(forms_.begin(), forms_.end(), [](const graph::OutputForm& form) {
        return form.bytes == graph::ByteKind::None && graph::elementCount(form.shape) > 0;
    });
}

std::vector<ArrayFormat> Delivery::settle(const Mat& reported) const
{
    const float* entry = reported.empty() ? nullptr : reported.ptr<float>();
    std::vector<ArrayFormat> formats;
    for (const graph::OutputForm& form : forms_)
    {
        ArrayFormat& format = formats.emplace_back(form.shape, form.type, form.bytes);
        if (form.countedAxis >= 0)
            format.shape[form.countedAxis] = std::clamp(cvRound(*entry++), 0, form.shape[form.countedAxis]);
    }
    for (const std::string& fault : faults_)
        if (*entry++ != 0)
            fail(fault);
    return formats;
}

void deliver(const Mat& result, const Array& target)
{
    if (target.empty())
        return;
    const Mat host = target.hostTarget();
    partFor(target, result).convertTo(host, host.type());
    target.store(host);
}

} // namespace cv::oclnet::net

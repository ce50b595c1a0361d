// OpenCL's C API, with its errors as exceptions and its handles owned.
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#include <memory>
#include <string>
#include <type_traits>

namespace cv::oclnet::runtime {

/// "CL_OUT_OF_RESOURCES"
std::string errorName(cl_int status);

/// Throws unless `status` is CL_SUCCESS, naming what was being done and OpenCL's error.
void check(cl_int status, const char* action);

struct Release
{
    void operator()(cl_mem handle) const { clReleaseMemObject(handle); }
    void operator()(cl_kernel handle) const { clReleaseKernel(handle); }
    void operator()(cl_program handle) const { clReleaseProgram(handle); }
    void operator()(cl_event handle) const { clReleaseEvent(handle); }
    void operator()(cl_command_queue handle) const { clReleaseCommandQueue(handle); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// The string that `query(size, data, sizeNeeded)` gives: one of the clGet...Info functions with its subject bound.
template <class Query>
std::string queryString(const Query& query, const char* action)
{
    size_t size = 0;
    check(query(0, nullptr, &size), action);
    std::string result(size, '\0');
    check(query(size, result.data(), nullptr), action);
    result.erase(result.find_last_not_of(std::string(" \n\0", 3)) + 1);
    return result;
}

} // namespace cv::oclnet::runtime

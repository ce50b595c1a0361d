#pragma once

#include "casters.hpp"

namespace cv::oclnet::python {

/// What Python holds of an object that the library shares.
template <class Object>
struct Handle
{
    Ptr<Object> object;

    Object* operator->() const { return object.get(); }
};

/// A method of the object as one of its handle. It may wait for another thread's call, so it releases the GIL.
template <class Object, class Owner, class Result, class... Arguments>
void addMethod(nb::class_<Handle<Object>>& type, const char* name, Result (Owner::*method)(Arguments...))
{
    type.def(
        name, [method](const Handle<Object>& self, Arguments... all) { return (*self.object.*method)(all...); },
        WithoutGil());
}

template <class Object, class Owner, class Result, class... Arguments>
void addMethod(nb::class_<Handle<Object>>& type, const char* name, Result (Owner::*method)(Arguments...) const)
{
    type.def(
        name, [method](const Handle<Object>& self, Arguments... all) { return (*self.object.*method)(all...); },
        WithoutGil());
}

} // namespace cv::oclnet::python

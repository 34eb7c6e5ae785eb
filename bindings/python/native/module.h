// native/module.h: what the parts of hblite._native share: handles, and errors as exceptions.
#pragma once

#include "bindings/python/native/cpython.h"
// Python.h has to come first.
#include <tuple>

#include "hblite/connection.h"
#include "hblite/error.h"

namespace hblite::python {

// A forked child has a store's memory but not its threads, and must leave its files alone.
inline int forks = 0;

template <typename T>
struct Handle {
  T value;
  int made_at_fork = forks;

  static Handle* Of(PyObject* capsule) {
    return static_cast<Handle*>(PyCapsule_GetPointer(capsule, T::kName));
  }

  static void Destroy(PyObject* capsule) {
    if (Of(capsule)->made_at_fork == forks) delete Of(capsule);
  }
};

template <typename T>
Object Wrap(T value) {
  std::unique_ptr<Handle<T>> handle(new Handle<T>{std::move(value)});
  Object capsule = Own(PyCapsule_New(handle.get(), T::kName, Handle<T>::Destroy));
  std::ignore = handle.release();
  return capsule;
}

template <typename T>
T& Unwrap(PyObject* capsule) {
  Handle<T>* handle = Handle<T>::Of(capsule);
  if (handle == nullptr) throw Raised{};
  if (handle->made_at_fork != forks) {
    throw Error(ErrorCode::kClosed, "A store cannot be used after a fork: it is the parent's");
  }
  return handle->value;
}

Connection& ConnectionOf(PyObject* store);
Object NewDict(const Attributes& attributes);

// Sets the Python exception that stands for it.
void Raise(const Error& error);

template <Object (*kFunction)(PyObject*)>
PyMethodDef Function(const char* name) noexcept {
  const auto call = [](PyObject* /*module*/, PyObject* arguments) -> PyObject* {
    try {
      return kFunction(arguments).release();
    } catch (const Raised&) {
      return nullptr;
    } catch (const Error& error) {
      Raise(error);
    } catch (const std::bad_alloc&) {
      PyErr_NoMemory();
    } catch (const std::exception& error) {
      PyErr_Format(PyExc_RuntimeError, "%s", error.what());
    }
    return nullptr;
  };
  return {name, call, METH_VARARGS, nullptr};
}

// Ends with an empty one.
PyMethodDef* FeedFunctions();

}  // namespace hblite::python

// native/cpython.h: the few pieces of CPython's stable ABI that the module uses, made safe for C++.
#pragma once

#include <Python.h>
#include <unistd.h>

#include <cstdint>
#include <exception>
#include <memory>
#include <string_view>

namespace hblite::python {

// Thrown once a Python exception has been set.
struct Raised {};

struct DropReference {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Object = std::unique_ptr<PyObject, DropReference>;

inline Object Own(PyObject* made) {
  if (made == nullptr) throw Raised{};
  return Object(made);
}

inline Object None() { return Object(Py_NewRef(Py_None)); }

inline Object NewBytes(std::string_view bytes) {
  return Own(PyBytes_FromStringAndSize(bytes.data(), static_cast<Py_ssize_t>(bytes.size())));
}

inline Object NewText(std::string_view text) {
  return Own(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace"));
}

inline Object NewBool(bool value) { return Own(PyBool_FromLong(static_cast<int>(value))); }

inline Object NewInt(std::int64_t value) { return Own(PyLong_FromLongLong(value)); }

template <typename... Objects>
Object NewTuple(const Objects&... items) {
  return Own(PyTuple_Pack(sizeof...(items), items.get()...));
}

inline void Append(const Object& list, const Object& item) {
  if (PyList_Append(list.get(), item.get()) != 0) throw Raised{};
}

inline void SetItem(const Object& dict, PyObject* key, const Object& value) {
  if (PyDict_SetItem(dict.get(), key, value.get()) != 0) throw Raised{};
}

// The contents of bytes or a bytearray, or a str as UTF-8. Copy it before letting go of the GIL.
inline std::string_view View(PyObject* object) {
  char* data = nullptr;
  Py_ssize_t size = 0;
  if (PyBytes_Check(object)) {
    PyBytes_AsStringAndSize(object, &data, &size);
  } else if (PyUnicode_Check(object)) {
    const char* text = PyUnicode_AsUTF8AndSize(object, &size);
    if (text == nullptr) throw Raised{};
    return {text, static_cast<std::size_t>(size)};
  } else if (PyByteArray_Check(object)) {
    data = PyByteArray_AsString(object);
    size = PyByteArray_Size(object);
  } else {
    PyErr_Format(PyExc_TypeError, "Keys, columns and values are bytes or str, not %R",
                 Py_TYPE(object));
    throw Raised{};
  }
  return {data, static_cast<std::size_t>(size)};
}

inline std::string_view ViewOrEmpty(PyObject* object) {
  return object == Py_None ? std::string_view() : View(object);
}

template <typename Visit>
void ForEach(PyObject* iterable, Visit visit) {
  const Object iterator = Own(PyObject_GetIter(iterable));
  while (const Object item{PyIter_Next(iterator.get())}) visit(item.get());
  if (PyErr_Occurred() != nullptr) throw Raised{};
}

// `visit` must run no Python code, which could change the dict.
template <typename Visit>
void ForEachItem(PyObject* dict, Visit visit) {
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(dict, &position, &key, &value) != 0;) visit(key, value);
}

template <typename... Targets>
void Parse(PyObject* arguments, const char* format, Targets*... targets) {
  if (PyArg_ParseTuple(arguments, format, targets...) == 0) throw Raised{};
}

// Lets other Python threads run during `work`, which must touch no Python object.
template <typename Work>
void WithoutGil(Work work) {
  std::exception_ptr failure;
  PyThreadState* state = PyEval_SaveThread();
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // The interpreter is exiting, and ends a daemon thread by unwinding it. Our callers'
    // destructors would then run without the GIL.
    while (true) pause();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace hblite::python

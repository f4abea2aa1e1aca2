// Calls across the border with Python: the GIL, Ctrl-C and errors.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>

#include "kernel/base/error.h"

namespace nunatak::python {

namespace nb = nanobind;

// While it lives, this thread does not hold the GIL, and on the main thread Ctrl-C makes
// interrupted() true. Whatever may wait for our own threads needs one, since they may need the GIL.
class Unlocked {
 public:
  Unlocked();
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();

 private:
  PyThreadState* thread_ = nullptr;
  bool is_listening_ = false;
};
inline constexpr nb::call_guard<Unlocked> kUnlocked;

template <typename Body>
auto unlocked(Body body) {
  const Unlocked guard;
  return body();
}

bool interrupted();
// To the logger "nunatak". Any thread may call it.
void log_warning(const std::string& message);
// Errors become those of nunatak.exceptions.
void translate_errors();
// The way back, for the errors after which a statement may be run again.
void rethrow_if_worth_a_redo(const nb::python_error& error);

// A Python function that any thread may call, copy and drop.
class Callback {
 public:
  // What it raises becomes an Error with this code.
  Callback(nb::callable function, ErrorCode failure);

  // Runs use(function) with the GIL.
  template <typename Use>
  auto with(Use&& use) const {
    const nb::gil_scoped_acquire gil;
    try {
      return use(*function_);
    } catch (const nb::python_error& error) {
      fail_with(error);
    }
  }

 private:
  [[noreturn]] void fail_with(const nb::python_error& error) const;

  std::shared_ptr<nb::callable> function_;
  ErrorCode failure_;
};

inline nb::bytes to_bytes(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }
inline std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

}  // namespace nunatak::python

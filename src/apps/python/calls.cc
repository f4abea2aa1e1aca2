#include "apps/python/calls.h"

#include <unistd.h>

#include <atomic>
#include <csignal>

namespace nunatak::python {
namespace {

// Python runs a handler only between bytecodes, so ours goes before it while the main thread is
// inside the library. Only that thread changes these, but for the flag.
std::atomic<bool> got_signal = false;
struct sigaction pythons_action{};
int open_calls = 0;
bool is_hooked = false;
thread_local bool last_call_was_interrupted = false;

void on_signal(int number) {
  got_signal = true;
  pythons_action.sa_handler(number);
}

void hook() {
  sigaction(SIGINT, nullptr, &pythons_action);
  is_hooked = pythons_action.sa_handler != SIG_DFL && pythons_action.sa_handler != SIG_IGN &&
              (pythons_action.sa_flags & SA_SIGINFO) == 0;
  if (!is_hooked) return;
  struct sigaction ours = pythons_action;
  ours.sa_handler = on_signal;
  sigaction(SIGINT, &ours, nullptr);
}

void unhook() {
  struct sigaction current{};
  sigaction(SIGINT, nullptr, &current);
  if (is_hooked && current.sa_handler == on_signal) sigaction(SIGINT, &pythons_action, nullptr);
  last_call_was_interrupted = got_signal.exchange(false);
}

bool has_gil() {
#ifdef Py_LIMITED_API
  // From Python 3.12 on, a thread has a current state only while it holds the GIL.
  return PyThreadState_GetDict() != nullptr;
#else
  return PyGILState_Check() != 0;
#endif
}

nb::object text_of(std::string_view message) {
  return nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace"));
}

const char* class_for(ErrorCode code) {
  switch (code) {
    case kInvalidArgument: return "ValidationError";
    case kNotFound: return "NotFoundError";
    case kAlreadyExists: return "AlreadyExistsError";
    case kDenied: return "ForbiddenError";
    case kUnsupported: return "UnsupportedError";
    case kCorrupt: return "CorruptError";
    case kConflict: return "CommitFailedException";
    case kCommitUnknown: return "CommitStateUnknownException";
    case kCancelled: return "CancelledError";
    case kIo: break;
  }
  return "StorageError";
}

void raise(const Error& error) {
  // An unknown outcome is never hidden: the pending signal is raised after it.
  if (std::exchange(last_call_was_interrupted, false) && error.code() != kCommitUnknown) {
    if (PyErr_CheckSignals() == 0) PyErr_SetNone(PyExc_KeyboardInterrupt);
    return;
  }
  const nb::object type = nb::module_::import_("nunatak.exceptions").attr(class_for(error.code()));
  PyErr_SetObject(type.ptr(), text_of(error.what()).ptr());
}

}  // namespace

Unlocked::Unlocked() : is_listening_(gettid() == getpid()) {
  if (is_listening_ && open_calls++ == 0) hook();
  if (Py_IsInitialized() != 0 && has_gil()) thread_ = PyEval_SaveThread();
}

Unlocked::~Unlocked() {
  if (is_listening_ && --open_calls == 0) unhook();
  if (thread_ == nullptr) return;
  try {
    PyEval_RestoreThread(thread_);
  } catch (...) {
    // At its exit, Python ends a daemon thread here by unwinding it, which would abort the process.
    while (true) pause();
  }
}

bool interrupted() { return got_signal; }

void log_warning(const std::string& message) {
  if (Py_IsInitialized() == 0) return;
  const nb::gil_scoped_acquire gil;
  try {
    const nb::object logger = nb::module_::import_("logging").attr("getLogger")("nunatak");
    logger.attr("warning")("%s", text_of(message));
  } catch (nb::python_error& error) {
    error.discard_as_unraisable("a warning of nunatak");
  }
}

void translate_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      raise(error);
    }
  });
}

void rethrow_if_worth_a_redo(const nb::python_error& error) {
  for (const ErrorCode code : {kConflict, kNotFound}) {
    if (error.matches(nb::module_::import_("nunatak.exceptions").attr(class_for(code))))
      throw Error(code, nb::str(error.value()).c_str());
  }
}

Callback::Callback(nb::callable function, ErrorCode failure)
    : function_(new nb::callable(std::move(function)),
                [](nb::callable* held) {
                  if (Py_IsInitialized() == 0) return;
                  const nb::gil_scoped_acquire gil;
                  delete held;
                }),
      failure_(failure) {}

void Callback::fail_with(const nb::python_error& error) const {
  fail(error.matches(PyExc_Exception) ? failure_ : kCancelled, "{}: {}",
       nb::inst_name(error.value()).c_str(), nb::str(error.value()).c_str());
}

}  // namespace nunatak::python

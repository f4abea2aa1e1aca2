// Both ends of a task.

#include "apps/python/module.h"
#include "apps/python/stream.h"
#include "rows/table/remote_work.h"
#include "rows/workers/scan_parts.h"

namespace nunatak::python {
namespace {

std::vector<nb::bytes> all_to_bytes(const std::vector<std::string>& tasks) {
  std::vector<nb::bytes> converted;
  converted.reserve(tasks.size());
  for (const std::string& task : tasks) converted.push_back(to_bytes(task));
  return converted;
}

Executor executor_of(nb::callable run, int workers) {
  return {[callback = Callback(std::move(run), kCancelled)](const std::vector<std::string>& tasks) {
            return callback.with([&](const nb::callable& function) {
              std::vector<std::string> answers;
              for (const nb::handle answer : function(all_to_bytes(tasks))) {
                if (!nb::isinstance<nb::bytes>(answer))
                  fail(kInvalidArgument, "a task's answer is not bytes");
                answers.emplace_back(view_of(nb::borrow<nb::bytes>(answer)));
              }
              return answers;
            });
          },
          workers};
}

}  // namespace

std::function<ArrowStream(const std::string&)> reader_of(nb::callable function) {
  return [callback = Callback(std::move(function), kInvalidArgument)](const std::string& path) {
    return callback.with(
        [&](const nb::callable& read) { return nb::cast<Stream>(read(path)).reader(); });
  };
}

void bind_workers(nb::module_& module) {
  nb::class_<Executor>(module, "Executor").def_static("of", executor_of);

  module.def(
      "run_task",
      [](const nb::bytes& task, std::optional<nb::callable> reader) {
        const WorkerOptions options{reader ? reader_of(*reader) : nullptr, interrupted};
        return to_bytes(unlocked([&, bytes = view_of(task)] { return run_task(bytes, options); }));
      },
      "task"_a, "reader"_a.none());
  module.def("write_parts", write_parts, "transaction"_a, "executor"_a, "parts"_a,
             "replacing"_a.none(), "options"_a, kUnlocked);
  module.def("split_scan", [](const Scan& scan, int64_t bytes_each) {
    return all_to_bytes(unlocked([&] { return split_scan(scan, bytes_each); }));
  });
  module.def("read_part", [](const nb::bytes& part, const std::vector<std::string>& columns) {
    return unlocked([&, bytes = view_of(part)] {
      return Stream(read_part(bytes, columns, {.interrupted = interrupted}));
    });
  });
}

}  // namespace nunatak::python

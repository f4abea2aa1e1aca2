#include "apps/python/module.h"
#include "apps/python/stream.h"
#include "nunatak/load.h"
#include "rows/load/option_table.h"
#include "rows/spill/spool.h"
#include "rows/table/impl.h"

namespace nunatak::python {
namespace {

using Options = LoadOptions;

template <typename T>
void bind_option(nb::class_<Options>& options, const char* name, T Options::* member) {
  options.def_rw(name, member);
}

// Nanobind converts a char from a string of one character, which cannot say "unset".
void bind_option(nb::class_<Options>& options, const char* name, char Options::* member) {
  const auto set = [=](Options& self, std::string_view text) {
    const bool is_none = text.empty() && member == &Options::quote;
    if (text.size() != 1 && !is_none) fail(kInvalidArgument, "`{}` is one ASCII character", name);
    self.*member = is_none ? '\0' : text[0];
  };
  options.def_prop_rw(name, [=](const Options& self) { return std::string(1, self.*member); }, set);
}

void bind_load_options(nb::module_& module) {
  nb::enum_<LoadMode>(module, "LoadMode")
      .value("append", LoadMode::kAppend)
      .value("overwrite", LoadMode::kOverwrite)
      .value("upsert", LoadMode::kUpsert);
  auto options = bind_options<Options>(module, "LoadOptions");
  for (const LoadOption& option : load_option_table())
    std::visit([&](auto member) { bind_option(options, option.name.data(), member); },
               option.member);
  options
      .def("set_schema",
           [](Options& self, const std::string& json) { self.schema = parse_schema(json); })
      .def("set_reader",
           [](Options& self, nb::callable read) { self.reader = reader_of(std::move(read)); })
      .def("set_stop",
           [](Options& self, nb::callable stop) {
             self.stop = [callback = Callback(std::move(stop), kCancelled)] {
               return callback.with(
                   [](const nb::callable& ask) { return static_cast<bool>(nb::bool_(ask())); });
             };
           })
      .def("set_progress",
           [](Options& self, nb::callable tell) {
             self.on_progress = [callback = Callback(std::move(tell), kCancelled)](int64_t done,
                                                                                   int64_t total) {
               callback.with([&](const nb::callable& function) { function(done, total); });
             };
           })
      .def_rw("executor", &Options::executor)
      .def_rw("properties", &Options::properties)
      .def_rw("mode", &Options::mode)
      .def_rw("write", &Options::write);
}

void bind_kept_rows(nb::module_& module) {
  struct Kept {
    std::shared_ptr<KeptRows> rows;
  };
  nb::class_<Kept>(module, "KeptRows")
      .def_static("of",
                  [](const Stream& rows, const Catalog& catalog) {
                    return Kept{std::make_shared<KeptRows>(import_stream(rows.reader()),
                                                           *catalog.impl().context.runtime)};
                  })
      .def("read", [](const Kept& self) { return Stream(export_stream(self.rows->read())); });
}

}  // namespace

void bind_loading(nb::module_& module) {
  bind_kept_rows(module);
  bind_load_options(module);
  bind_result<LoadResult>(module, "LoadResult", "What a load committed.")
      .def_ro("created", &LoadResult::created)
      .def_prop_ro("rows_added", [](const LoadResult& self) { return self.rows.rows_added; })
      .def_prop_ro("rows_deleted", [](const LoadResult& self) { return self.rows.rows_deleted; })
      .def_ro("rows_rejected", &LoadResult::rows_rejected)
      .def_ro("files_loaded", &LoadResult::files_loaded)
      .def_ro("files_skipped", &LoadResult::files_skipped)
      .def_ro("files_changed", &LoadResult::files_changed)
      .def_ro("commits", &LoadResult::commits);
  module.def("load", load, kUnlocked);
}

}  // namespace nunatak::python

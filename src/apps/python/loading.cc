#include "apps/python/module.h"
#include "apps/python/stream.h"
#include "nunatak/load.h"

namespace nunatak::python {
namespace {

using Options = LoadOptions;

// Nanobind converts a char from a string of one character, which cannot say "unset".
auto character(char Options::* member) {
  return [member](Options& self, std::string_view text) {
    const bool is_none = text.empty() && member == &Options::quote;
    if (text.size() != 1 && !is_none)
      fail(kInvalidArgument,
           "a delimiter, a quote, an escape or a decimal mark is one ASCII character");
    self.*member = is_none ? '\0' : text[0];
  };
}

void bind_load_options(nb::module_& module) {
  nb::enum_<LoadMode>(module, "LoadMode")
      .value("append", LoadMode::kAppend)
      .value("overwrite", LoadMode::kOverwrite)
      .value("upsert", LoadMode::kUpsert);
  bind_options<Options>(module, "LoadOptions")
      .def("set_schema",
           [](Options& self, const std::string& json) { self.schema = parse_schema(json); })
      .def("set_delimiter", character(&Options::delimiter))
      .def("set_quote", character(&Options::quote))
      .def("set_escape", character(&Options::escape))
      .def("set_decimal_mark", character(&Options::decimal_mark))
      .def("set_reader",
           [](Options& self, nb::callable read) { self.reader = reader_of(std::move(read)); })
      .def("set_stop",
           [](Options& self, nb::callable stop) {
             self.stop = [callback = Callback(std::move(stop), kCancelled)] {
               return callback.with(
                   [](const nb::callable& ask) { return static_cast<bool>(nb::bool_(ask())); });
             };
           })
      .def_rw("executor", &Options::executor)
      .def_rw("schema_file", &Options::schema_file)
      .def_rw("partition_by", &Options::partition_by)
      .def_rw("sort_by", &Options::sort_by)
      .def_rw("properties", &Options::properties)
      .def_rw("mode", &Options::mode)
      .def_rw("key", &Options::key)
      .def_rw("write", &Options::write)
      .def_rw("evolve", &Options::evolve)
      .def_rw("rejects", &Options::rejects)
      .def_rw("once", &Options::once)
      .def_rw("batch_files", &Options::batch_files)
      .def_rw("batch_bytes", &Options::batch_bytes)
      .def_rw("watch_ms", &Options::watch_ms)
      .def_rw("format", &Options::format)
      .def_rw("from_path", &Options::from_path)
      .def_rw("from_line", &Options::from_line)
      .def_rw("encoding", &Options::encoding)
      .def_rw("skip_lines", &Options::skip_lines)
      .def_rw("skip_trailer", &Options::skip_trailer)
      .def_rw("has_header", &Options::has_header)
      .def_rw("partial", &Options::partial)
      .def_rw("sheet", &Options::sheet)
      .def_rw("pad_rows", &Options::pad_rows)
      .def_rw("row_names", &Options::row_names)
      .def_rw("date_columns", &Options::date_columns)
      .def_rw("padded_numbers", &Options::padded_numbers)
      .def_rw("trim", &Options::trim)
      .def_rw("null_texts", &Options::null_texts)
      .def_rw("date_format", &Options::date_format);
}

}  // namespace

void bind_loading(nb::module_& module) {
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

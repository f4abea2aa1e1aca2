#include "apps/python/stream.h"

#include <arrow/c/bridge.h>
#include <arrow/compute/cast.h>
#include <unistd.h>

#include <atomic>
#include <deque>
#include <mutex>

#include "apps/python/module.h"
#include "kernel/types/type_json.h"
#include "kernel/types/value_text.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"

namespace nunatak::python {

struct Stream::State {
  // `reader` tells readers apart.
  Batch next_for(const std::shared_ptr<void>& reader) {
    check_process();
    const Unlocked unlocked;
    const std::lock_guard lock(mutex);
    if (owner && owner != reader) {
      failure =
          std::make_exception_ptr(Error(kInvalidArgument, "these rows have been read already"));
      std::rethrow_exception(failure);
    }
    owner = reader;
    if (ahead.empty()) return pull();
    Batch batch = std::move(ahead.front());
    ahead.pop_front();
    return batch;
  }

  // A forked child lacks the threads that make the rows.
  void check_process() const {
    if (process != getpid()) fail(kInvalidArgument, "these rows belong to the parent process");
  }

  Batch pull() {
    if (broken) std::rethrow_exception(broken);
    try {
      Batch batch = rows.next ? rows.next() : nullptr;
      if (!batch) rows.next = nullptr;
      if (batch) rows_read += batch->num_rows();
      return batch;
    } catch (...) {
      failure = broken = std::current_exception();
      throw;
    }
  }

  Rows rows;
  std::atomic<int64_t> rows_read = 0;
  std::mutex mutex;
  std::deque<Batch> ahead;
  std::shared_ptr<void> owner;
  const std::shared_ptr<void> python_reader = std::make_shared<char>();
  std::exception_ptr broken;   // What the source threw.
  std::exception_ptr failure;  // What a reader was last told.
  const pid_t process = getpid();
};

Stream::Stream(ArrowStream rows)
    : state_(new State{import_stream(std::move(rows))}, [](State* state) {
        if (state->process != getpid()) return;
        const Unlocked unlocked;
        delete state;
      }) {}

const arrow::Schema& Stream::schema() const { return *state_->rows.schema; }

ArrowStream Stream::reader() const {
  return export_stream({state_->rows.schema, [state = state_, self = std::make_shared<char>()] {
                          return state->next_for(self);
                        }});
}

Batch Stream::next() const { return state_->next_for(state_->python_reader); }

std::vector<Batch> Stream::peek(int64_t rows) const {
  state_->check_process();
  const Unlocked unlocked;
  const std::lock_guard lock(state_->mutex);
  if (state_->owner) return {};
  for (const Batch& batch : state_->ahead) rows -= batch->num_rows();
  while (rows > 0) {
    Batch batch = state_->pull();
    if (!batch) break;
    rows -= state_->ahead.emplace_back(std::move(batch))->num_rows();
  }
  return {state_->ahead.begin(), state_->ahead.end()};
}

int64_t Stream::rows_read() const { return state_->rows_read; }

void Stream::rethrow() const {
  state_->check_process();
  const Unlocked unlocked;
  const std::lock_guard lock(state_->mutex);
  if (state_->failure) std::rethrow_exception(state_->failure);
}

nb::object to_python(const Value& value) {
  if (value.is_null()) return nb::none();
  if (value.is<bool>()) return nb::bool_(value.boolean());
  if (value.is<int64_t>()) return nb::int_(value.integer());
  if (value.is<double>()) return nb::float_(value.real());
  if (value.is<std::string>()) return to_bytes(value.bytes());
  if (value.is<Int128>()) return nb::int_(nb::cast(format_value(Type::decimal(38, 0), value)));
  nb::list items;
  for (const Value& item : value.list()) items.append(to_python(item));
  return items;
}

std::string schema_json(const Schema& schema) {
  JsonWriter out;
  write_schema(out, schema);
  return out.take();
}

Schema parse_schema(const std::string& json) {
  try {
    return read_schema(Json::parse(json));
  } catch (const Error& error) {
    fail(error.code() == kCorrupt ? kInvalidArgument : error.code(), "{}", error.what());
  }
}

namespace {

constexpr const char* kSchemaCapsule = "arrow_schema";
constexpr const char* kStreamCapsule = "arrow_array_stream";

template <typename Struct>
Struct* content_of(nb::handle capsule, const char* name) {
  void* content = PyCapsule_GetPointer(capsule.ptr(), name);
  if (content == nullptr) throw nb::python_error();
  return static_cast<Struct*>(content);
}

// Takes `content` over.
template <typename Struct>
nb::object capsule_of(Struct& content, const char* name) {
  return nb::capsule(new Struct(std::exchange(content, {})), name, [](void* pointer) noexcept {
    auto* held = static_cast<Struct*>(pointer);
    if (held->release != nullptr) held->release(held);
    delete held;
  });
}

nb::object schema_capsule(const arrow::Schema& schema) {
  ArrowSchema exported{};
  check(arrow::ExportSchema(schema, &exported));
  return capsule_of(exported, kSchemaCapsule);
}

std::string numbered(Fields fields) {
  int last_id = 0;
  assign_ids(fields, last_id);
  return schema_json({std::move(fields)});
}

nb::list rows_of(const std::vector<Batch>& batches, int64_t most) {
  nb::list rows;
  for (const Batch& batch : batches) {
    for (int64_t row = 0; row < batch->num_rows() && most > 0; ++row, --most) {
      nb::list cells;
      for (const ArrayPtr& column : batch->columns())
        cells.append(to_python(value_at(*column, row)));
      rows.append(cells);
    }
  }
  return rows;
}

arrow::FieldVector in_microseconds(arrow::FieldVector fields) {
  for (auto& field : fields) {
    auto type = field->type();
    const arrow::FieldVector children = in_microseconds(type->fields());
    switch (type->id()) {
      case arrow::Type::TIMESTAMP:
        if (const auto& time = static_cast<arrow::TimestampType&>(*type);
            time.unit() == arrow::TimeUnit::NANO)
          type = arrow::timestamp(arrow::TimeUnit::MICRO, time.timezone());
        break;
      case arrow::Type::STRUCT: type = arrow::struct_(children); break;
      case arrow::Type::LIST: type = arrow::list(children[0]); break;
      case arrow::Type::LARGE_LIST: type = arrow::large_list(children[0]); break;
      case arrow::Type::MAP: type = std::make_shared<arrow::MapType>(children[0]); break;
      default: break;
    }
    field = field->WithType(type);
  }
  return fields;
}

Stream without_nanoseconds(const Stream& given) {
  const auto schema = arrow::schema(in_microseconds(given.schema().fields()));
  const auto convert = [schema, next = import_stream(given.reader()).next]() -> Batch {
    const Batch batch = next();
    if (!batch) return nullptr;
    arrow::compute::CastOptions options;
    options.allow_time_truncate = true;
    arrow::ArrayVector columns = batch->columns();
    for (int at = 0; at < schema->num_fields(); ++at)
      columns[at] = unwrap(arrow::compute::Cast(*columns[at], schema->field(at)->type(), options));
    return arrow::RecordBatch::Make(schema, batch->num_rows(), std::move(columns));
  };
  return Stream(export_stream({schema, convert}));
}

}  // namespace

void bind_streams(nb::module_& module) {
  nb::class_<Stream>(module, "Stream")
      .def_static("of_capsule",
                  [](nb::handle capsule) {
                    ArrowStream rows;
                    *rows.get() =
                        std::exchange(*content_of<ArrowArrayStream>(capsule, kStreamCapsule), {});
                    return Stream(std::move(rows));
                  })
      .def(
          "__arrow_c_stream__",
          [](const Stream& self, nb::handle) {
            return capsule_of(*self.reader().get(), kStreamCapsule);
          },
          "requested_schema"_a.none() = nb::none())
      .def("__arrow_c_schema__", [](const Stream& self) { return schema_capsule(self.schema()); })
      .def("schema_json", [](const Stream& self) { return numbered(from_arrow(self.schema())); })
      .def("next_batch",
           [](const Stream& self) -> std::optional<Stream> {
             const Batch batch = self.next();
             if (!batch) return std::nullopt;
             return Stream(export_stream({batch->schema(), each_batch_of({batch})}));
           })
      .def("first_rows",
           [](const Stream& self, int64_t most) { return rows_of(self.peek(most), most); })
      .def_prop_ro(
          "has_nanoseconds",
          [](const Stream& self) {
            return !arrow::schema(in_microseconds(self.schema().fields()))->Equals(self.schema());
          })
      .def("without_nanoseconds", without_nanoseconds)
      .def_prop_ro("rows_read", &Stream::rows_read)
      .def("rethrow", &Stream::rethrow);

  module.def("variant_json", [](const nb::bytes& metadata, const nb::bytes& value) {
    const Value::List parts{std::string(view_of(metadata)), std::string(view_of(value))};
    return format_value(TypeId::kVariant, Value(parts));
  });
  module.def("schema_of_capsule", [](nb::handle capsule) {
    auto* exported = content_of<ArrowSchema>(capsule, kSchemaCapsule);
    return numbered(from_arrow(*unwrap(arrow::ImportSchema(exported), kInvalidArgument)));
  });
  module.def("schema_of_text",
             [](std::string_view text) { return numbered(Schema::parse(text).fields); });
  module.def("capsule_of_schema", [](const std::string& json) {
    return schema_capsule(*to_arrow(parse_schema(json).fields));
  });
}

}  // namespace nunatak::python

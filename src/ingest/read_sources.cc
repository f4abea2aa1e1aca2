#include "ingest/read_sources.h"

#include "base/parallel.h"
#include "base/text.h"
#include "data/file_format.h"
#include "engine/arrow_types.h"
#include "ingest/text_format.h"
#include "metadata/properties.h"
#include "types/values.h"

namespace nunatak {
namespace {

using enum TypeId;

constexpr size_t kSampleChunks = 2;
constexpr size_t kSampleChunkBytes = 512 << 10;

bool is_parquet(const Source& source) { return source.format == Source::Format::kParquet; }

// Each thread holds a chunk and its parsed rows, which may be several times its size.
size_t chunk_bytes(const Runtime& runtime) {
  return std::clamp<size_t>(runtime.memory_bytes / 64 / runtime.threads, 64 << 10, 4 << 20);
}

// The chunks of some text files, each with the format that reads it.
class Chunks {
 public:
  Chunks(std::span<const Source> sources, const LoadOptions& options, const Target* target,
         const Runtime& runtime, size_t bytes)
      : sources_(sources), options_(options), target_(target), runtime_(runtime), bytes_(bytes) {}

  const std::shared_ptr<TextFormat>& format() const { return format_; }

  std::optional<TextChunk> next() {
    while (reader_ || open_next()) {
      auto chunk = reader_->next([&](std::string_view text) { return format_->whole_rows(text); });
      if (chunk && format_->take_header(*chunk)) return chunk;
      if (!chunk) reader_.reset();
    }
    return std::nullopt;
  }

 private:
  bool open_next() {
    if (sources_.empty()) return false;
    const Source& source = sources_.front();
    sources_ = sources_.subspan(1);
    format_ = source.format == Source::Format::kCsv ? make_csv(options_, target_, runtime_)
                                                    : make_json_lines(target_);
    reader_ = std::make_shared<ChunkReader>(source, bytes_);
    reader_->skip_lines(options_.skip_lines);
    return true;
  }

  std::span<const Source> sources_;
  const LoadOptions& options_;
  const Target* target_;
  const Runtime& runtime_;
  size_t bytes_;
  std::shared_ptr<TextFormat> format_;
  std::shared_ptr<ChunkReader> reader_;
};

// Calls work(format, chunk, emit) for each chunk, on all threads.
template <typename T, typename Work>
std::shared_ptr<OrderedStream<T>> in_parallel(Chunks chunks, const Runtime& runtime, Work work) {
  const auto source = [chunks, &runtime, work]() mutable -> OrderedStream<T>::Job {
    runtime.check_interrupt();
    const auto chunk = chunks.next();
    if (!chunk) return {};
    return [work, chunk, format = chunks.format()](const OrderedStream<T>::Emit& emit) {
      work(*format, *chunk, emit);
    };
  };
  const size_t budget =
      std::min<size_t>(runtime.memory_bytes / 16, 2 * chunk_bytes(runtime) * runtime.threads);
  return std::make_shared<OrderedStream<T>>(source, runtime.threads, budget);
}

BatchSource read_text(std::span<const Source> sources, const LoadOptions& options,
                      const Runtime& runtime, const Target& target) {
  const auto stream = in_parallel<arrow::RecordBatch>(
      {sources, options, &target, runtime, chunk_bytes(runtime)}, runtime,
      [](const TextFormat& format, const TextChunk& chunk, const auto& emit) {
        const Batch batch = format.parse(chunk);
        if (batch->num_rows() > 0) emit(batch, bytes_of(batch));
      });
  return [stream] { return stream->next(); };
}

// Halves the batch until the first row that fails is alone, so as to name it.
Batch project_rows(const Projection& projection, const Batch& batch, const Source& source,
                   int64_t first_row) {
  try {
    return projection.apply(batch);
  } catch (const Error& error) {
    if (const int64_t half = batch->num_rows() / 2; half > 0) {
      project_rows(projection, batch->Slice(0, half), source, first_row);
      project_rows(projection, batch->Slice(half), source, first_row + half);
    }
    fail(error.code(), "{}, row {}, {}", source.name, first_row + 1, error.what());
  }
}

Rows open_parquet_rows(const Source& source, const Runtime& runtime) {
  return at_place(source.name, [&] { return read_whole_parquet(source.open(), runtime); });
}

BatchSource read_parquet(const Source& source, const Runtime& runtime, const Target& target) {
  const Rows rows = open_parquet_rows(source, runtime);
  const Projection projection =
      at_place(source.name, [&] { return Projection::by_name(*rows.schema, target.fields); });
  return [&source, rows, projection, rows_read = int64_t{0}]() mutable -> Batch {
    const Batch batch = at_place(source.name, rows.next);
    if (!batch) return nullptr;
    rows_read += batch->num_rows();
    return project_rows(projection, batch, source, rows_read - batch->num_rows());
  };
}

// Where two files differ past this, the values of the later one must fit the earlier's type.
void unite(Fields& united, const Fields& fields) {
  for (Field& field : united) field.required &= find_child(fields, field.name) != nullptr;
  for (const Field& field : fields) {
    const auto known = std::ranges::find(united, field.name, &Field::name);
    if (known == united.end()) {
      united.push_back(field);
      united.back().required = false;
      continue;
    }
    known->required &= field.required;
    if (!can_promote(known->type, field.type, kNewestFormatVersion)) continue;
    if (known->type.is_nested()) {
      unite(known->type.fields, field.type.fields);
    } else {
      known->type = field.type;
    }
  }
}

// Values that the older type cannot hold are refused when they are read.
void use_types_before_v3(Fields& fields) {
  for (Field& field : fields) {
    if (field.type.id == kUnknown) field.type = kString;
    if (is_nanoseconds(field.type)) field.type = is_zoned(field.type) ? kTimestampTz : kTimestamp;
    use_types_before_v3(field.type.fields);
  }
}

Fields parquet_columns(const Sources& sources, const Runtime& runtime, int format_version) {
  Fields united;
  for (const Source& source : sources) {
    if (!is_parquet(source)) continue;
    const auto schema = open_parquet_rows(source, runtime).schema;
    const Fields fields = at_place(source.name, [&] { return from_arrow(*schema); });
    if (united.empty()) {
      united = fields;
    } else {
      unite(united, fields);
    }
  }
  if (format_version < 3) use_types_before_v3(united);
  return united;
}

}  // namespace

Target infer_target(const Sources& sources, const LoadOptions& options, const Runtime& runtime,
                    Extent extent) {
  const int format_version = number_property(options.properties, "format-version").value_or(2);
  if (std::ranges::any_of(sources, is_parquet)) {
    return {parquet_columns(sources, runtime, format_version)};
  }
  TypeGuess rows;
  bool saw_every_row = true;
  if (extent == Extent::kSample) {
    Chunks chunks(sources, options, nullptr, runtime, kSampleChunkBytes);
    for (size_t count = 0; const auto chunk = chunks.next(); ++count) {
      saw_every_row = count < kSampleChunks;
      if (!saw_every_row) break;
      rows.merge(chunks.format()->guess(*chunk));
    }
    if (!saw_every_row && !rows.is_decided()) {
      return infer_target(sources, options, runtime, Extent::kEveryRow);
    }
  } else {
    const auto guesses = in_parallel<TypeGuess>(
        {sources, options, nullptr, runtime, chunk_bytes(runtime)}, runtime,
        [](const TextFormat& format, const TextChunk& chunk, const auto& emit) {
          emit(std::make_shared<TypeGuess>(format.guess(chunk)), 0);
        });
    while (const auto guess = guesses->next()) rows.merge(*guess);
  }
  rows.warn_of_odd_values(runtime);
  Target target{rows.columns(format_version), !saw_every_row};
  if (target.fields.empty()) fail(kInvalidArgument, "{} names no columns", sources[0].name);
  return target;
}

Rows read_sources(const Sources& sources, const LoadOptions& options, const Runtime& runtime,
                  const Target& target) {
  // Neighbouring text files share one stream, so that small ones are parsed side by side.
  const auto next = [&, rest = std::span(sources), current = BatchSource()]() mutable -> Batch {
    for (;;) {
      if (Batch batch = current ? current() : nullptr) return batch;
      current = nullptr;
      if (rest.empty()) return nullptr;
      const size_t texts = std::ranges::find_if(rest, is_parquet) - rest.begin();
      current = texts > 0 ? read_text(rest.first(texts), options, runtime, target)
                          : read_parquet(rest.front(), runtime, target);
      rest = rest.subspan(std::max<size_t>(texts, 1));
    }
  };
  return {to_arrow(target.fields), next};
}

}  // namespace nunatak

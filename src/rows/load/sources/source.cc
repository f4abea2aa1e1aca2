#include "rows/load/sources/source.h"

#include <sys/stat.h>

#include "kernel/io/concurrency.h"
#include "kernel/io/path.h"
#include "rows/spill/sort.h"

namespace nunatak {
namespace {

constexpr size_t kSourcesPerBatch = 4096;
constexpr int kKeyColumn = 1;

// Paths need not be UTF-8.
Batch to_batch(const std::vector<Source>& sources) {
  arrow::BinaryBuilder names, keys, etags;
  arrow::Int64Builder sizes, times;
  for (const Source& source : sources) {
    check(names.Append(source.name));
    check(keys.Append(source.key));
    check(sizes.Append(source.size));
    check(times.Append(source.modified_ms));
    check(etags.Append(source.etag));
  }
  arrow::FieldVector fields;
  arrow::ArrayVector columns;
  for (auto* builder :
       std::initializer_list<arrow::ArrayBuilder*>{&names, &keys, &sizes, &times, &etags}) {
    fields.push_back(arrow::field("", builder->type()));
    columns.push_back(unwrap(builder->Finish()));
  }
  return arrow::RecordBatch::Make(arrow::schema(fields), std::ssize(sources), columns);
}

SourceList::Cursor each_source(BatchSource batches) {
  return [batches = std::move(batches), columns = arrow::ArrayVector(),
          row = int64_t{0}]() mutable -> std::optional<Source> {
    for (; columns.empty() || row == columns[0]->length(); row = 0) {
      const Batch batch = batches();
      if (!batch) return std::nullopt;
      columns = batch->columns();
    }
    const int64_t at = row++;
    const auto text = [&](int i) {
      return static_cast<const arrow::BinaryArray&>(*columns[i]).GetString(at);
    };
    const auto number = [&](int i) {
      return static_cast<const arrow::Int64Array&>(*columns[i]).Value(at);
    };
    return Source{text(0), text(kKeyColumn), number(2), number(3), text(4)};
  };
}

}  // namespace

const std::string& Source::path() const { return scheme_of(key).empty() ? key : name; }

std::optional<Source> local_source(const std::string& path) {
  struct stat status{};
  if (stat(local_path(path).c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return Source{.name = path,
                .size = status.st_size,
                .modified_ms = status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1'000'000};
}

void check_unchanged(const Source& source) {
  if (source.pipe || !is_local(source.path())) return;
  const auto now = local_source(source.path());
  if (now && now->size == source.size && now->modified_ms == source.modified_ms) return;
  fail(kConflict,
       "another commit changed the same rows, and {} is not there to be read again as it was. "
       "Nothing was committed",
       source.name);
}

SourceList::SourceList(const Context& context)
    : context_(context), spool_(std::make_unique<Spool>(*context.runtime)) {}

void SourceList::add(Source source) {
  ++count_;
  bytes_ += source.size;
  if (source.pipe) pipes_[source.key] = source.pipe;
  newest_.push_back(std::move(source));
  if (newest_.size() == kSourcesPerBatch) spool_->add(to_batch(std::exchange(newest_, {})));
}

BatchSource SourceList::batches() const {
  return followed_by(spool_->read(), [this] { return each_batch_of({to_batch(newest_)}); });
}

SourceList::Cursor SourceList::read() const {
  return [this, next = each_source(batches())] {
    std::optional<Source> source = next();
    if (source && pipes_.contains(source->key)) source->pipe = pipes_.at(source->key);
    return source;
  };
}

void SourceList::sort_into(SourceList& out) const {
  const KeysOf keys_of = [](const Batch& batch) {
    return RowKeys({{batch->column(kKeyColumn)}}, batch->num_rows());
  };
  std::string last_key;
  for (const Cursor sorted = each_source(sort_rows(batches(), keys_of, *context_.runtime));
       std::optional<Source> source = sorted();) {
    if (std::exchange(last_key, source->key) != source->key) out.add(std::move(*source));
  }
}

}  // namespace nunatak

#include "rows/write/rolling_writer.h"

#include "kernel/base/text.h"
#include "kernel/io/concurrency.h"
#include "kernel/metadata/encryption.h"
#include "kernel/metadata/locations.h"
#include "rows/formats/page_marks.h"
#include "rows/formats/parquet/write/parquet_copy.h"

namespace nunatak {
namespace {

Fields without_unknown(const Fields& fields) {
  Fields stored;
  for (Field field : fields) {
    if (field.type.id == TypeId::kUnknown || field.id == page_marks().id) continue;
    const size_t needed = field.type.id == TypeId::kStruct ? 1 : field.type.fields.size();
    field.type.fields = without_unknown(field.type.fields);
    if (field.type.fields.size() < needed) {
      fail(kUnsupported, "the column {} cannot be stored, since nothing in it has a known type",
           excerpt(field.name));
    }
    stored.push_back(std::move(field));
  }
  return stored;
}

// For delete files, write.delete.X stands in for write.X.
Properties properties_for(Content content, const Properties& table) {
  constexpr std::string_view kOverride = "write.delete.";
  Properties properties = table;
  if (content == Content::kData) return properties;
  properties["write.target-file-size-bytes"] = std::to_string(64 << 20);
  for (const auto& [key, value] : table) {
    if (key.starts_with(kOverride)) properties["write." + key.substr(kOverride.size())] = value;
  }
  return properties;
}

// Foreign exceptions from writing are about storage or memory, not about damaged input.
template <typename Body>
void writing(const DataFile& file, Body body) {
  try {
    body();
  } catch (const std::exception&) {
    rethrow_at(file.path, kIo);
  }
}

}  // namespace

NewFiles::NewFiles(Context context, MetadataPtr table)
    : context_(std::move(context)),
      table_(std::move(table)),
      uuid_(context_.runtime->random_uuid()) {
  constexpr int kUsualLevel = 3;
  const auto level =
      parse_number<int>(text_property(table_->properties, "write.parquet.compression-level"));
  if (level.value_or(0) <= kUsualLevel)
    packed_pages_ = std::make_shared<PackedPages>(*context_.runtime);
}

NewFiles::~NewFiles() { remove_all_quietly(*context_.io, paths_); }

void NewFiles::adopt(const std::string& path) {
  const std::lock_guard lock(mutex_);
  paths_.push_back(path);
}

std::unique_ptr<OutputFile> NewFiles::create(DataFile& file) {
  {
    const std::lock_guard lock(mutex_);
    const std::string name =
        str("{}-{:05}{}.{}", uuid_, paths_.size(), file.content == Content::kData ? "" : "-deletes",
            to_lower(name_of(file.format)));
    // One Puffin file serves every partition.
    file.path = data_location(
        *table_, file.is_deletion_vector() ? PartitionSpec() : table_->spec(file.spec_id),
        file.partition, name);
    paths_.push_back(file.path);
  }
  return context_.io->create(file.path);
}

FileRecipe::FileRecipe(const NewFiles& files, Content content, const Fields& fields)
    : request{.fields = without_unknown(fields),
              .properties = properties_for(content, files.table().properties),
              .runtime = files.context().runtime},
      batch_fields(request.fields),
      metrics(metrics_modes(files.table(), request.fields)),
      target_bytes(size_property(request.properties, "write.target-file-size-bytes", 512 << 20)) {
  if (request.fields.empty()) fail(kUnsupported, "rows need a column of a known type to be stored");
  if (find_field(fields, page_marks().id) != nullptr) {
    batch_fields.push_back(page_marks());
    request.packed_pages = files.packed_pages();
  }
  blank.content = content;
  blank.format = parse_file_format(
      choice_property(request.properties, "write.format.default", {"parquet", "orc", "avro"}));
}

RollingWriter::RollingWriter(NewFiles& files, const FileRecipe& recipe, int spec_id,
                             std::vector<Value> partition)
    : new_files_(files),
      recipe_(recipe),
      blank_(recipe.blank),
      memory_(files.context().runtime->memory, Share::kQuarter) {
  blank_.spec_id = spec_id;
  blank_.partition = std::move(partition);
}

void RollingWriter::open_file(bool alone) {
  WriteRequest request = recipe_.request;
  request.may_use_threads = alone;
  request.key = key_ = new_file_key(new_files_.table());
  request.memory_bytes = memory_limit_ = memory_.limit() / (alone ? 1 : request.runtime->threads());
  DataFile& file = files_.emplace_back(blank_);
  writing(file, [&] { writer_ = create_file(file.format, new_files_.create(file), request); });
  metrics_.emplace(recipe_.request.fields, recipe_.metrics);
}

void RollingWriter::write(const BatchSource& rows, bool alone) {
  const auto stored_columns = static_cast<int>(recipe_.request.fields.size());
  while (const Batch batch = rows()) {
    new_files_.context().runtime->check_interrupt();
    if (batch->num_columns() == stored_columns) {
      write_run(batch, alone);
      continue;
    }
    const Batch stored = unwrap(batch->RemoveColumn(stored_columns));
    const auto& marks = static_cast<const arrow::Int32Array&>(*batch->column(stored_columns));
    int64_t first = 0;
    for (int64_t row = 0; row < marks.length(); ++row) {
      ++rows_since_mark_;
      if (marks.Value(row) == kNoMark || marks.IsNull(row)) continue;
      // Where rows were sorted or mostly deleted, the marks would only make pages small.
      if (std::exchange(rows_since_mark_, 0) < kUsualPageRows / 4 &&
          marks.Value(row) == kStartsPage)
        continue;
      write_run(stored->Slice(first, row - first), alone);
      first = row;
      if (writer_)
        writing(files_.back(),
                [&] { writer_->mark_page_start(marks.Value(row) == kStartsRowGroup); });
    }
    write_run(stored->Slice(first), alone);
  }
}

void RollingWriter::write_run(const Batch& batch, bool alone) {
  for (int64_t row = 0; row < batch->num_rows();) {
    if (!writer_) open_file(alone);
    const int64_t room = recipe_.target_bytes - writer_->estimated_size();
    const Batch part = batch->Slice(row, rows_before_check(batch, room));
    writing(files_.back(), [&] { writer_->write(part); });
    metrics_->add(part, writer_->takes_tallies());
    row += part->num_rows();
    count_written(part->num_rows());
  }
}

void RollingWriter::write_copy(const GroupCopy& copy, const BatchSource& others, bool alone) {
  new_files_.context().runtime->check_interrupt();
  if (!writer_) open_file(alone);
  writer_->write_copy(copy, map_batches(others, [&](const Batch& batch) {
                        metrics_->add(batch, true);
                        return batch;
                      }));
  const RowRange rows = copy.file.rows(copy.group);
  count_written(rows.end - rows.begin);
}

void RollingWriter::count_written(int64_t rows) {
  files_.back().record_count += rows;
  memory_.resize(std::min(writer_->estimated_size(), memory_limit_));
  if (writer_->estimated_size() >= recipe_.target_bytes || writer_->is_full()) close_file();
}

void RollingWriter::flush() {
  if (writer_) writing(files_.back(), [&] { writer_->flush(); });
  memory_.resize(0);
}

void RollingWriter::close_file() {
  if (!writer_) return;
  DataFile& file = files_.back();
  WrittenFile written;
  writing(file, [&] { written = std::exchange(writer_, nullptr)->close(); });
  file.size_bytes = written.size_bytes;
  file.key_metadata = key_.metadata(file.size_bytes);
  file.split_offsets = std::move(written.split_offsets);
  metrics_->add(written.tallies);
  file.metrics = metrics_->finish(written.column_sizes);
  metrics_.reset();
  memory_.resize(0);
}

std::vector<DataFile> RollingWriter::finish() {
  close_file();
  return std::move(files_);
}

}  // namespace nunatak

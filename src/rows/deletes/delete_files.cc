#include "rows/deletes/delete_files.h"

#include "kernel/crypto/gcm_stream.h"
#include "kernel/io/concurrency.h"
#include "kernel/metadata/encryption.h"
#include "kernel/puffin/deletion_vector.h"
#include "kernel/types/reserved_fields.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/formats/stored_file.h"

namespace nunatak {
namespace {

std::vector<DataFile> write_vectors(NewFiles& files, const std::vector<DeletedRows>& deleted) {
  DataFile puffin{.content = Content::kPositionDeletes, .format = FileFormat::kPuffin};
  const FileKey key = new_file_key(files.table());
  DeletionVectorWriter writer(encrypting(files.create(puffin), key));
  std::vector<DataFile> vectors;
  for (const auto& [data_file, positions] : deleted) {
    const BlobPlace place = writer.add(data_file->path, *positions);
    DataFile& vector = vectors.emplace_back(puffin);
    vector.spec_id = data_file->spec_id;
    vector.partition = data_file->partition;
    vector.record_count = positions->size();
    vector.referenced_data_file = data_file->path;
    vector.content_offset = place.offset;
    vector.content_size = place.size;
  }
  const int64_t size = size_as_stored(key, writer.close());
  for (DataFile& vector : vectors) {
    vector.size_bytes = size;
    vector.key_metadata = key.metadata(size);
  }
  return vectors;
}

std::vector<DataFile> write_delete_files(NewFiles& files, const std::vector<DeletedRows>& deleted) {
  const bool by_file = choice_property(files.table().properties, "write.delete.granularity",
                                       {"file", "partition"}) == "file";
  std::map<std::string, size_t> numbers;
  std::vector<std::vector<DeletedRows>> groups;
  for (const DeletedRows& rows : deleted) {
    const std::string key = by_file ? rows.data_file->path : rows.data_file->partition_key();
    const auto [found, is_new] = numbers.try_emplace(key, groups.size());
    if (is_new) groups.emplace_back();
    groups[found->second].push_back(rows);
  }

  const FileRecipe recipe(files, Content::kPositionDeletes, reserved::position_delete());
  std::vector<std::vector<DataFile>> written(groups.size());
  for_each_file(*files.context().io, *files.context().runtime, files.table().location,
                groups.size(), [&](size_t i) {
                  const DataFile& first = *groups[i][0].data_file;
                  RollingWriter writer(files, recipe, first.spec_id, first.partition);
                  for (const DeletedRows& rows : groups[i])
                    writer.write(position_delete_rows(rows), false);
                  written[i] = writer.finish();
                });
  std::vector<DataFile> all;
  for (auto& group : written) std::ranges::move(group, std::back_inserter(all));
  for (DataFile& file : all) file.referenced_data_file = file.target();
  return all;
}

}  // namespace

BatchSource position_delete_rows(const DeletedRows& deleted) {
  return [deleted, left = deleted.positions->size(), from = int64_t{0}]() mutable -> Batch {
    if (left == 0) return nullptr;
    arrow::Int64Builder builder;
    deleted.positions->for_each(from, from + kBatchRows,
                                [&](int64_t position) { check(builder.Append(position)); });
    from += kBatchRows;
    const ArrayPtr positions = unwrap(builder.Finish());
    left -= positions->length();
    const ArrayPtr paths =
        constant_array(TypeId::kString, deleted.data_file->path, positions->length());
    return arrow::RecordBatch::Make(to_arrow(reserved::position_delete()), positions->length(),
                                    {paths, positions});
  };
}

PositionSet read_vector(const Context& context, const DataFile& vector, const InputFile* puffin) {
  return at_place(vector.path, [&] {
    PositionSet positions = read_deletion_vector(
        puffin != nullptr ? *puffin : *open_puffin_file(context, vector),
        {vector.content_offset.value_or(-1), vector.content_size.value_or(-1)});
    check_row_count(context, vector, positions.size());
    return positions;
  });
}

void read_position_deletes(const Context& context, const DataFile& delete_file,
                           const std::function<void(std::string_view, int64_t)>& visit) {
  if (delete_file.is_deletion_vector()) {
    const std::string data_path = delete_file.target().value_or("");
    return read_vector(context, delete_file).for_each(0, INT64_MAX, [&](int64_t position) {
      visit(data_path, position);
    });
  }
  StoredFile(context, delete_file).read_all(reserved::position_delete(), [&](const Batch& batch) {
    const auto paths = std::static_pointer_cast<arrow::StringArray>(batch->column(0));
    const auto* positions = batch->column_data(1)->GetValues<int64_t>(1);
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      if (positions[row] < 0) fail(kCorrupt, "{} holds a negative position", delete_file.path);
      visit(paths->GetView(row), positions[row]);
    }
  });
}

std::vector<DataFile> write_position_deletes(NewFiles& files, std::vector<DeletedRows> deleted) {
  if (deleted.empty()) return {};
  std::ranges::sort(deleted, {},
                    [](const DeletedRows& rows) -> auto& { return rows.data_file->path; });
  return files.table().format_version > 2 ? write_vectors(files, deleted)
                                          : write_delete_files(files, deleted);
}

}  // namespace nunatak

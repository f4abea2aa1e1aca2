#include "rows/formats/stored_file.h"

#include <unordered_set>

#include "kernel/base/text.h"
#include "kernel/crypto/gcm_stream.h"
#include "kernel/metadata/properties.h"

namespace nunatak {
namespace {

// With no name mapping either, Java numbers Parquet's columns in order and matches others by name.
void guess_ids(SourceColumns& columns, FileFormat format, const Fields& fields) {
  NameMapping mapping;
  extend_mapping(mapping, fields);
  if (format == FileFormat::kParquet) {
    for (size_t i = 0; i < columns.size(); ++i) {
      const auto field = std::ranges::find(fields, i + 1, &Field::id);
      columns[i].name = field != fields.end() ? field->name : "";
    }
  }
  apply_name_mapping(columns, mapping);
}

FileKey key_of(const DataFile& file) {
  FileKey key = FileKey::parse(file.key_metadata);
  if (!key.stored_size) key.stored_size = file.size_bytes;
  return key;
}

// As it is stored. Writers have recorded wrong sizes, so for a file in clear that is a warning.
std::shared_ptr<InputFile> open_listed(const Context& context, const DataFile& file) {
  std::shared_ptr<InputFile> input = context.io->open_expecting(file.path, file.size_bytes);
  if (input->size() != file.size_bytes && !key_of(file)) {
    context.runtime->warn(str("{} has {} bytes, but its manifest says {}", file.path, input->size(),
                              file.size_bytes));
  }
  return input;
}

}  // namespace

std::shared_ptr<InputFile> open_puffin_file(const Context& context, const DataFile& vector) {
  return at_place(vector.path,
                  [&] { return decrypting(open_listed(context, vector), key_of(vector)); });
}

void check_row_count(const Context& context, const DataFile& file, int64_t rows) {
  if (file.record_count < 0 || file.record_count == rows) return;
  const std::string problem =
      str("{} has {} rows, but its manifest says {}", file.path, rows, file.record_count);
  if (file.content == Content::kData) fail(kCorrupt, "{}", problem);
  context.runtime->warn(problem);
}

StoredFile::StoredFile(const Context& context, const DataFile& file, const TableMetadata* table,
                       bool uses_cache)
    : context_(context), path_(file.path) {
  at_place(path_, [&] {
    auto input = open_listed(context, file);
    const int64_t size = input->size();
    reader_ = open_file(file.format, std::move(input), key_of(file),
                        uses_cache ? context.hot_data : nullptr);
    columns_ = reader_->columns();
    // Either figure alone may be wrongly recorded. Both short is a file that has lost its end.
    if (file.content != Content::kData && size < file.size_bytes &&
        row_count() < file.record_count) {
      fail(kCorrupt,
           "the delete file is cut short: it has {} rows in {} bytes, but its manifest says {} in "
           "{}",
           row_count(), size, file.record_count, file.size_bytes);
    }
    check_row_count(context, file, row_count());
    if (table == nullptr || has_any_id(columns_)) return;
    if (const std::string mapping = text_property(table->properties, kNameMappingProperty);
        !mapping.empty()) {
      return apply_name_mapping(columns_, parse_name_mapping(mapping));
    }
    context.runtime->warn(str("{} has no field ids and the table no {}, so its columns are guessed",
                              path_, kNameMappingProperty));
    guess_ids(columns_, file.format, table->schema().fields);
  });
}

void StoredFile::require_columns(const std::vector<int>& ids, const TableMetadata& table,
                                 int spec_id) const {
  std::unordered_set<int> stored;
  const std::function<void(const SourceColumns&)> collect = [&](const SourceColumns& columns) {
    for (const SourceColumn& column : columns) {
      stored.insert(column.id);
      collect(column.children);
    }
  };
  collect(columns_);
  for (const PartitionField& field : table.spec(spec_id).fields) {
    if (field.transform == Transform())
      stored.insert(field.source_id);  // The manifest has its value.
  }
  for (const int id : ids) {
    if (stored.contains(id)) continue;
    // Nothing reads a column that was dropped.
    const FieldPath column = find_path(table.schema().fields, id);
    if (column.empty()) continue;
    fail(kCorrupt, "{}: it lacks the column {}, whose values its manifest counts", path_,
         excerpt(dotted_name(column)));
  }
}

void StoredFile::fit_segments(const SourceColumns& columns, int64_t bytes_each) {
  at_place(path_, [&] { reader_->fit_segments(columns, bytes_each); });
}

RowRuns StoredFile::open(size_t segment, const ReadRequest& request,
                         const Projection& projection) const {
  return [this, &request, &projection,
          runs = at_place(path_, [&] { return reader_->open(segment, request); })] {
    context_.runtime->check_interrupt();
    return at_place(path_, [&]() -> RowRun {
      const auto [stored, first_row] = runs();
      if (!stored) return {};
      return {request.keeps_compact ? projection.apply_keeping_compact(stored)
                                    : projection.apply(stored),
              first_row};
    });
  };
}

void StoredFile::read_all(const Fields& fields,
                          const std::function<void(const Batch&)>& emit) const {
  const ReadRequest request{.columns = select_columns(columns_, fields), .wanted = fields};
  const Projection projection(request.columns, fields);
  for (size_t segment = 0; segment < segment_count(); ++segment) {
    read(segment, request, projection, [&](const Batch& batch, int64_t) { emit(batch); });
  }
}

}  // namespace nunatak

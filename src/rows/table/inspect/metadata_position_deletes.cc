// The metadata table that is made from the rows of position delete files and deletion vectors.
#include "kernel/manifest/entry_schema.h"
#include "kernel/types/reserved_fields.h"
#include "rows/arrow/cells.h"
#include "rows/deletes/delete_files.h"
#include "rows/formats/stored_file.h"
#include "rows/table/inspect/metadata_rows.h"

namespace nunatak {
namespace {

using enum TypeId;

// What a delete file may hold. Few writers store the deleted row.
Fields stored_fields(const TableMetadata& table) {
  Fields fields = reserved::position_delete();
  fields.push_back({reserved::kDeletedRow, "row", Type::struct_of(table.schema().fields)});
  return fields;
}

void visit_deletes(const Inspection& inspection, const DataFile& file, const AddRow& visit) {
  if (file.is_deletion_vector()) {
    return read_position_deletes(inspection.context, file,
                                 [&](std::string_view path, int64_t position) {
                                   visit({std::string(path), position, Value()});
                                 });
  }
  StoredFile(inspection.context, file)
      .read_all(stored_fields(inspection.table()), [&](const Batch& batch) {
        for (int64_t row = 0; row < batch->num_rows(); ++row) {
          Value::List values;
          for (const ArrayPtr& column : batch->columns()) values.push_back(value_at(*column, row));
          visit(std::move(values));
        }
      });
}

void add_deletes(const Inspection& inspection, const ManifestReader& reader,
                 const PartitionLayout& layout, const AddRow& add) {
  if (!reader.entry().is_live() || reader.entry().file.content != Content::kPositionDeletes) return;
  const DataFile file = reader.whole_entry().file;
  Value::List about_file;
  if (!layout.is_empty()) about_file.emplace_back(layout.widen(file.partition));
  about_file.insert(about_file.end(), {file.spec_id, file.path});
  if (inspection.table().format_version > 2) {
    // Java gives a whole file's size where there is no blob.
    about_file.insert(about_file.end(),
                      {or_null(file.content_offset), file.content_size.value_or(file.size_bytes)});
  }
  visit_deletes(inspection, file, [&](Value::List row) {
    row.insert(row.end(), about_file.begin(), about_file.end());
    add(std::move(row));
  });
}

}  // namespace

MetadataTable position_deletes_table(const Inspection& inspection) {
  Fields fields = stored_fields(inspection.table());
  if (const Fields partition = inspection.table().all_partition_fields(); !partition.empty()) {
    fields.push_back(required("partition", Type::struct_of(partition)));
  }
  fields.insert(fields.end(), {required("spec_id", kInt), required("delete_file_path", kString)});
  if (inspection.table().format_version > 2) {
    fields.insert(fields.end(),
                  {optional("content_offset", kLong), optional("content_size_in_bytes", kLong)});
  }
  return table_of_entries(inspection, std::move(fields), Listing::kDeletes, add_deletes);
}

}  // namespace nunatak

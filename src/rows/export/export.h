// Rows as plain files, outside any table.
#pragma once

#include "rows/formats/file_format.h"
#include "rows/table/impl.h"

namespace nunatak {

struct ExportOptions {
  std::string format;  // parquet, orc, avro, csv or json. The path's ending tells if it is empty.
  std::string compression;  // Of the first three.
  bool has_header = true;   // Of CSV.
  // With these the path is a folder. Each gives a level of name=value folders, and is in no file.
  std::vector<std::string> partition_by;
  bool appends = false;  // That folder may have files already.
};

struct ExportResult {
  int64_t rows = 0;
  int64_t files = 0;
};

// It never replaces a file. After a failure it removes those that it wrote, and no other.
class Export {
 public:
  // Throws for wrong options, and for a path that is taken or lies in a table's folder.
  Export(const Catalog& catalog, const std::string& path, Fields fields, ExportOptions options);

  ExportResult write(const BatchSource& rows) const;

 private:
  ExportResult write_partitions(const BatchSource& rows) const;
  std::string folder_for(const std::vector<Value>& partition) const;

  Context context_;
  std::string path_;
  Fields fields_;
  ExportOptions options_;
  std::vector<int> partition_ids_;
};

// One whole file, in a format that `options` names. Gives the number of rows.
int64_t write_rows(const Fields& fields, const BatchSource& rows, std::unique_ptr<OutputFile> file,
                   const ExportOptions& options, const std::shared_ptr<Runtime>& runtime);

}  // namespace nunatak

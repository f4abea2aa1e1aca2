// DuckDB's chunks become batches with Iceberg's types.

#include <arrow/c/bridge.h>
#include <duckdb/common/arrow/arrow_appender.hpp>
#include <duckdb/common/arrow/arrow_converter.hpp>

#include "engine/duckdb_bridge.h"
#include "engine/projection.h"

namespace nunatak {
namespace {

class ChunkConverter {
 public:
  ChunkConverter(db::ClientContext& context, const Fields& fields,
                 std::function<db::unique_ptr<db::DataChunk>()> fetch)
      : fetch_(std::move(fetch)),
        context_(context),
        properties_(context.GetClientProperties()),
        projection_(columns_of(fields), fields) {
    // DuckDB would export a uuid as text.
    const auto as_exported = [&](const Type& type) {
      has_times_ |= type.id == TypeId::kTime;
      return type.id == TypeId::kUuid ? TypeId::kBinary : type;
    };
    for (const Field& field : fields)
      types_.push_back(to_duckdb(map_primitives(field.type, as_exported)));
    ArrowSchema schema;
    db::ArrowConverter::ToArrowSchema(&schema, types_, db::vector<std::string>(types_.size(), "c"),
                                      properties_);
    schema_ = unwrap(arrow::ImportSchema(&schema));
  }

  Batch next() {
    db::ArrowAppender appender(types_, rows_wanted_, properties_, {});
    while (!ended_ && appender.RowCount() < rows_wanted_) {
      const auto chunk = fetch_();
      ended_ = !chunk || chunk->size() == 0;
      if (!ended_) append(*chunk, appender);
    }
    if (appender.RowCount() == 0) return nullptr;
    ArrowArray array = appender.Finalize();
    const Batch batch = unwrap(arrow::ImportRecordBatch(&array, schema_));
    if (has_times_) check(batch->ValidateFull(), kInvalidArgument);  // DuckDB allows 24:00:00.
    rows_wanted_ = rows_within(batch, kBatchBytes);
    return projection_.apply(batch);
  }

 private:
  void append(db::DataChunk& chunk, db::ArrowAppender& appender) const {
    for (size_t i = 0; i < types_.size(); ++i) {
      if (chunk.data[i].GetType() == types_[i]) continue;
      db::Vector converted(types_[i], chunk.size());
      db::VectorOperations::Cast(context_, chunk.data[i], converted, chunk.size());
      converted.Flatten(chunk.size());
      chunk.data[i].ReferenceAndSetType(converted);
    }
    appender.Append(chunk, 0, chunk.size(), chunk.size());
  }

  std::function<db::unique_ptr<db::DataChunk>()> fetch_;  // It keeps the context alive.
  db::ClientContext& context_;
  db::ClientProperties properties_;
  Projection projection_;
  db::vector<db::LogicalType> types_;
  std::shared_ptr<arrow::Schema> schema_;
  db::idx_t rows_wanted_ = 1;  // Until a batch has shown how wide the rows are.
  bool has_times_ = false;
  bool ended_ = false;
};

}  // namespace

QueryRows rows_of_chunks(db::ClientContext& context, Fields fields,
                         std::function<db::unique_ptr<db::DataChunk>()> fetch) {
  const auto converter = std::make_shared<ChunkConverter>(context, fields, std::move(fetch));
  return {std::move(fields), [converter] { return converter->next(); }};
}

}  // namespace nunatak

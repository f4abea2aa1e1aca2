// What the plan of a scan hands to the code that reads its rows.
#pragma once

#include "sql/duckdb/duckdb_bridge.h"

namespace nunatak {

// Past the ids that DuckDB gives a meaning to.
inline db::column_t hidden_id(size_t index) { return db::VIRTUAL_COLUMN_START + 100 + index; }

struct ScanBinding : db::TableFunctionData {
  ScanBinding(db::ClientContext& context, size_t index)
      : source(index), relation(std::get<0>(QueryState::of(context).query.sources.at(index))) {}

  db::unique_ptr<db::FunctionData> Copy() const override {
    return db::make_uniq<ScanBinding>(*this);
  }

  // Null for the column of no content that a count reads.
  const Field* field(db::column_t id) const {
    if (id == db::COLUMN_IDENTIFIER_EMPTY) return nullptr;
    return db::IsVirtualColumn(id) ? &relation->hidden.at(id - hidden_id(0))
                                   : &relation->columns.at(id);
  }

  FilterConverter converter(db::ClientContext& context,
                            const db::vector<db::ColumnIndex>& read) const {
    FilterConverter made{context, relation->columns};
    for (const db::ColumnIndex& column : read) made.positions.push_back(column.GetPrimaryIndex());
    return made;
  }

  size_t source;
  std::shared_ptr<const Relation> relation;
  Expression hint;
  std::string conditions;  // What the hint was made from.
  QueryRead read;          // Its goal holds only if the filters in the scan itself are exact.
  bool shares_dictionaries = false;
};

// Whether it may be run on values that no row has: none of its functions fails without saying so.
bool is_safe_on_any_value(const db::Expression& expression);
void share_dictionaries_if_safe(db::LogicalOperator& plan);

// Tells each scan which paths of its variants the plan names, where it names nothing else of them.
void note_variant_paths(db::LogicalOperator& plan);
// Set if the condition tests only the value at one path of a variant, cast to one type.
std::optional<VariantFilter> variant_filter_of(const FilterConverter& converter,
                                               const db::Expression& condition);

// Gives the function its callbacks for starting a scan, and for each thread's part in one.
void set_reading_callbacks(db::TableFunction& function);

}  // namespace nunatak

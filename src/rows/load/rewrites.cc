#include "rows/load/rewrites.h"

#include "kernel/base/lexer.h"
#include "kernel/base/text.h"
#include "kernel/catalog/loaded_table.h"
#include "kernel/metadata/properties.h"
#include "kernel/types/fit.h"
#include "kernel/types/values.h"
#include "rows/load/columns.h"
#include "rows/table/edits/column_rewrite.h"

namespace nunatak {
namespace {

using enum TypeId;

// Another engine that is still writing the old column would have its values dropped.
bool is_only_ours(const TableMetadata& table) {
  return std::ranges::all_of(table.snapshots, [](const auto& snapshot) {
    return text_property(snapshot->summary, "engine-name") == "nunatak";
  });
}

}  // namespace

std::string rewrite_statement(const Table& table, const Field& column) {
  const std::string obstacle = obstacle_to_rewrite(table.impl().metadata(), column);
  return str("ALTER TABLE {} REWRITE COLUMN {} AS {}{}", table.name(), quote_name(column.name),
             column.type.to_string(), obstacle.empty() ? "" : " -- refused while " + obstacle);
}

Rewrites::Rewrites(const LoadPlan& plan, const Target& target) {
  for (const Field& misfit : plan.table ? target.misfits : Fields()) {
    const TableMetadata& table = plan.table->impl().metadata();
    const Field* old = match_column(table.schema().fields, misfit.name);
    if (old == nullptr || can_promote(old->type, misfit.type, table.format_version)) continue;
    Field column = *old;
    const bool keeps_kind = misfit.type.id != kBoolean &&
                            fit_of(old->type, misfit.type) != Fit::kNever &&
                            !can_promote(misfit.type, old->type, table.format_version);
    column.type = !keeps_kind ? kString : misfit.type.id == kFloat ? kDouble : misfit.type;

    const WriteOptions& write = plan.options.write;
    // With a file for rejects, text among numbers is taken for a bad row.
    const bool is_wanted = (old->type.id == kInt || old->type.id == kLong) &&
                           (is_number(column.type) || plan.options.rejects.empty());
    const bool is_safe = obstacle_to_rewrite(table, *old).empty() &&
                         !is_partition_source(table, old->id) && is_only_ours(table) &&
                         write.branch == kMainBranch && write.wap_id.empty();
    if (is_wanted && is_safe) {
      columns.push_back(column);
    } else if (advice.empty()) {
      advice = rewrite_statement(*plan.table, column);
    }
  }
}

}  // namespace nunatak

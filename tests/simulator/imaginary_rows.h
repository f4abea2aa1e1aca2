// The resolver's view of the imaginary files.
#pragma once

#include "kernel/commit/resolver.h"
#include "simulator/contents.h"

namespace nunatak::test {

class ImaginaryRows final : public RowAccess {
 public:
  ImaginaryRows(Contents& contents, Dice& dice, Context context, Tally& tally)
      : contents_(contents), dice_(dice), context_(std::move(context)), tally_(tally) {}

  std::vector<PositionSet> deleted_positions(const MetadataPtr& table,
                                             const std::vector<TaskPtr>& tasks) override;
  bool differ(const MetadataPtr& table, const ChangedRows& sides) override;
  Copies find_copies(const MetadataPtr& table, const RowPlaces& rows,
                     const RowPlaces& files) override;
  WrittenDeletes write_deletes(const MetadataPtr& table, const RowPlaces& rows) override;

  // The files' tasks know their filter only as a residual, which imaginary rows cannot evaluate.
  std::function<bool(const Record&)> is_read = [](const Record&) { return true; };

 private:
  Contents& contents_;
  Dice& dice_;
  Context context_;
  Tally& tally_;
};

}  // namespace nunatak::test

// The caller's own rows, as queries scan them.

#include "kernel/base/text.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/projection.h"
#include "rows/spill/spool.h"
#include "sql/session/relations.h"

namespace nunatak::sql {
namespace {

class FrameRelation : public Relation {
 public:
  FrameRelation(const std::string& title, Frame frame, const Runtime& runtime)
      : frame_(std::move(frame)), unread_(import_stream(frame_.open())), runtime_(runtime) {
    name = title;
    schema_ = unread_.schema;
    columns = at_place(title, [&] { return from_arrow(*schema_); });
    int last_id = 0;
    assign_ids(columns, last_id);
  }

  int64_t estimate_rows() const override { return frame_.rows.value_or(kGuessedRows); }

  BatchSource read(const Fields& wanted, const Expression&) const override {
    std::vector<int> chosen;
    arrow::FieldVector given;
    for (const Field& field : wanted) {
      chosen.push_back(
          static_cast<int>(std::ranges::find(columns, field.id, &Field::id) - columns.begin()));
      given.push_back(schema_->field(chosen.back()));
    }
    return map_batches(
        in_usual_sizes(all_rows()),
        [chosen, typed = Projection::by_name(arrow::Schema(given), wanted)](const Batch& batch) {
          return typed.apply(unwrap(batch->SelectColumns(chosen)));
        });
  }

  std::vector<std::string> explain(const Expression&) const override { return {}; }

 private:
  BatchSource all_rows() const {
    const std::lock_guard lock(mutex_);
    if (frame_.rows) return unread_.next ? std::exchange(unread_.next, {}) : reopened();
    // A query may scan its source twice, and this one can be read only once.
    if (!kept_) kept_ = std::make_shared<KeptRows>(std::move(unread_), runtime_);
    return kept_->read().next;
  }

  BatchSource reopened() const {
    Rows rows = import_stream(frame_.open());
    if (!rows.schema->Equals(*schema_)) {
      fail(kInvalidArgument, "{} changed while a statement read it", excerpt(name));
    }
    return std::move(rows.next);
  }

  Frame frame_;
  std::shared_ptr<arrow::Schema> schema_;
  mutable std::mutex mutex_;
  mutable Rows unread_;
  const Runtime runtime_;
  mutable std::shared_ptr<KeptRows> kept_;
};

}  // namespace

std::shared_ptr<Relation> frame_relation(const std::string& name, Frame frame,
                                         const Runtime& runtime) {
  return std::make_shared<FrameRelation>(name, std::move(frame), runtime);
}

}  // namespace nunatak::sql

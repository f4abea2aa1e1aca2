// Rows that have types of their own become the target's.

#include "kernel/base/text.h"
#include "kernel/types/fit.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/convert.h"
#include "rows/arrow/projection.h"
#include "rows/load/columns.h"
#include "rows/load/fills.h"
#include "rows/load/sources/formats.h"

namespace nunatak {
namespace {

std::string text_of_row(const Batch& row) {
  JsonWriter out;
  out.begin_object();
  for (int i = 0; i < row->num_columns(); ++i) {
    const ArrayPtr cell = plain_array(row->column(i));
    out.key(row->column_name(i));
    cell->IsNull(0) ? out.raw("null") : out.value(unwrap(cell->GetScalar(0))->ToString());
  }
  return out.end_object().take();
}

std::shared_ptr<arrow::Schema> with_distinct_names(const arrow::Schema& schema) {
  std::vector<std::string> names = schema.field_names();
  make_names_distinct(names);
  return unwrap(schema.WithNames(names));
}

class TypedSource : public OpenSource, public std::enable_shared_from_this<TypedSource> {
 public:
  TypedSource(const Reading& reading, const Source& source, Rows rows)
      : reading_(reading),
        name_(source.name),
        schema_(with_distinct_names(*rows.schema)),
        batches_(in_usual_sizes(std::move(rows.next))),
        fills_(reading, source, {}) {
    if (!reading.is_guessing) at_place(name_, [&] { bind(); });
  }

  Piece next() override {
    const bool is_first = !std::exchange(has_begun_, true);
    const auto self = shared_from_this();
    if (reading_.is_guessing) {
      return is_first ? Piece([self](PieceOutput& out) { self->declare(out.evidence); }) : Piece();
    }
    const Batch batch = at_place(name_, batches_);
    if (!batch) return is_first ? Piece([](Parsed&) {}) : Piece();
    return [self, batch,
            first_row = std::exchange(rows_, rows_ + batch->num_rows())](PieceOutput& out) {
      out.bytes += bytes_of(batch);
      self->project(batch, first_row, out);
    };
  }

  void describe(Dialect&) override {}

 private:
  void declare(Evidence& evidence) const {
    Evidence own{.declared = at_place(name_, [&] { return from_arrow(*schema_); })};
    for (const auto& column : schema_->fields()) {
      if (column->type()->id() != arrow::Type::DURATION) continue;
      reading_.notes.warn(
          "duration", str("{}: Iceberg has no durations, so column {} is loaded as seconds", name_,
                          excerpt(column->name())));
    }
    if (reading_.target != nullptr && reading_.options.evolve) find_misfits(own);
    fills_.observe(own.text);
    own.text.place_doubts(name_);
    evidence.merge(own);
  }

  // Only its values tell whether a column must change: pandas makes doubles of whole numbers.
  void find_misfits(Evidence& own) const {
    std::map<int, Type> unsure;  // By position.
    for (const Field& given : own.declared) {
      const Field* field = match_column(reading_.target->fields, given.name);
      if (field != nullptr && is_stored_as_number(field->type) &&
          (is_stored_as_number(given.type) || given.type.id == TypeId::kString) &&
          fit_of(given.type, field->type) != Fit::kAlways &&
          !can_promote(field->type, given.type, reading_.target->format_version))
        unsure[static_cast<int>(&given - own.declared.data())] = field->type;
    }
    while (const Batch batch = unsure.empty() ? nullptr : at_place(name_, batches_)) {
      std::erase_if(unsure, [&](const auto& one) {
        const auto& [i, type] = one;
        if (tolerating({kInvalidArgument}, [&] {
              convert(plain_array(batch->column(i)), type, true, kInvalidArgument);
            }))
          return false;
        own.misfits.push_back(own.declared[i]);
        return true;
      });
    }
  }

  void bind() {
    const Target& target = *reading_.target;
    if (target.is_guess || target.may_widen) check_no_change(target);
    arrow::FieldVector renamed;
    for (const auto& column : schema_->fields()) {
      const Field* field = match_column(target.fields, column->name());
      if (field == nullptr)
        fail(kInvalidArgument, "{}", no_such_column(target.fields, column->name()));
      renamed.push_back(column->WithName(field->name));
    }
    projection_ = Projection::by_name(arrow::Schema(renamed), fills_.fields());
    if (!target.needs_every_column) return;
    Fields wanted = target.fields;
    std::erase_if(wanted, [&](const Field& field) { return fills_.names().contains(field.name); });
    if (const std::string absent = first_absent(wanted, from_arrow(arrow::Schema(renamed)));
        !absent.empty())
      refuse_absent_column(name_, absent, reading_.options);
  }

  void check_no_change(const Target& target) const {
    Fields changed = target.fields;
    if (target.is_guess) {
      unite_columns(changed, from_arrow(*schema_));
    } else {
      widen_columns(changed, from_arrow(*schema_), target.format_version);
    }
    use_types_of_version(changed, target.format_version);
    if (changed != target.fields) fail(kInvalidArgument, "its columns are not the table's");
  }

  // Halves the batch until each row that fails is alone, so as to name it.
  void project(const Batch& batch, int64_t first_row, PieceOutput& out) const {
    std::string problem;
    try {
      return out.add_rows(projection_->apply(batch));
    } catch (const Error& error) {
      if (error.code() != kInvalidArgument) rethrow_at(name_);
      problem = error.what();
    }
    if (const int64_t half = batch->num_rows() / 2; half > 0) {
      reading_.context.runtime->check_interrupt();
      project(batch->Slice(0, half), first_row, out);
      return project(batch->Slice(half), first_row + half, out);
    }
    if (!reading_.keeps_bad_rows())
      fail(kInvalidArgument, "{}, row {}, {}", name_, first_row + 1, problem);
    append_reject(out.rejects, name_, "row", first_row + 1, problem, text_of_row(batch));
  }

  const Reading& reading_;
  std::string name_;
  std::shared_ptr<arrow::Schema> schema_;
  BatchSource batches_;
  Fills fills_;
  std::optional<Projection> projection_;
  bool has_begun_ = false;
  int64_t rows_ = 0;
};

}  // namespace

std::shared_ptr<OpenSource> open_typed(const Reading& reading, const Source& source, Rows rows) {
  return std::make_shared<TypedSource>(reading, source, std::move(rows));
}

}  // namespace nunatak

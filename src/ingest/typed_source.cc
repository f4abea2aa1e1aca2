// Rows that have types of their own become the target's.

#include "base/text.h"
#include "engine/arrow_types.h"
#include "engine/cells.h"
#include "engine/convert.h"
#include "engine/projection.h"
#include "ingest/columns.h"
#include "ingest/fills.h"
#include "ingest/formats.h"
#include "types/value_text.h"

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

// As `scan` prints the values.
ArrayPtr as_text(const ArrayPtr& column, const Type& type) {
  const ArrayPtr values = convert(plain_array(column), type, true, kInvalidArgument);
  arrow::StringBuilder texts;
  for (int64_t row = 0; row < values->length(); ++row) {
    const Value value = value_at(*values, row);
    check(value.is_null() ? texts.AppendNull() : texts.Append(format_value(type, value)));
  }
  return unwrap(texts.Finish());
}

class TypedSource : public OpenSource, public std::enable_shared_from_this<TypedSource> {
 public:
  TypedSource(const Reading& reading, const Source& source, Rows rows)
      : reading_(reading),
        name_(source.name),
        schema_(rows.schema),
        batches_(in_usual_sizes(std::move(rows.next))),
        fills_(reading, source, {}) {
    if (!reading.is_guessing) at_place(name_, [&] { bind(); });
  }

  Piece next() override {
    const bool is_first = !std::exchange(has_begun_, true);
    const auto self = shared_from_this();
    if (reading_.is_guessing) {
      return is_first ? Piece([self](Parsed& out) { self->declare(out.evidence); }) : Piece();
    }
    const Batch batch = at_place(name_, batches_);
    if (!batch) return is_first ? Piece([](Parsed&) {}) : Piece();
    return [self, batch, first_row = std::exchange(rows_, rows_ + batch->num_rows())](Parsed& out) {
      out.bytes += bytes_of(batch);
      self->project(batch, first_row, out);
    };
  }

  void describe(Dialect&) override {}

 private:
  void declare(Evidence& evidence) const {
    Evidence own{.declared = at_place(name_, [&] { return from_arrow(*schema_); })};
    fills_.observe(own.text);
    own.text.place_doubts(name_);
    evidence.merge(own);
  }

  void bind() {
    const Target& target = *reading_.target;
    if (target.is_guess || target.may_widen) check_no_change(target);
    arrow::FieldVector renamed;
    for (const auto& column : schema_->fields()) {
      const Field* field = match_column(target.fields, column->name());
      if (field == nullptr)
        fail(kInvalidArgument, "{}", no_such_column(target.fields, column->name()));
      // A type that has drifted from a number to text, say.
      if (field->type.id == TypeId::kString) {
        Field own = from_arrow(*column);
        if (own.type.id < TypeId::kString) to_text_.emplace(renamed.size(), std::move(own));
      }
      renamed.push_back(column->WithName(field->name));
    }
    projection_ = Projection::by_name(arrow::Schema(renamed), fills_.fields());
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

  Batch converted(Batch batch) const {
    for (const auto& [i, own] : to_text_) {
      const ArrayPtr text = at_place("column " + excerpt(own.name),
                                     [&] { return as_text(batch->column(i), own.type); });
      batch = unwrap(batch->SetColumn(i, arrow::field("", arrow::utf8()), text));
    }
    return projection_->apply(batch);
  }

  // Halves the batch until each row that fails is alone, so as to name it.
  void project(const Batch& batch, int64_t first_row, Parsed& out) const {
    std::string problem;
    try {
      return out.rows.push_back(converted(batch));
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
  std::map<int, Field> to_text_;  // By position.
  std::optional<Projection> projection_;
  bool has_begun_ = false;
  int64_t rows_ = 0;
};

}  // namespace

std::shared_ptr<OpenSource> open_typed(const Reading& reading, const Source& source, Rows rows) {
  return std::make_shared<TypedSource>(reading, source, std::move(rows));
}

}  // namespace nunatak

// DuckDB has no zoned type with nanoseconds. Ours is stored as its TIMESTAMP_NS, and is cast as a
// TIMESTAMPTZ is, with the last three digits carried around that cast.

#include "kernel/base/bytes.h"
#include "kernel/base/text.h"
#include "kernel/types/value_text.h"
#include "sql/duckdb/checks/duckdb_losses.h"
#include "sql/duckdb/types/duckdb_extension_types.h"

namespace nunatak {
namespace {

using Id = db::LogicalTypeId;

constexpr const char* kTypeName = "TIMESTAMPTZ_NS";

int64_t* ticks_of(db::Vector& flat) { return db::FlatVector::GetData<int64_t>(flat); }

// The type that holds all but the last three digits.
db::LogicalType coarse(const db::LogicalType& type) {
  if (type.id() != Id::TIMESTAMP_NS) return type;
  return type == timestamptz_ns_type() ? Id::TIMESTAMP_TZ : Id::TIMESTAMP;
}

// Takes the last three digits off `values`, and gives them.
std::vector<int64_t> take_nanoseconds(db::Vector& values, db::Vector& rest, db::idx_t rows) {
  std::vector<int64_t> digits(rows);
  const Id id = values.GetType().id();
  if (id != Id::TIMESTAMP_NS) rest.Reference(values);
  for (db::idx_t row = 0; row < rows; ++row) {
    if (db::FlatVector::IsNull(values, row)) {
      db::FlatVector::SetNull(rest, row, true);
    } else if (id == Id::VARCHAR) {
      digits[row] = read_moment(trim(bytes_at(values, row))).value_or(Moment()).nanoseconds % 1000;
    } else if (id == Id::TIMESTAMP_NS) {
      digits[row] = floor_mod<int64_t>(ticks_of(values)[row], 1000);
      ticks_of(rest)[row] = floor_div<int64_t>(ticks_of(values)[row], 1000);
    }
  }
  return digits;
}

bool cast(db::Vector& source, db::Vector& result, db::idx_t rows, db::CastParameters& parameters) {
  db::ClientContext& context = *parameters.cast_data->Cast<CastContext>().context;
  db::Vector flat = flat_copy(source, rows);
  db::Vector given(coarse(source.GetType()), rows);
  const std::vector<int64_t> digits = take_nanoseconds(flat, given, rows);
  if (result.GetType().id() != Id::TIMESTAMP_NS)
    return db::VectorOperations::TryCast(context, given, result, rows, parameters.error_message);
  db::Vector micros(coarse(result.GetType()), rows);
  const bool all_fit =
      db::VectorOperations::TryCast(context, given, micros, rows, parameters.error_message);
  micros.Flatten(rows);
  const auto join = [&](db::idx_t row) {
    const Int128 count = Int128{ticks_of(micros)[row]} * 1000 + digits[row];
    if (count <= -INT64_MAX || count >= INT64_MAX)
      fail(kInvalidArgument, "{} is out of range for nanoseconds", flat.GetValue(row).ToString());
    ticks_of(result)[row] = static_cast<int64_t>(count);
  };
  return cast_rows(micros, result, rows, parameters, join) && all_fit;
}

db::BoundCastInfo bind_cast(db::BindCastInput& input, const db::LogicalType&,
                            const db::LogicalType&) {
  return {cast, db::make_uniq<CastContext>(input.context)};
}

bool to_text(db::Vector& source, db::Vector& result, db::idx_t rows,
             db::CastParameters& parameters) {
  db::Vector flat = flat_copy(source, rows);
  return cast_rows(flat, result, rows, parameters, [&](db::idx_t row) {
    std::string text = format_value(TypeId::kTimestampTzNs, ticks_of(flat)[row]);
    std::ranges::replace(text, 'T', ' ');
    set_bytes(result, row, text);
  });
}

}  // namespace

db::LogicalType timestamptz_ns_type() {
  db::LogicalType type = Id::TIMESTAMP_NS;
  type.SetAlias(kTypeName);
  return type;
}

void register_timestamptz_ns(db::ExtensionLoader& loader) {
  const db::LogicalType type = timestamptz_ns_type();
  loader.RegisterType(kTypeName, type);
  for (const Id other : {Id::VARCHAR, Id::DATE, Id::TIMESTAMP, Id::TIMESTAMP_SEC, Id::TIMESTAMP_MS,
                         Id::TIMESTAMP_NS, Id::TIMESTAMP_TZ})
    loader.RegisterCastFunction(other, type, bind_cast);
  for (const Id other : {Id::DATE, Id::TIME, Id::TIMESTAMP})
    loader.RegisterCastFunction(type, other, bind_cast);
  loader.RegisterCastFunction(type, Id::VARCHAR, db::BoundCastInfo(to_text));
  // A function takes it as the local time if it can keep the nanoseconds, and else as an instant.
  loader.RegisterCastFunction(type, Id::TIMESTAMP_NS, bind_cast, 1);
  loader.RegisterCastFunction(type, Id::TIMESTAMP_TZ, bind_cast, 2);
  loader.AddFunctionOverload(
      db::ScalarFunction("epoch_ns", {type}, Id::BIGINT,
                         [](db::DataChunk& arguments, db::ExpressionState&, db::Vector& result) {
                           result.Reinterpret(arguments.data[0]);
                         }));
}

}  // namespace nunatak

// A variant is a struct of its two parts, under a name that keeps DuckDB's struct functions away.

#include "sql/duckdb/types/duckdb_variant.h"

#include <duckdb/common/type_visitor.hpp>
#include <duckdb/planner/collation_binding.hpp>

#include "kernel/types/variant/variant_builder.h"

namespace nunatak {
namespace {

using Id = db::LogicalTypeId;
using Steps = std::vector<VariantView::Step>;

constexpr const char* kTypeName = "ICEBERG_VARIANT";
constexpr int64_t kImplicitCastCost = 100;

bool json_to_variant(db::Vector& source, db::Vector& result, db::idx_t rows,
                     db::CastParameters& parameters) {
  const db::Vector flat = flat_copy(source, rows);
  return cast_rows(flat, result, rows, parameters, [&](db::idx_t row) {
    set_variant(result, row, parse_variant(bytes_at(flat, row)));
  });
}

bool variant_to_json(db::Vector& source, db::Vector& result, db::idx_t rows,
                     db::CastParameters& parameters) {
  return read_variants(
      source, result, rows, parameters,
      [&](db::idx_t row, auto, const auto& view) { set_bytes(result, row, view.to_json()); });
}

bool is_variant_null(db::Vector& source, db::Vector& result, db::idx_t rows,
                     db::CastParameters& parameters) {
  read_variants(source, result, rows, parameters, [&](db::idx_t row, auto, const auto& view) {
    db::FlatVector::GetData<bool>(result)[row] = view.is_null();
  });
  for (db::idx_t row = 0; row < rows; ++row) {
    if (db::FlatVector::IsNull(result, row)) result.SetValue(row, db::Value::BOOLEAN(false));
  }
  return true;
}

bool kind_of_variant(db::Vector& source, db::Vector& result, db::idx_t rows,
                     db::CastParameters& parameters) {
  return read_variants(
      source, result, rows, parameters, [&](db::idx_t row, auto, const auto& view) {
        const std::string name = view.is_object()  ? "object"
                                 : view.is_array() ? "array"
                                 : view.is_null()  ? "null"
                                                   : view.primitive().type.to_string();
        set_bytes(result, row, name.substr(0, name.find('(')));
      });
}

// `steps_of` makes a path of the second argument.
db::ScalarFunction extraction(const std::string& name, const db::LogicalType& argument,
                              Steps (*steps_of)(const db::Value&)) {
  const auto call = [=](db::DataChunk& arguments, db::ExpressionState&, db::Vector& result) {
    const db::Vector& paths = arguments.data[1];
    const bool is_constant = paths.GetVectorType() == db::VectorType::CONSTANT_VECTOR;
    std::optional<Steps> steps;
    const auto fill = [&](db::idx_t row, std::string_view metadata, const VariantView& view) {
      if (!is_constant || !steps) {
        const db::Value path = paths.GetValue(row);
        if (path.IsNull()) return db::FlatVector::SetNull(result, row, true);
        steps = steps_of(path);
      }
      std::optional<VariantView> found = view;
      for (const auto& step : *steps) found = found ? found->find(step) : std::nullopt;
      found ? set_variant(result, row, metadata, found->bytes())
            : db::FlatVector::SetNull(result, row, true);
    };
    db::CastParameters throwing;
    read_variants(arguments.data[0], result, arguments.size(), throwing, fill);
  };
  db::ScalarFunction function(name, {variant_type(), argument}, variant_type(), call);
  function.SetFallible();
  return function;
}

// v.name, v['name'] and v[0].
void register_items(db::ExtensionLoader& loader) {
  for (const char* name : {kItemFunction, "struct_extract", "array_extract"}) {
    for (db::ScalarFunction function :
         {extraction(name, Id::VARCHAR,
                     [](const db::Value& key) { return Steps{db::StringValue::Get(key)}; }),
          extraction(name, Id::BIGINT,
                     [](const db::Value& index) { return Steps{index.GetValue<int64_t>()}; })}) {
      // Optimizers know the other two by name, and would take the variant for a struct.
      function.SetBindCallback([](db::ClientContext&, db::ScalarFunction& bound,
                                  db::vector<db::unique_ptr<db::Expression>>&) {
        bound.name = kItemFunction;
        return db::unique_ptr<db::FunctionData>();
      });
      loader.RegisterFunction(std::move(function));
    }
  }
}

// DuckDB asks this of whatever it compares, groups or sorts. One value has many encodings.
bool refuse_comparison(db::ClientContext&, db::unique_ptr<db::Expression>&,
                       const db::LogicalType& type, db::CollationType) {
  if (!db::TypeVisitor::Contains(type, is_variant)) return false;
  throw db::BinderException(
      "variants cannot be compared, grouped or sorted; cast first, as in v.price::DOUBLE");
}

}  // namespace

db::LogicalType variant_type() {
  db::LogicalType type = db::LogicalType::STRUCT({{"metadata", Id::BLOB}, {"value", Id::BLOB}});
  type.SetAlias(kTypeName);
  return type;
}

bool is_variant(const db::LogicalType& type) {
  return type.id() == Id::STRUCT && type.GetAlias() == kTypeName;
}

void register_variant(db::ExtensionLoader& loader) {
  const db::LogicalType variant = variant_type();
  const db::LogicalType json = db::LogicalType::JSON();
  loader.RegisterType(kTypeName, variant);
  register_variant_casts(loader);
  loader.RegisterCastFunction(json, variant, db::BoundCastInfo(json_to_variant));
  // So that DuckDB's JSON functions take variants too.
  loader.RegisterCastFunction(variant, json, db::BoundCastInfo(variant_to_json), kImplicitCastCost);

  loader.RegisterFunction(function_of_cast("parse_json", Id::VARCHAR, variant, json_to_variant));
  loader.RegisterFunction(
      function_of_cast("try_parse_json", Id::VARCHAR, variant, json_to_variant, true));
  loader.RegisterFunction(function_of_cast("to_json", variant, json, variant_to_json));
  loader.RegisterFunction(
      function_of_cast("variant_typeof", variant, Id::VARCHAR, kind_of_variant));
  db::ScalarFunction is_null =
      function_of_cast("is_variant_null", variant, Id::BOOLEAN, is_variant_null);
  is_null.SetNullHandling(db::FunctionNullHandling::SPECIAL_HANDLING);
  loader.RegisterFunction(std::move(is_null));
  loader.RegisterFunction(extraction("variant_get", Id::VARCHAR, [](const db::Value& path) {
    return parse_variant_path(db::StringValue::Get(path));
  }));
  register_items(loader);
  db::CollationBinding::Get(loader.GetDatabaseInstance())
      .RegisterCollation(db::CollationCallback(refuse_comparison));
}

}  // namespace nunatak

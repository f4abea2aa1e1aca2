#include "remote/catalogs/metastore.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/catalogs/metadata_vouchers.h"

namespace nunatak {
namespace {

// Of the entry, and not of the table: engines copy a table's properties into its parameters.
const std::string kRegisteredKey = "nunatak_registered_from_elsewhere";

// To Hive 3, a database's name that begins with @ also names a catalog.
bool is_kept_as_written(const std::string& name) {
  return to_lower(name) == name && name.find(' ') == name.npos && !name.starts_with('@');
}

bool can_exist(const Namespace& space) { return space.size() == 1 && is_kept_as_written(space[0]); }

const char* type_name(bool is_view) { return is_view ? "ICEBERG-VIEW" : "ICEBERG"; }

bool is_iceberg(const Properties& parameters, bool is_view) {
  return equals_ignoring_case(text_property(parameters, kTableTypeKey), type_name(is_view)) &&
         parameters.contains(kMetadataKey);
}

}  // namespace

std::vector<Namespace> Metastore::child_namespaces(const Namespace& parent) {
  return parent.empty() ? namespaces() : std::vector<Namespace>();
}

std::optional<Properties> Metastore::namespace_properties(const Namespace& space) {
  return can_exist(space) ? database(space[0]) : std::nullopt;
}

void Metastore::create_namespace(const Namespace& space, const Properties& properties) {
  check_new(space);
  if (!create_database(space[0], properties))
    fail(kAlreadyExists, "the namespace {} already exists", format_name(space));
}

void Metastore::update_namespace(const Namespace& space, const Properties& set,
                                 const std::vector<std::string>& remove) {
  require(space);
  change_database(space[0], [&](Properties& properties) {
    for (const std::string& key : remove) properties.erase(key);
    for (const auto& [key, value] : set) properties[key] = value;
  });
}

void Metastore::drop_namespace(const Namespace& space) {
  require(space);
  if (!drop_database_if_empty(space[0]))
    fail(kInvalidArgument, "the namespace {} is not empty", format_name(space));
}

std::vector<std::string> Metastore::list(const Namespace& space, bool views) {
  std::vector<std::string> names;
  if (!can_exist(space) || (views && !has_views_)) return names;
  for (const auto& [name, parameters] : entries(space[0])) {
    if (is_iceberg(parameters, views)) names.push_back(name);
  }
  return names;
}

std::optional<Properties> Metastore::find(const TableName& name) {
  if (!can_exist(name.space) || !is_kept_as_written(name.name) || (name.is_view && !has_views_))
    return std::nullopt;
  return parameters(name);
}

bool Metastore::has_table(const TableName& name) {
  return is_iceberg(find(name).value_or(Properties()), name.is_view);
}

void Metastore::rename_table(const TableName& from, const TableName& to) {
  check_new(to.space, to.name);
  require(from);
  require(to.space);
  if (parameters(to)) fail(kAlreadyExists, "the name {} is taken", to.to_string());
  rename(from, to);
  pointers_last_until_ = std::chrono::steady_clock::time_point();
}

std::string Metastore::drop_table(const TableName& name) {
  const Properties last = find(name).value_or(Properties());
  if (!is_iceberg(last, name.is_view))
    fail(kNotFound, "there is no {} {}", name.noun(), name.to_string());
  drop(name);
  return last.at(kMetadataKey);
}

std::map<TableName, std::string> Metastore::pointers(std::string_view part) {
  const std::lock_guard lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now >= pointers_last_until_.load()) {
    pointers_.clear();
    std::vector<Namespace> spaces;
    tolerating({kDenied}, [&] { spaces = namespaces(); });
    for (const Namespace& space : spaces) {
      tolerating({kDenied}, [&] {
        for (const auto& [name, parameters] : entries(space[0])) {
          if (is_iceberg(parameters, false)) pointers_[{space, name}] = parameters.at(kMetadataKey);
        }
      });
    }
    pointers_last_until_ = now + std::chrono::minutes(10);
  }
  std::map<TableName, std::string> found;
  std::ranges::copy_if(pointers_, std::inserter(found, found.end()),
                       [&](const auto& one) { return one.second.find(part) != part.npos; });
  std::erase_if(found, [&](const auto& one) { return !has_table(one.first); });
  return found;
}

bool Metastore::is_borrowed(const TableName& name, const TableMetadata&) {
  return find(name).value_or(Properties()).contains(kRegisteredKey);
}

std::optional<std::string> Metastore::pointer(const TableName& name) {
  Check unused;
  return vouched_pointer(name, unused);
}

std::optional<std::string> Metastore::vouched_pointer(const TableName& name, Check& check) {
  const auto found = find(name);
  if (!found || is_iceberg(*found, !name.is_view)) return std::nullopt;
  if (is_iceberg(*found, name.is_view)) {
    check = std::bind_front(check_vouchers, *found, found->at(kMetadataKey));
    return found->at(kMetadataKey);
  }
  fail(kNotFound, "{} is in {}, but is not an Iceberg {}", name.to_string(), product_, name.noun());
}

bool Metastore::swap(const std::vector<PointerSwap>& swaps) {
  if (swaps.size() > 1) {
    fail(kUnsupported, "{} cannot change several tables in one commit. Nothing was committed",
         product_);
  }
  const PointerSwap& one = swaps.at(0);
  if (one.name.is_view && !has_views_) fail(kUnsupported, "{} has no Iceberg views", product_);
  if (!one.expected.empty()) return update(one);
  check_new(one.name.space, one.name.name);
  pointers_last_until_ = std::chrono::steady_clock::time_point();
  return create(one);
}

void Metastore::check_new(const Namespace& space, const std::string& table) const {
  if (space.size() != 1) {
    fail(kInvalidArgument, "{} cannot hold the namespace {}: its namespaces have one level",
         product_, excerpt(format_name(space)));
  }
  for (const std::string& name : {space[0], table}) {
    if (!is_kept_as_written(name)) {
      fail(kInvalidArgument,
           "{} cannot hold the name {}: its names are in lower case, with no space, and no @ "
           "in front",
           product_, excerpt(name));
    }
    check_spelling(name);
  }
}

void Metastore::require(const Namespace& space) {
  if (!namespace_properties(space)) fail(kNotFound, "there is no namespace {}", format_name(space));
}

void Metastore::require(const TableName& name) {
  if (!has_table(name)) fail(kNotFound, "there is no {} {}", name.noun(), name.to_string());
}

bool Metastore::is_now_at(const TableName& name, const std::string& location) {
  return is_at(parameters(name).value_or(Properties()), name, location);
}

bool is_at(const Properties& parameters, const TableName& name, const std::string& location) {
  return is_iceberg(parameters, name.is_view) && parameters.at(kMetadataKey) == location;
}

void point_parameters(Properties& parameters, const PointerSwap& swap) {
  parameters[kTableTypeKey] = type_name(swap.name.is_view);
  parameters[kMetadataKey] = swap.next;
  if (swap.is_borrowed == true) parameters[kRegisteredKey] = "true";
  if (swap.is_borrowed == false) parameters.erase(kRegisteredKey);
  if (!swap.expected.empty()) parameters[kPreviousMetadataKey] = swap.expected;
}

std::string hive_type(const Type& type) {
  using enum TypeId;
  std::vector<std::string> parts;
  for (const Field& field : type.fields) {
    parts.push_back((type.id == kStruct ? field.name + ":" : "") + hive_type(field.type));
  }
  switch (type.id) {
    case kStruct: return str("struct<{}>", join(parts, ","));
    case kList: return str("array<{}>", parts[0]);
    case kMap: return str("map<{}>", join(parts, ","));
    case kLong: return "bigint";
    case kDecimal: return str("decimal({},{})", type.precision, type.scale);
    case kTimestamp:
    case kTimestampTz:
    case kTimestampNs:
    case kTimestampTzNs: return "timestamp";
    case kTime:
    case kUuid:
    case kUnknown: return "string";
    case kFixed:
    case kVariant:
    case kGeometry:
    case kGeography: return "binary";
    default: return type.to_string();
  }
}

// Both take one line of 255 characters, and count one beyond U+FFFF as two.
std::string column_comment(const Field& field) {
  std::string comment;
  int room = 255;
  for (std::string_view rest = field.doc; !rest.empty();) {
    const char32_t next = take_code_point(rest);
    room -= next > 0xFFFF ? 2 : 1;
    if (room < 0) break;
    append_code_point(comment, std::max(next, U' '));
  }
  return comment;
}

}  // namespace nunatak

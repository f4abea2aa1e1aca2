// Gives field ids to the columns of files that were written without them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernel/types/fields.h"

namespace nunatak {

inline constexpr std::string_view kNameMappingProperty = "schema.name-mapping.default";

struct MappedField {
  std::optional<int> id;
  std::vector<std::string> names;
  std::vector<MappedField> fields;
};
using NameMapping = std::vector<MappedField>;

NameMapping parse_name_mapping(std::string_view json);
std::string to_json(const NameMapping& mapping);
const MappedField* find_mapped(const NameMapping& mapping, std::string_view name);
// Adds the schema's fields and present names. A name stays with the first field that had it: in
// Java it moves, and takes the imported files' values to the new column.
void extend_mapping(NameMapping& mapping, const Fields& fields);

}  // namespace nunatak

// Names in JSON and in URLs. Readers throw kInvalidArgument for what cannot be a name.
#pragma once

#include "kernel/base/json.h"
#include "kernel/catalog/table_name.h"

namespace nunatak::rest {

inline constexpr std::string_view kNamespaceSeparator = "%1F";

std::string read_name(const Json& json);
Namespace read_namespace(const Json& json);  // Of one level or more.
TableName read_identifier(const Json& json, bool is_view = false);
void write_identifier(JsonWriter& out, const TableName& name);

std::string encode_segment(std::string_view name);
// `separator` is already encoded. Throws kInvalidArgument if a level holds it.
std::string encode_namespace(const Namespace& space,
                             std::string_view separator = kNamespaceSeparator);

// These two take a segment of a path as it was sent. Java writes a space as "+".
std::string decode_segment(std::string_view segment);
Namespace decode_namespace(std::string_view segment);
// For the decoded `parent` parameter. Empty gives no levels.
Namespace split_namespace(std::string_view text);

}  // namespace nunatak::rest

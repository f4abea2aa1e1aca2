// Tables and databases as Glue records them.
#pragma once

#include "kernel/catalog/table_name.h"
#include "kernel/metadata/table_metadata.h"
#include "remote/catalogs/glue/glue_client.h"

namespace nunatak::glue {

Properties parameters_in(const Json& record);

GlueClient::Request naming(const TableName& name);
// An update replaces the whole record. Without `shown`, all but the parameters stay as they are.
GlueClient::Request table_input(const TableName& name, const Json& stored,
                                const Properties& parameters, const TableMetadata* shown = nullptr);

Properties properties_of_database(const Json& database);
void write_database(JsonWriter& out, const std::string& name, Properties properties,
                    const Json& stored);

}  // namespace nunatak::glue

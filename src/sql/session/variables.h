// ${name} in a statement's text.
#pragma once

#include "sql/session/session.h"
#include "sql/syntax/parser.h"

namespace nunatak::sql {

// If the next statement has variables, moves past it and gives its text with their values. That
// starts with blanks, so that its lines and columns are those of the script. Inside quotes a value
// stays text. Throws for a variable that is not set.
std::optional<std::string> take_with_variables(const Session& session, Parser& script);

}  // namespace nunatak::sql

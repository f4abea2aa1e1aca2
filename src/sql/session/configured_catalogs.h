#pragma once

#include "kernel/base/lexer.h"
#include "sql/session/session.h"

namespace nunatak::sql {

// Attaches those of the user's configured catalogs that the next statement names. A namespace of
// the current catalog keeps its name, so no configuration can redirect a statement that works.
void attach_configured_catalogs(Session& session, Lexer statement);

}  // namespace nunatak::sql

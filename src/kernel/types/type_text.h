#pragma once

#include "kernel/base/lexer.h"
#include "nunatak/schema.h"

namespace nunatak {

// Type::parse, for a type inside longer text.
Type parse_type(Lexer& lexer);

}  // namespace nunatak

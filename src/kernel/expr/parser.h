// A filter as it is written, before null and NaN are given a meaning.
#pragma once

#include "nunatak/expression.h"

namespace nunatak {

struct FilterSyntax {
  enum class Form {
    kAnd,
    kOr,
    kNot,
    kEqual,
    kLess,
    kLessOrEqual,
    kGreater,
    kGreaterOrEqual,
    kIn,
    kIsNull,
    kIsNaN,
    kIs,    // TRUE or FALSE.
    kLike,  // A backslash escapes in its pattern.
    kInBox,
  };

  Form form = Form::kAnd;
  std::vector<FilterSyntax> operands;
  std::vector<std::string> column;
  std::vector<Literal> literals;
  bool negated = false;  // As in <>, NOT IN and IS NOT NULL.
};

// What a LIKE without ESCAPE means. To PyIceberg, _ is plain text and \% a percent sign.
enum class LikeRule { kSql, kPyIceberg };

FilterSyntax parse_filter(std::string_view text, LikeRule rule);

}  // namespace nunatak

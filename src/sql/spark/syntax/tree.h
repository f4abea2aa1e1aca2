// A query of Spark's, as it was written.
#pragma once

#include <memory>

#include "sql/spark/types/data_type.h"
#include "sql/syntax/tokens.h"

namespace nunatak::spark {

using Names = std::vector<std::string>;

struct QueryNode;
struct CallClauses;

// An operator is a call of the function that has its symbol for a name.
struct Expr {
  enum class Form {
    kLiteral,    // `type` and `value`.
    kName,       // `names`, joined by dots.
    kStar,       // `names` go before it, and `arguments` are those after EXCEPT.
    kCall,       // `names` are the function's.
    kCast,       // To `type`. `value` is true for TRY_CAST.
    kField,      // The field `names[0]` of its argument.
    kLambda,     // `names` are its parameters.
    kAlias,      // Its argument AS `names`.
    kParameter,  // `value` is its number.
    kSubquery,
    kExists,
    kInQuery,
  };

  Form form = Form::kLiteral;
  size_t offset = sql::kNowhere;
  Names names;
  std::vector<Expr> arguments;
  DataType type;
  Value value;
  std::shared_ptr<const QueryNode> query;
  std::shared_ptr<const CallClauses> clauses;
};
using Exprs = std::vector<Expr>;

struct SortKey {
  Expr value;
  bool is_descending = false;
  bool has_nulls_first = true;
};

struct Window {
  struct Bound {
    std::string words;  // Such as "UNBOUNDED PRECEDING", or after a distance "FOLLOWING".
    std::optional<Expr> distance;
  };

  std::string name;  // Set if it only names one.
  Exprs partition;
  std::vector<SortKey> order;
  std::string frame;  // ROWS, RANGE or nothing.
  Bound first;
  Bound last;
};

struct CallClauses {
  bool is_distinct = false;
  bool ignores_nulls = false;
  std::vector<SortKey> within_group;
  std::optional<Expr> filter;
  std::optional<Window> over;
};

struct FromNode {
  enum class Form { kTable, kQuery, kFunction, kJoin, kLateralView, kPivot, kUnpivot };

  Form form = Form::kTable;
  size_t offset = sql::kNowhere;
  Names name;
  std::string alias;
  Names columns;  // After the alias, or after USING.
  std::vector<FromNode> inputs;
  std::shared_ptr<const QueryNode> query;
  bool is_lateral = false;

  sql::Tokens tokens;  // Of a table's AS OF, or of a function's arguments.
  bool by_time = false;

  std::string join;  // INNER, CROSS, LEFT, RIGHT, FULL, SEMI or ANTI.
  bool is_natural = false;
  std::optional<Expr> expression;  // A join's condition, or a function's call.
  bool keeps_nulls = false;        // OUTER, or INCLUDE NULLS.

  // PIVOT (values FOR keys IN (cases)), and UNPIVOT likewise.
  Exprs values;
  Exprs keys;
  Exprs cases;
};

struct Grouping {
  Exprs keys;
  std::vector<std::vector<size_t>> sets;  // Of places in `keys`; none for a plain GROUP BY.
  bool is_all = false;
};

struct QueryNode {
  enum class Form { kSelect, kValues, kCombined };
  struct Cte {
    std::string name;
    Names columns;
    std::shared_ptr<const QueryNode> query;
  };

  Form form = Form::kSelect;
  size_t offset = sql::kNowhere;
  std::vector<Cte> with;
  bool is_recursive = false;
  bool materializes = false;  // The last of `with`, for our own statements.

  bool is_distinct = false;
  Exprs items;  // Or the rows of VALUES.
  std::optional<FromNode> from;
  std::optional<Expr> where;
  std::optional<Grouping> grouping;
  std::optional<Expr> having;
  std::vector<std::pair<std::string, Window>> windows;

  std::string operation;  // Such as "UNION ALL", between all of `inputs`.
  std::vector<QueryNode> inputs;

  std::vector<SortKey> order;
  std::optional<Expr> limit;
  std::optional<Expr> skipped;
};

Expr literal(DataType type, Value value, size_t offset = sql::kNowhere);
Expr call(std::string name, Exprs arguments, size_t offset = sql::kNowhere);
// The name in lower case, if it is a call; else empty.
std::string function_of(const Expr& expression);

}  // namespace nunatak::spark

// One SELECT, with its grouping and its order.

#include "kernel/base/text.h"
#include "sql/spark/binder/function.h"

namespace nunatak::spark {
namespace {

using Form = Expr::Form;

const Expr& without_alias(const Expr& item) {
  return item.form == Form::kAlias ? item.arguments[0] : item;
}

bool has_role(const Expr& expression, Role role) {
  const auto functions = functions_named(function_of(expression));
  return !functions.empty() && functions[0]->role == role;
}

bool has_aggregate(const Expr& expression) {
  const Window* over =
      expression.clauses && expression.clauses->over ? &*expression.clauses->over : nullptr;
  if (over == nullptr)
    return has_role(expression, Role::kAggregate) ||
           std::ranges::any_of(expression.arguments, has_aggregate);
  return std::ranges::any_of(expression.arguments, has_aggregate) ||
         std::ranges::any_of(over->partition, has_aggregate) ||
         std::ranges::any_of(over->order, has_aggregate, &SortKey::value);
}

bool mentions(const Expr& expression, const std::string& name) {
  return (expression.form == Form::kName && equals_ignoring_case(expression.names[0], name)) ||
         std::ranges::any_of(expression.arguments,
                             [&](const Expr& inner) { return mentions(inner, name); });
}

class Select {
 public:
  Select(Compiler& compiler, const QueryNode& query, const Scope* outer)
      : compiler_(compiler),
        query_(query),
        written_(query.items),
        scope_{outer, &from_},
        is_grouped_(query.grouping || query.having ||
                    std::ranges::any_of(query.items, has_aggregate)) {
    if (query.from) from_ = compiler.bind_from(*query.from, outer);
    if (query.where)
      where_ = " WHERE " + compiler.bind_condition(*query.where, scope_, "WHERE").sql;
  }

  Translated bind() {
    for (size_t i = 0; i < written_.size(); ++i) {
      if (!has_role(without_alias(written_[i]), Role::kGenerator)) continue;
      if (is_grouped_) return generate_after_grouping(i);
      generate(i);
    }
    scope_.query = &query_;
    if (!is_grouped_) work_out_aliases();
    if (query_.grouping) bind_grouping(*query_.grouping);
    items_ = bind_items();
    for (const Typed& item : items_) {
      require_grouped(item);
      if (query_.is_distinct && !is_orderable(item.type))
        fail(kInvalidArgument, "DISTINCT cannot compare {}", item.type.to_sql());
    }
    Translated bound{str("SELECT {}{}{}{}{}", query_.is_distinct ? "DISTINCT " : "",
                         select_list(items_), from_.sql.empty() ? "" : " FROM " + from_.sql, where_,
                         group_by_)};
    scope_.aliases = items_;
    scope_.aliases_come = Scope::Aliases::kAfterKeys;
    Names tests;
    if (query_.having)
      tests.push_back(
          require_grouped(compiler_.bind_condition(*query_.having, scope_, "HAVING")).sql);
    // With no rows Spark has no group, not even for the empty set.
    if (query_.grouping && !query_.grouping->sets.empty()) tests.emplace_back("count(*) > 0");
    if (!tests.empty()) bound.sql += " HAVING " + join(tests, " AND ");
    scope_.aliases_come = Scope::Aliases::kFirst;
    bound.sql +=
        bind_order() + bind_count(query_.limit, "LIMIT") + bind_count(query_.skipped, "OFFSET");
    for (const Typed& item : items_) bound.names.push_back(item.column_name());
    bound.types = types_of(items_);
    return bound;
  }

 private:
  static Names names_for(const Expr& item) {
    return item.form == Form::kAlias ? item.names : Names();
  }

  // The generator becomes a lateral view, whose columns take its place.
  void generate(size_t place) {
    const Expr item = written_[place];
    Scope scope = scope_;
    scope.generator_scope = &scope;
    const Typed rows = compiler_.bind(without_alias(item), scope);
    from_.sql = (from_.sql.empty() ? "(SELECT true)" : from_.sql) + std::exchange(where_, {});
    const std::string alias = "generator:" + compiler_.new_alias();
    const size_t before = from_.columns.size();
    from_ = placed(item.offset, [&] {
      return compiler_.generate(from_, rows, function_of(without_alias(item)).ends_with("_outer"),
                                alias, names_for(item));
    });
    for (Column& column : std::span(from_.columns).subspan(before))
      column.is_hidden = column.needs_qualifier = true;
    written_[place] = {Form::kStar, item.offset, {alias}};
  }

  // Its arguments are worked out with the other items, and it then runs over the result.
  Translated generate_after_grouping(size_t place) {
    QueryNode inner = query_;
    inner.with.clear();
    inner.order.clear();
    inner.limit = inner.skipped = std::nullopt;
    inner.is_distinct = false;
    Expr generator = written_[place];
    Exprs left_out;
    inner.items.erase(inner.items.begin() + static_cast<ptrdiff_t>(place));
    for (Expr& argument :
         (generator.form == Form::kAlias ? generator.arguments[0] : generator).arguments) {
      if (argument.form == Form::kLiteral) continue;
      const Names name{"argument:" + compiler_.new_alias()};
      inner.items.push_back({Form::kAlias, argument.offset, name, {argument}});
      argument = {Form::kName, argument.offset, name};
    }
    const Names names = compiler_.bind_select(inner, scope_.outer).names;
    QueryNode outer = select_all(std::move(inner));
    outer.items.clear();
    for (const std::string& name : names) {
      if (!name.starts_with("argument:"))
        outer.items.push_back({Form::kName, query_.offset, {name}});
    }
    outer.items.insert(
        outer.items.begin() + static_cast<ptrdiff_t>(std::min(place, outer.items.size())),
        generator);
    outer.is_distinct = query_.is_distinct;
    outer.order = query_.order;
    outer.limit = query_.limit;
    outer.skipped = query_.skipped;
    return compiler_.bind_select(outer, scope_.outer);
  }

  // An item that later ones name becomes a column of the input, so that it is worked out once.
  void work_out_aliases() {
    for (size_t i = 0; i < written_.size(); ++i) {
      const auto names_it = [&](const Expr& later) {
        return mentions(later, written_[i].names[0]);
      };
      if (written_[i].form != Form::kAlias ||
          std::ranges::none_of(std::span(written_).subspan(i + 1), names_it))
        continue;
      const auto hides_it = [&](const Column& column) {
        return equals_ignoring_case(column.name, written_[i].names[0]);
      };
      if (std::ranges::any_of(from_.columns, hides_it)) continue;
      const Typed value = bind_items(i + 1).back();
      if (value.traits.has_window || !(value.traits.varies || value.traits.is_random)) continue;
      const std::string name = "alias:" + compiler_.new_alias();
      from_.sql = (from_.sql.empty() ? "(SELECT true)" : from_.sql) + std::exchange(where_, {});
      from_ = compiler_.with_value(from_, value.sql);
      from_.columns.back() = {{}, name, value.type, from_.columns.back().sql, true};
      written_[i].arguments[0] = {Form::kName, written_[i].offset, {name}};
    }
  }

  TypedList bind_items(size_t count = SIZE_MAX) {
    TypedList items;
    Scope scope = scope_;
    for (const Expr& item : std::span(written_).first(std::min(count, written_.size()))) {
      if (item.form == Form::kStar) {
        std::ranges::move(compiler_.expand_star(item, scope), std::back_inserter(items));
        continue;
      }
      items.push_back(compiler_.bind(item, scope));
      if (item.form == Form::kAlias) scope.aliases.push_back(items.back());
    }
    return items;
  }

  const Typed& require_grouped(const Typed& value) const {
    if (!is_grouped_ || value.traits.loose_column.empty()) return value;
    fail(kInvalidArgument, "the column {} must be in GROUP BY, or inside an aggregate",
         excerpt(value.traits.loose_column));
  }

  static const Typed* by_ordinal(const Expr& key, const TypedList& items) {
    if (key.form != Form::kLiteral || key.type.kind != kInt) return nullptr;
    if (key.value.integer() < 1 || key.value.integer() > std::ssize(items))
      placed(key.offset,
             [&] { fail(kInvalidArgument, "the SELECT has no column {}", key.value.integer()); });
    return &items[key.value.integer() - 1];
  }

  void bind_grouping(const Grouping& grouping) {
    // Keys may name the items, which are bound again once the keys are known.
    std::optional<TypedList> items;
    const auto plain_items = [&]() -> const TypedList& {
      return items ? *items : items.emplace(bind_items());
    };
    TypedList keys;
    if (grouping.is_all)
      std::ranges::copy_if(plain_items(), std::back_inserter(keys),
                           [](const Typed& item) { return !item.traits.aggregates; });
    Scope scope = scope_;
    scope.query = nullptr;
    for (const Expr& key : grouping.keys) {
      if (key.form == Form::kLiteral && key.type.kind == kInt) {
        keys.push_back(*by_ordinal(key, plain_items()));
      } else if (!tolerating({kInvalidArgument},
                             [&] { keys.push_back(compiler_.bind(key, scope)); })) {
        scope.aliases = plain_items();
        keys.push_back(compiler_.bind(key, scope));
      }
    }
    for (const Typed& key : keys) {
      if (key.traits.aggregates || key.traits.has_window)
        fail(kInvalidArgument, "GROUP BY cannot hold an aggregate or a window function");
      if (key.type.contains(kMap)) refuse("grouping by a map");
      if (std::ranges::count(scope_.keys, key.sql) == 0) scope_.keys.push_back(key.sql);
    }
    Names sets;
    for (const std::vector<size_t>& set : grouping.sets) {
      TypedList some;
      for (const size_t place : set) some.push_back(keys[place]);
      sets.push_back(str("({})", joined_sql(some)));
    }
    if (!keys.empty())
      group_by_ = sets.empty() ? " GROUP BY " + join(scope_.keys, ", ")
                               : str(" GROUP BY GROUPING SETS ({})", join(sets, ", "));
  }

  std::string bind_order() {
    std::vector<SortKey> order = query_.order;
    if (order.size() == 1 && order[0].value.form == Form::kName &&
        equals_ignoring_case(join(order[0].value.names, "."), "all") &&
        std::ranges::none_of(items_, [](const Typed& item) {
          return equals_ignoring_case(item.column_name(), "all");
        })) {
      order.assign(items_.size(), query_.order[0]);
      for (size_t i = 0; i < order.size(); ++i)
        order[i].value = literal(kInt, static_cast<int64_t>(i) + 1);
    }
    // After DISTINCT, only what was selected is left to sort by.
    if (query_.is_distinct) {
      for (const Typed& item : items_) scope_.keys.push_back(item.sql);
      for (Typed& alias : scope_.aliases) alias.traits.loose_column.clear();
    }
    Names keys;
    for (const SortKey& key : order) {
      const Typed* numbered = by_ordinal(key.value, items_);
      Typed value = numbered != nullptr ? *numbered : compiler_.bind(key.value, scope_);
      const auto item = std::ranges::find(items_, value.sql, &Typed::sql);
      if (item == items_.end()) {
        if (query_.is_distinct && !value.traits.loose_column.empty())
          fail(kInvalidArgument,
               "after DISTINCT, ORDER BY takes only the columns that are selected");
        if (value.traits.aggregates && !is_grouped_)
          fail(kInvalidArgument, "ORDER BY cannot hold an aggregate unless the query groups");
        require_grouped(value);
      } else if (!value.type.is_nested()) {
        value.sql = std::to_string(item - items_.begin() + 1);
      }
      keys.push_back(compiler_.sort_key(value, key));
    }
    return keys.empty() ? "" : " ORDER BY " + join(keys, ", ");
  }

  std::string bind_count(const std::optional<Expr>& written, std::string_view clause) {
    if (!written) return {};
    const Typed count = compiler_.bind(*written, {});
    const Value value = compiler_.constant_of(count, clause);
    if (count.type.kind != kInt || value.is_null() || value.integer() < 0)
      fail(kInvalidArgument, "{} takes an INT of 0 or more", clause);
    return str(" {} {}", clause, value.integer());
  }

  Compiler& compiler_;
  const QueryNode& query_;
  Exprs written_;
  BoundFrom from_;
  Scope scope_;
  bool is_grouped_;
  TypedList items_;
  std::string where_;
  std::string group_by_;
};

}  // namespace

Translated Compiler::bind_select(const QueryNode& query, const Scope* outer) {
  return Select(*this, query, outer).bind();
}

}  // namespace nunatak::spark

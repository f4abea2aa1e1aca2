#include "sql/statements/edit_query.h"

#include "kernel/base/text.h"
#include "kernel/expr/predicate.h"
#include "rows/arrow/arrow_types.h"
#include "sql/session/relations.h"

namespace nunatak::sql {
namespace {

class TargetRelation : public Relation {
 public:
  TargetRelation(RowEdits& edits, std::shared_ptr<const Relation> plain)
      : edits_(edits), plain_(std::move(plain)) {
    name = plain_->name;
    columns = edits.columns();
    hidden = RowEdits::place_columns();
    hidden.insert(hidden.end(), plain_->hidden.begin(), plain_->hidden.end());
  }

  int64_t estimate_rows() const override { return plain_->estimate_rows(); }
  BatchSource read(const Fields& wanted, const Expression& hint) const override {
    return chain(read_part(wanted, hint, {}));
  }
  SplitSource read_part(const Fields& wanted, const Expression& hint,
                        const QueryRead& query) const override {
    return edits_.scan(wanted, bind_filter(hint, columns), query.readers);
  }
  std::vector<std::string> explain(const Expression& hint) const override {
    return plain_->explain(hint);
  }

 private:
  RowEdits& edits_;
  std::shared_ptr<const Relation> plain_;
};

}  // namespace

TargetName TargetName::take(Parser& parser) {
  TargetName target{parser.take_dotted_name()};
  // An invisible character after WHERE would make an alias of it, and drop the condition.
  if (const std::string_view word = parser.peek().written;
      word.size() > 5 && equals_ignoring_case(word.substr(0, 5), "where") &&
      (word[5] & 0x80) != 0) {
    fail(kInvalidArgument, "WHERE needs a space after it, in {}", excerpt(word));
  }
  const bool has_alias = parser.accept("as") ||
                         (parser.at_name() && !is_any(parser.peek(), {"set", "where", "using"}));
  target.alias = has_alias ? parser.take_name() : target.name.parts.back();
  return target;
}

std::vector<SetItem> take_set_items(Parser& parser, Parser::Words stops) {
  std::vector<SetItem> items;
  parser.take_list([&] {
    items.push_back({parser.take_dotted_name()});
    parser.expect("=");
    items.back().value = parser.take_until(stops, "a value");
  });
  return items;
}

EditQuery::EditQuery(Statement& statement, const TargetName& name, Command command)
    : statement_(statement),
      target_(statement, name.name),
      edits_(target_.transaction.impl(), command, target_.options),
      alias_(name_token(name.alias)),
      written_(name.name.parts) {
  Fields visible = columns();
  std::ranges::copy(RowEdits::place_columns(), std::back_inserter(visible));
  refuse_names_alike(visible);
  const Tokens& with = statement.with;
  for (size_t at = 0; written_.size() == 1 && at < with.size(); ++at) {
    if (opens_group(with[at])) at = group_end(with, at);
    if (!with[at].is_name() || !equals_ignoring_case(with[at].text, written_[0])) continue;
    statement.parser.fail_at(name.name.offset,
                             excerpt(written_[0]) + " is a WITH query here, not a table");
  }
  const Table table = target_.transaction.table();
  const std::string& branch = target_.options.branch;
  const auto plain = rows_relation(table, {.ref = table.refs().contains(branch) ? branch : ""});
  from_ = statement.binder.source(std::make_shared<TargetRelation>(edits_, plain), written_);
  if (name.alias != written_.back()) from_ += sql("AS") + alias_;
}

Tokens EditQuery::position() const {
  return alias_ + "." + name_token(RowEdits::place_columns()[1].name);
}

EditQuery::Values EditQuery::bind_values(const Action& action) {
  Values values;
  std::set<int> claimed;
  for (const auto& [name, value] : action.values) {
    statement_.binder.at(name.offset, [&] {
      Parts parts = name.parts;
      if (parts.size() > written_.size() &&
          std::equal(written_.begin(), written_.end(), parts.begin())) {
        parts.erase(parts.begin(), parts.begin() + std::ssize(written_) - 1);
        parts[0] = alias_[0].text;
      }
      const bool has_alias = parts.size() > 1 && equals_ignoring_case(parts[0], alias_[0].text);
      if (has_alias && (find_path(columns(), parts).empty() ||
                        !find_path(columns(), Parts(parts.begin() + 1, parts.end())).empty())) {
        parts.erase(parts.begin());
      }
      const FieldPath path = resolve(columns(), parts);
      claim_for_update(path, claimed);
      values[path.back()->id] = value;
      if (action.edit == Edit::kUpdate) assigned_.insert(path[0]->id);
    });
  }
  return values;
}

// Setting a field of a null struct makes the struct, with its other fields null.
Tokens EditQuery::value_for(const Field& field, const Values& values,
                            const std::optional<Tokens>& old) {
  Binder& binder = statement_.binder;
  const auto given = values.find(field.id);
  const auto is_inside = [&](const auto& value) {
    return find_field(field.type.fields, value.first);
  };
  if (given == values.end() && std::ranges::any_of(values, is_inside)) {
    std::vector<Tokens> parts;
    for (const Field& inner : field.type.fields) {
      const auto was = old ? std::optional(*old + "." + name_token(inner.name)) : std::nullopt;
      parts.push_back(string_token(inner.name) + "," + value_for(inner, values, was));
    }
    return sql("named_struct") + in_parentheses(joined(parts));
  }
  if (given == values.end() && old) return *old;
  const bool is_default =
      given == values.end() || (given->second.size() == 1 && given->second[0].is("default"));
  return binder.stored(
      is_default ? binder.constant(field.type, write_default_of(field)) : given->second, field);
}

// A row for RowEdits::apply as one struct, so that one CASE tests each condition once.
Tokens EditQuery::outcome(const Action& action, bool is_new, const Fields& written) {
  const Values values = bind_values(action);
  const bool writes = action.edit == Edit::kInsert || action.edit == Edit::kUpdate;
  Tokens all = sql("named_struct('edit',") + number_token(static_cast<int>(action.edit));
  for (const Field& place : RowEdits::place_columns()) {
    all += sql(",") + string_token(place.name) + ",";
    all += is_new ? statement_.binder.stored(sql("NULL"), place)
                  : alias_ + "." + name_token(place.name);
  }
  for (const Field& column : written) {
    const auto old = is_new ? std::nullopt : std::optional(alias_ + "." + name_token(column.name));
    all += sql(",") + string_token(std::to_string(column.id)) + ",";
    all += writes ? value_for(column, values, old) : statement_.binder.stored(sql("NULL"), column);
  }
  return std::move(all) + ")";
}

Tokens EditQuery::outcomes(const std::vector<Action>& actions, bool are_new,
                           const Fields& written) {
  Tokens cases;
  for (const Action& action : actions) {
    if (action.condition.empty()) break;
    cases +=
        sql("WHEN") + in_parentheses(action.condition) + "THEN" + outcome(action, are_new, written);
  }
  const Action& last = actions.back();
  const Tokens otherwise = outcome(last.condition.empty() ? last : Action(), are_new, written);
  return cases.empty() ? otherwise : sql("CASE") + cases + "ELSE" + otherwise + "END";
}

Tokens EditQuery::select(const Branch& branch, const Fields& written) {
  const Tokens own = outcomes(branch.actions, branch.are_new, written);
  if (branch.unmatched.empty()) return sql("SELECT") + own + "FROM" + branch.rows;
  // The outer query sees the source alone.
  const Tokens matched = name_token("merge:matched");
  return sql("SELECT CASE WHEN") + matched + "IS NULL THEN" +
         outcomes(branch.unmatched, true, written) + "ELSE" + matched + "END FROM (SELECT" +
         branch.source + ".*, CASE WHEN" + position() + "IS NOT NULL THEN" + own + "END AS" +
         matched + "FROM" + branch.rows + ") AS" + branch.source;
}

SqlResult EditQuery::run(const Tokens& with, const std::vector<Branch>& branches, bool may_repeat) {
  const bool only_deletes = std::ranges::all_of(branches, [](const Branch& branch) {
    return branch.unmatched.empty() &&
           std::ranges::count(branch.actions, Edit::kDelete, &Action::edit) ==
               std::ssize(branch.actions);
  });
  std::vector<Tokens> selects;
  selects.reserve(branches.size());
  for (const Branch& branch : branches)
    selects.push_back(select(branch, only_deletes ? Fields() : columns()));
  const Tokens query = with + joined(selects, "UNION ALL");
  if (statement_.only_explain) return plan_result(statement_.binder.explain(query, false));
  const QueryRows rows = statement_.binder.run(query);
  // In DuckDB each field that is taken from a struct costs room for all the others.
  const auto unpack = [](const Batch& batch) {
    return unwrap(arrow::RecordBatch::FromStructArray(batch->column(0)));
  };
  const EditCounts counts =
      edits_.apply({to_arrow(rows.fields[0].type.fields), map_batches(rows.next, unpack)},
                   may_repeat, assigned_);
  return changed_rows(counts.inserted, counts.updated, counts.deleted);
}

}  // namespace nunatak::sql

// What a query in Spark's dialect sees of its statement and its session.
#pragma once

#include "sql/session/binder.h"

namespace nunatak::sql {

class SparkHost : public spark::Host {
 public:
  explicit SparkHost(Binder& binder) : binder_(binder), zone_(binder.session_.settings.time_zone) {}

  spark::Source table(const spark::FromNode& table) override;
  std::optional<spark::Source> table_function(const spark::FromNode& call) override;
  Value evaluate(const std::string& query) override;
  const spark::Variable* variable(const std::string& lower_name) const override;
  const spark::SqlFunction* function(const std::string& lower_name) const override;
  spark::Names current_namespace() const override;
  const spark::Zone& zone() const override { return zone_; }
  Query& query() override { return binder_.query_; }

 private:
  spark::Source source_of(const Tokens& tokens, Parts name);
  spark::Source source_of(std::string sql, Parts name);
  Query query_of(std::string text) const;

  Binder& binder_;
  spark::Zone zone_;
};

}  // namespace nunatak::sql

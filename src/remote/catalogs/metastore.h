// What Hive's metastore and Glue, which is modelled on it, have in common.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>

#include "kernel/catalog/pointer_catalog.h"

namespace nunatak {

inline const std::string kTableTypeKey = "table_type";
inline const std::string kMetadataKey = "metadata_location";
inline const std::string kPreviousMetadataKey = "previous_metadata_location";

bool is_at(const Properties& parameters, const TableName& name, const std::string& location);
void point_parameters(Properties& parameters, const PointerSwap& swap);
// For display: engines take the schema from the metadata file.
std::string hive_type(const Type& type);
std::string column_comment(const Field& field);

// Its namespaces are databases, which have one level. It folds names to lower case, so we hold that
// a name in another case names nothing, and each table has one name as it does in other catalogs.
class Metastore : public PointerStore {
 public:
  std::vector<Namespace> child_namespaces(const Namespace& parent) final;
  std::optional<Properties> namespace_properties(const Namespace& space) final;
  void create_namespace(const Namespace& space, const Properties& properties) final;
  void update_namespace(const Namespace& space, const Properties& set,
                        const std::vector<std::string>& remove) final;
  void drop_namespace(const Namespace& space) final;

  std::vector<std::string> tables(const Namespace& space) final { return list(space, false); }
  std::vector<std::string> views(const Namespace& space) final { return list(space, true); }
  bool has_table(const TableName& name) final;
  void rename_table(const TableName& from, const TableName& to) final;
  std::string drop_table(const TableName& name) final;

  // Throws kNotFound for a table that is not Iceberg's, to say so.
  std::optional<std::string> pointer(const TableName& name) final;
  std::optional<std::string> vouched_pointer(const TableName& name, Check& check) final;
  bool swap(const std::vector<PointerSwap>& swaps) final;
  // It takes a listing of every database, so the answer may be ten minutes old.
  std::map<TableName, std::string> pointers(std::string_view part) final;
  bool is_borrowed(const TableName& name, const TableMetadata& table) final;
  std::string folder_suffix() const final { return ".db"; }

 protected:
  using Change = std::function<void(Properties&)>;

  Metastore(std::string product, bool has_views)
      : product_(std::move(product)), has_views_(has_views) {}

  // These are given only names that it can hold, and no view unless it has views.
  virtual std::optional<Properties> database(const std::string& name) = 0;
  virtual bool create_database(const std::string& name, const Properties& properties) = 0;
  virtual void change_database(const std::string& name, const Change& change) = 0;
  virtual bool drop_database_if_empty(const std::string& name) = 0;
  // The parameters of each table and view, Iceberg's or not.
  virtual std::map<std::string, Properties> entries(const std::string& database) = 0;
  virtual std::optional<Properties> parameters(const TableName& name) = 0;
  virtual bool create(const PointerSwap& swap) = 0;
  virtual bool update(const PointerSwap& swap) = 0;
  virtual void rename(const TableName& from, const TableName& to) = 0;
  virtual void drop(const TableName& name) = 0;
  // For a name that is about to be made.
  virtual void check_spelling(const std::string&) const {}

  bool is_now_at(const TableName& name, const std::string& location);
  // For asking what became of a write, when a failure to ask leaves that unknown.
  template <typename Ask>
  static auto in_doubt(const Error& doubt, Ask ask) {
    try {
      return ask();
    } catch (const Error&) {
      throw Error(ErrorCode::kCommitUnknown, doubt.what());
    }
  }

 private:
  std::vector<std::string> list(const Namespace& space, bool views);
  void check_new(const Namespace& space, const std::string& table = "t") const;
  void require(const Namespace& space);
  void require(const TableName& name);
  std::optional<Properties> find(const TableName& name);

  const std::string product_;
  const bool has_views_;
  std::mutex mutex_;
  std::map<TableName, std::string> pointers_;
  std::atomic<std::chrono::steady_clock::time_point> pointers_last_until_{};
};

}  // namespace nunatak

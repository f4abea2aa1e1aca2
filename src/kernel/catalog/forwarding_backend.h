#pragma once

#include "kernel/catalog/catalog_backend.h"

namespace nunatak {

// Passes every call on, for a class that adds to a catalog.
class ForwardingBackend : public CatalogBackend {
 public:
  explicit ForwardingBackend(std::shared_ptr<CatalogBackend> base) : base_(std::move(base)) {}

  NameStore& names() override { return base_->names(); }
  std::string usual_location(const TableName& name) override { return base_->usual_location(name); }
  std::string default_location(const TableName& name) override {
    return base_->default_location(name);
  }
  Updates stage_create(const TableName& name, Updates definition) override {
    return base_->stage_create(name, std::move(definition));
  }
  TableState create_empty(const TableName& name, const Updates& definition) override {
    return base_->create_empty(name, definition);
  }
  std::optional<TableState> load(const TableName& name, const TableState& known) override {
    return base_->load(name, known);
  }
  std::vector<CommitResult> commit_all(const std::vector<TableCommit>& commits) override {
    return base_->commit_all(commits);
  }
  TableState register_table(const TableName& name, const std::string& location,
                            Provenance provenance) override {
    return base_->register_table(name, location, provenance);
  }
  Ownership ownership(const TableName& name, const TableState& table) override {
    return base_->ownership(name, table);
  }
  std::vector<TableName> tables_at(const std::string& metadata_folder) override {
    return base_->tables_at(metadata_folder);
  }
  Home* home() override { return base_->home(); }
  References* references() override { return base_->references(); }
  bool maintains(const TableMetadata& table) override { return base_->maintains(table); }
  std::vector<std::string> known_limits() override { return base_->known_limits(); }
  void register_view(const TableName& name, const std::string& location) override {
    base_->register_view(name, location);
  }
  std::optional<ViewState> load_view(const TableName& name) override {
    return base_->load_view(name);
  }
  bool commit_view(const TableName& name, const std::string& base_location,
                   const ViewMetadata& next) override {
    return base_->commit_view(name, base_location, next);
  }

 private:
  std::shared_ptr<CatalogBackend> base_;
};

}  // namespace nunatak

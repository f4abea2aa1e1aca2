#include "remote/catalogs/rest/rest_catalog.h"

#include "remote/catalogs/rest/nessie_references.h"
#include "remote/catalogs/rest/rest_names.h"
#include "remote/catalogs/rest/rest_tables.h"
#include "remote/rest_protocol/commit_json.h"
#include "remote/rest_protocol/create_json.h"
#include "remote/rest_protocol/names.h"

namespace nunatak::rest {
namespace {

// The server may give a version another id and summary.
bool shows(const ViewMetadata& view, const ViewMetadata& wanted, const ViewMetadata& base) {
  for (const auto& [key, value] : base.properties) {
    if (!wanted.properties.contains(key) && view.properties.contains(key)) return false;
  }
  return std::ranges::includes(view.properties, wanted.properties) &&
         view.version().texts == wanted.version().texts &&
         view.version().default_namespace == wanted.version().default_namespace &&
         view.schema().fields == wanted.schema().fields &&
         (wanted.location.empty() || view.location == wanted.location);
}

class RestCatalog : public CatalogBackend {
 public:
  RestCatalog(const Properties& settings, const RestStorage& storage,
              const std::shared_ptr<Runtime>& runtime)
      : client_(std::make_shared<Client>(settings, storage, runtime)),
        names_(make_name_store(client_)),
        tables_(client_, storage, *names_),
        references_(make_nessie_references(client_, [=](const Properties& changed) {
          return make_rest_catalog(changed, storage, runtime);
        })) {}

  NameStore& names() override { return *names_; }
  std::string usual_location(const TableName&) override { return ""; }
  std::string default_location(const TableName&) override { return ""; }

  Updates stage_create(const TableName& name, Updates definition) override {
    return tables_.stage_create(name, definition);
  }
  TableState create_empty(const TableName& name, const Updates& definition) override {
    return tables_.create_empty(name, definition);
  }
  std::optional<TableState> load(const TableName& name, const TableState& known) override {
    return tables_.load(name, known);
  }
  std::vector<CommitResult> commit_all(const std::vector<TableCommit>& commits) override {
    return tables_.commit_all(commits);
  }
  TableState register_table(const TableName& name, const std::string& location,
                            Provenance provenance) override {
    return tables_.register_table(name, location, provenance);
  }
  Ownership ownership(const TableName& name, const TableState& table) override {
    return tables_.ownership(name, *table.metadata);
  }

  References* references() override {
    return client_->abilities().references_uri().empty() ? nullptr : references_.get();
  }
  bool maintains(const TableMetadata& table) override { return Abilities::maintains(table); }
  std::vector<std::string> known_limits() override { return client_->abilities().limits(); }

  void register_view(const TableName& name, const std::string& location) override {
    client_->change_or_fail(
        {"POST", "/namespaces/{namespace}/register-view", name, registration_json(name, location)},
        "register " + name.to_string(), [&] {
          const auto now = load_view(name);
          if (!now) return Finding::kNotYet;
          return now->location == location ? Finding::kHappened : Finding::kUnclear;
        });
  }

  std::optional<ViewState> load_view(const TableName& name) override {
    if (!client_->offers("GET", route_of(name))) return std::nullopt;
    const HttpResponse answer = client_->ask({"GET", route_of(name), name});
    if (says_absent(answer)) return std::nullopt;
    return client_->parsed(answer, "load " + name.to_string(), read_view_answer);
  }

  // The protocol cannot require a version of a view, so of two racing changes the later wins.
  bool commit_view(const TableName& name, const std::string& base_location,
                   const ViewMetadata& next) override {
    encode_segment(name.name);
    const ViewState base =
        base_location.empty() ? ViewState() : load_view(name).value_or(ViewState());
    if (base.location != base_location) return false;
    Call call{"POST", list_route(name), name};
    if (base_location.empty()) {
      call.body = CreateViewRequest{name.name, next.location, next.schema(), next.version(),
                                    next.properties}
                      .to_json();
    } else {
      const ViewCommitRequest request{
          name, {base.metadata.uuid}, updates_between(base.metadata, next)};
      if (request.updates.empty()) return true;
      call.route = route_of(name);
      call.body = request.to_json();
    }
    const Changed changed = client_->change(call, [&] {
      const ViewState now = load_view(name).value_or(ViewState());
      if (now.location == base_location) return Finding::kNotYet;
      const bool is_ours = !now.location.empty() && shows(now.metadata, next, base.metadata);
      return is_ours ? Finding::kHappened : Finding::kUnclear;
    });
    // The caller tries again on false, which is only worth it if the view has changed.
    if (changed.refusal.status == 409 &&
        load_view(name).value_or(ViewState()).location != base_location) {
      return false;
    }
    if (!changed.is_done()) client_->refuse(changed, "store the view " + name.to_string());
    return true;
  }

 private:
  std::shared_ptr<Client> client_;
  std::unique_ptr<NameStore> names_;
  Tables tables_;
  std::unique_ptr<References> references_;
};

}  // namespace
}  // namespace nunatak::rest

std::shared_ptr<nunatak::CatalogBackend> nunatak::make_rest_catalog(
    const Properties& settings, const RestStorage& storage,
    const std::shared_ptr<Runtime>& runtime) {
  return std::make_shared<rest::RestCatalog>(settings, storage, runtime);
}

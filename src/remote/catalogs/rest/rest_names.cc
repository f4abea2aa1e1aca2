#include "remote/catalogs/rest/rest_names.h"

#include <algorithm>

#include "kernel/base/limits.h"
#include "kernel/base/parallel.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/http/url.h"
#include "remote/rest_protocol/answers.h"
#include "remote/rest_protocol/names.h"
#include "remote/rest_protocol/request.h"

namespace nunatak::rest {
namespace {

const std::string kNamespaceRoute = "/namespaces/{namespace}";

std::string title_of(const Namespace& space) { return "the namespace " + format_name(space); }

// A gateway that has lost its way to the catalog answers 404 too, with a page of its own.
bool is_catalogs_404(const HttpResponse& answer) {
  const std::string_view body = trim(answer.body);
  return answer.status == 404 && (body.empty() || body.starts_with('{'));
}

class RestNames : public NameStore {
 public:
  explicit RestNames(std::shared_ptr<Client> client) : client_(std::move(client)) {}

  std::vector<Namespace> namespaces() override {
    std::vector<Namespace> all;
    std::vector<Namespace> level = child_namespaces({});
    for (int depth = 0; !level.empty(); ++depth) {
      if (depth == kMaxNesting) {
        fail(kCorrupt, "namespaces nest past the limit of {} levels", kMaxNesting);
      }
      std::vector<std::vector<Namespace>> below(level.size());
      parallel_for(client_->runtime(), level.size(),
                   [&](size_t i) { below[i] = child_namespaces(level[i]); });
      all.insert(all.end(), level.begin(), level.end());
      level.clear();
      for (const auto& children : below)
        level.insert(level.end(), children.begin(), children.end());
    }
    std::ranges::sort(all);
    return all;
  }

  std::vector<Namespace> child_namespaces(const Namespace& parent) override {
    std::set<Namespace> children;
    const Call call{"GET",
                    "/namespaces",
                    {},
                    "",
                    parent.empty() ? "" : "parent=" + client_->encoded(parent) + "&"};
    try {
      // A server with one level of namespaces may ignore the parent, or refuse it.
      list(call, "namespaces", [&](const Json& item) {
        Namespace space = read_strings(item.items());
        if (space.size() <= parent.size() ||
            !std::equal(parent.begin(), parent.end(), space.begin()))
          return;
        space.resize(parent.size() + 1);
        children.insert(std::move(space));
      });
    } catch (const Error& error) {
      const bool is_flat = error.code() == kInvalidArgument || error.code() == kUnsupported;
      if (parent.empty() || !is_flat || !children.empty()) throw;
    }
    return {children.begin(), children.end()};
  }

  std::optional<Properties> namespace_properties(const Namespace& space) override {
    return properties_from(client_->ask({"GET", kNamespaceRoute, {space}}), space);
  }

  // Our own server keeps them apart, and adds them to the properties if it is asked to.
  Properties notes(const Namespace& space) override {
    const HttpResponse answer = client_->ask_with_extension({"GET", kNamespaceRoute, {space}});
    return only_notes(properties_from(answer, space).value_or(Properties()));
  }

  void update_notes(const Namespace& space, const Properties& set,
                    const std::vector<std::string>& remove) override {
    if (!client_->abilities().has(Trait::kKeepsOwnership)) update_namespace(space, set, remove);
  }

  void create_namespace(const Namespace& space, const Properties& properties) override {
    client_->encoded(space);  // Or it could be made, and never named again.
    JsonWriter out;
    out.begin_object().member("namespace", space).member("properties", properties).end_object();
    const Call call{"POST", "/namespaces", {}, out.take()};
    const auto look = [&] {
      return namespace_properties(space) ? Finding::kHappened : Finding::kNotYet;
    };
    Changed changed = client_->change(call, look);
    // Some servers want the levels above to be there first.
    const int status = changed.refusal.status;
    const Namespace parent(space.begin(), space.end() - 1);
    if ((status == 400 || status == 404) && !parent.empty() && !namespace_properties(parent)) {
      try {
        create_namespace(parent, {});
      } catch (const Error& error) {
        if (error.code() != kAlreadyExists) client_->refuse(changed, "create " + title_of(space));
      }
      changed = client_->change(call, look);
    }
    if (changed.refusal.status == 409) fail(kAlreadyExists, "{} already exists", title_of(space));
    if (!changed.is_done()) client_->refuse(changed, "create " + title_of(space));
  }

  void update_namespace(const Namespace& space, const Properties& set,
                        const std::vector<std::string>& remove) override {
    std::set<std::string> removals(remove.begin(), remove.end());
    for (const auto& [key, value] : set) removals.erase(key);
    JsonWriter out;
    out.begin_object().member("removals", std::vector(removals.begin(), removals.end()));
    out.member("updates", set).end_object();
    client_->change_or_fail({"POST", kNamespaceRoute + "/properties", {space}, out.take()},
                            "alter " + title_of(space), [] { return Finding::kNotYet; });
  }

  void drop_namespace(const Namespace& space) override {
    const Changed changed = client_->change({"DELETE", kNamespaceRoute, {space}}, [&] {
      return namespace_properties(space) ? Finding::kNotYet : Finding::kHappened;
    });
    if (changed.refusal.status == 409) fail(kInvalidArgument, "{} is not empty", title_of(space));
    if (!changed.is_done()) client_->refuse(changed, "drop " + title_of(space));
  }

  std::vector<std::string> tables(const Namespace& space) override { return names_in({space}); }

  std::vector<std::string> views(const Namespace& space) override {
    const TableName any{space, "", true};
    return client_->offers("GET", list_route(any)) ? names_in(any) : std::vector<std::string>();
  }

  bool has_table(const TableName& name) override {
    const std::string route = route_of(name);
    if (name.is_view && !client_->offers("GET", route)) return false;
    const bool has_head = client_->offers("HEAD", route);
    HttpResponse answer = client_->ask({has_head ? "HEAD" : "GET", route, name});
    // An answer to HEAD has no words to give.
    if (has_head && answer.status / 100 == 4 && answer.status != 404)
      answer = client_->ask({"GET", route, name});
    if (says_absent(answer)) return false;
    if (answer.status / 100 != 2) client_->refuse(answer, "look for " + name.to_string());
    return true;
  }

  // These two are not sent again: by then the name may be another table's.
  void rename_table(const TableName& from, const TableName& to) override {
    client_->encoded(to.space);
    encode_segment(to.name);
    JsonWriter out;
    write_identifier(out.begin_object().key("source"), from);
    write_identifier(out.key("destination"), to);
    client_->change_or_fail({"POST", str("/{}s/rename", from.noun()), {}, out.end_object().take()},
                            str("rename {} to {}", from.to_string(), to.to_string()), [&] {
                              const bool has_moved =
                                  !has_table(from) && has_table({to.space, to.name, from.is_view});
                              return has_moved ? Finding::kHappened : Finding::kUnclear;
                            });
  }

  // Lakekeeper takes a missing purgeRequested for true.
  std::string drop_table(const TableName& name) override {
    drop(name, name.is_view ? "" : "purgeRequested=false");
    return "";
  }

  bool can_purge() const override { return true; }
  void drop_and_purge(const TableName& name) override { drop(name, "purgeRequested=true"); }

  bool can_register() const override {
    return client_->offers("POST", "/namespaces/{namespace}/register");
  }

  bool decides_fate_of_files() const override {
    return !client_->abilities().has(Trait::kKeepsOwnership);
  }

 private:
  std::optional<Properties> properties_from(const HttpResponse& answer, const Namespace& space) {
    if (is_catalogs_404(answer)) return std::nullopt;
    return client_->parsed(answer, "load " + title_of(space), [](const Json& json) {
      const Json* properties = json.find("properties");
      return properties != nullptr ? properties->properties() : Properties();
    });
  }

  void drop(const TableName& name, const std::string& query) {
    const Changed changed = client_->change({"DELETE", route_of(name), name, "", query}, [&] {
      return is_surely_gone(name) ? Finding::kHappened : Finding::kUnclear;
    });
    if (query.ends_with("false") &&
        Abilities::suggests(Trait::kDropsOnlyWithPurge, changed.refusal)) {
      client_->abilities().note(Trait::kDropsOnlyWithPurge);
      throw DropsOnlyWithPurge(str("cannot drop {} and keep its files: {}. PURGE deletes them too",
                                   name.to_string(), changed.cause));
    }
    if (!changed.is_done()) client_->refuse(changed, "drop " + name.to_string());
  }

  // A purge may follow, so only an error that has a type will do. An answer to HEAD has none.
  bool is_surely_gone(const TableName& name) {
    const HttpResponse answer = client_->ask({"GET", route_of(name), name});
    return says_absent(answer) && !ErrorBody::parse(404, answer.body).type.empty();
  }

  std::vector<std::string> names_in(const TableName& any) {
    std::set<std::string> names;
    list({"GET", list_route(any), any}, "identifiers",
         [&](const Json& item) { names.insert(item["name"].string()); });
    return {names.begin(), names.end()};
  }

  // A namespace that is not there has nothing in it.
  void list(Call call, std::string_view key, const std::function<void(const Json&)>& visit) {
    const std::string size = text_property(client_->properties(), "rest-page-size");
    const std::string query =
        call.query + (size.empty() ? "" : "pageSize=" + url_encode(size) + "&");
    const bool has_parent = !call.query.empty() || !call.name.space.empty();
    const std::string deed =
        call.name.space.empty() ? "list namespaces" : "list " + title_of(call.name.space);
    std::set<std::string> seen;
    std::string token;
    do {
      if (!seen.insert(token).second) {
        fail(kCorrupt, "cannot {}: the pages of {} go round in a circle", deed, client_->uri());
      }
      call.query = query + "pageToken=" + url_encode(token);
      const HttpResponse answer = client_->ask(call);
      if (is_catalogs_404(answer) && has_parent && token.empty()) return;
      token = client_->parsed(answer, deed, [&](const Json& page) {
        std::ranges::for_each(page.optional_items(key), visit);
        return page.optional_string("next-page-token").value_or("");
      });
    } while (!token.empty());
  }

  std::shared_ptr<Client> client_;
};

}  // namespace

std::unique_ptr<NameStore> make_name_store(std::shared_ptr<Client> client) {
  return std::make_unique<RestNames>(std::move(client));
}

bool says_absent(const HttpResponse& answer) {
  return is_catalogs_404(answer) && ErrorBody::parse(404, answer.body).type != "NotFoundException";
}

}  // namespace nunatak::rest

#include "remote/catalogs/rest/nessie_references.h"

#include <algorithm>

#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "kernel/types/calendar.h"
#include "remote/http/url.h"
#include "remote/rest_protocol/request.h"

namespace nunatak::rest {
namespace {

constexpr char kSlashInPrefix = '\x1F';

// A prefix is "reference[@hash][|warehouse]".
std::string prefix_of(const Properties& settings) {
  const std::string prefix = text_property(settings, "prefix");
  return url_decode(prefix, false).value_or(prefix);
}

std::string prefix_for(Client& client, const Reference& reference) {
  const std::string old = prefix_of(client.properties());
  std::string name = reference.name + (reference.hash.empty() ? "" : "@" + reference.hash);
  std::ranges::replace(name, '/', kSlashInPrefix);
  return url_encode(name + old.substr(std::min(old.find('|'), old.size())));
}

const char* type_of(const Reference& reference) { return reference.is_tag ? "TAG" : "BRANCH"; }

std::string title_of(const Reference& reference) {
  return str("the {} {}", to_lower(type_of(reference)), excerpt(reference.name));
}

std::string path_of(const Reference& reference) {
  return "/" + url_encode(reference.name + "@" + reference.hash);
}

std::string to_json(const Reference& reference) {
  JsonWriter out;
  out.begin_object().member("type", type_of(reference)).member("name", reference.name);
  return out.member("hash", reference.hash).end_object().take();
}

Reference read_reference(const Json& json) {
  return {json["name"].string(), json["hash"].string(), json["type"].string() == "TAG"};
}

ReferenceCommit read_commit(const Json& json) {
  const auto names = [&](std::string_view key) {
    return join(read_strings(json.optional_items(key)), ", ");
  };
  const auto micros = [&](std::string_view key) {
    const Moment time = parse_timestamp(json.optional_string(key).value_or("")).value_or(Moment());
    return time.seconds * 1'000'000 + time.nanoseconds / 1000;
  };
  ReferenceCommit commit{json["hash"].string(),
                         names("authors"),
                         json.optional_string("committer").value_or(""),
                         names("allSignedOffBy"),
                         json.optional_string("message").value_or(""),
                         micros("authorTime"),
                         micros("commitTime")};
  if (const Json* all = json.find("allProperties")) {
    for (const Json& one : all->members())
      commit.properties[one.key()] = join(read_strings(one.items()), ", ");
  }
  return commit;
}

class NessieReferences : public References {
 public:
  using Connect = std::function<std::shared_ptr<CatalogBackend>(const Properties&)>;

  NessieReferences(std::shared_ptr<Client> client, Connect connect)
      : client_(std::move(client)), connect_(std::move(connect)) {}

  Reference current() override {
    Reference reference = reference_in_prefix(client_->properties());
    if (reference.name.empty() || reference.name == "-") reference.name = default_branch();
    return reference;
  }

  std::string default_branch() override {
    return client_->parsed(client_->ask(call("GET", "/-")), "find the default branch",
                           [](const Json& json) { return json["reference"]["name"].string(); });
  }

  std::shared_ptr<CatalogBackend> showing(const Reference& reference) override {
    Properties settings = client_->given();
    settings["prefix"] = prefix_for(*client_, reference);
    return connect_(settings);
  }

  std::vector<Reference> list() override {
    std::vector<Reference> all;
    each_page("", "list the references", "references", [&](const Json& one) {
      all.push_back(read_reference(one));
      return true;
    });
    std::ranges::sort(all, {}, &Reference::name);
    return all;
  }

  std::optional<Reference> find(const std::string& name) override {
    // In a path these would choose a commit, or the default branch.
    if (name.empty() || name == "-" || name.find_first_of("@~^*") != name.npos)
      fail(kInvalidArgument, "{} cannot be the name of a branch or a tag", excerpt(name));
    const HttpResponse answer = client_->ask(call("GET", path_of({name})));
    if (answer.status == 404 && answer.body.find("REFERENCE_NOT_FOUND") != std::string::npos)
      return std::nullopt;
    return client_->parsed(answer, "look for " + excerpt(name),
                           [](const Json& json) { return read_reference(json["reference"]); });
  }

  void walk_log(const Reference& from,
                const std::function<bool(const ReferenceCommit&)>& visit) override {
    each_page(path_of(from) + "/history", "read the log of " + title_of(from), "logEntries",
              [&](const Json& one) { return visit(read_commit(one["commitMeta"])); });
  }

  Reference create(const Reference& wanted, const Reference& source) override {
    const std::string query = encode_query({{"name", wanted.name}, {"type", type_of(wanted)}});
    return point(call("POST", "", query, to_json(source)), "create", wanted, source.hash);
  }

  Reference assign(const Reference& reference, const Reference& target) override {
    return point(
        call("PUT", path_of(reference), str("type={}", type_of(reference)), to_json(target)),
        "assign", reference, target.hash);
  }

  void drop(const Reference& reference) override {
    client_->change_or_fail(call("DELETE", path_of(reference), str("type={}", type_of(reference))),
                            "drop " + title_of(reference), [&] {
                              return find(reference.name) ? Finding::kUnclear : Finding::kHappened;
                            });
  }

  Reference merge(const Reference& from, const Reference& into,
                  const MergeOptions& options) override {
    JsonWriter out;
    out.begin_object().member("fromRefName", from.name).member("fromHash", from.hash);
    // Nessie's API is published with the first, and 0.99 heeds only the second.
    out.member("dryRun", options.is_dry_run).member("isDryRun", options.is_dry_run);
    out.member("defaultKeyMergeMode", options.behavior);
    out.key("keyMergeModes").begin_array();
    for (const auto& [name, behavior] : options.behaviors) {
      out.begin_object().key("key").begin_object().member("elements", name).end_object();
      out.member("mergeBehavior", behavior).end_object();
    }
    const std::string deed = str("merge {} into {}", title_of(from), title_of(into));
    const Changed changed = client_->change(
        call("POST", path_of(into) + "/history/merge", "", out.end_array().end_object().take()),
        [] { return Finding::kUnclear; });
    if (changed.refusal.status == 409) fail(kConflict, "cannot {}: {}", deed, changed.cause);
    if (!changed.is_done()) client_->refuse(changed, deed);
    return client_->parsed({200, {}, changed.body}, deed, [&](const Json& json) {
      const auto hash = json.optional_string("resultantTargetHash");
      return Reference{into.name, options.is_dry_run ? into.hash : hash.value_or(into.hash)};
    });
  }

 private:
  Call call(std::string method, const std::string& path, std::string query = "",
            std::string body = "") {
    return {.method = std::move(method),
            .body = std::move(body),
            .query = std::move(query),
            .url = client_->abilities().references_uri() + "/trees" + path};
  }

  // For a call that leaves the reference at `hash`.
  Reference point(const Call& change, std::string_view verb, Reference reference,
                  const std::string& hash) {
    client_->change_or_fail(change, str("{} {}", verb, title_of(reference)), [&] {
      const auto now = find(reference.name);
      return now && now->hash == hash ? Finding::kHappened : Finding::kUnclear;
    });
    reference.hash = hash;
    return reference;
  }

  void each_page(const std::string& path, const std::string& deed, std::string_view key,
                 const std::function<bool(const Json&)>& visit) {
    std::set<std::string> seen;
    for (std::string token; seen.insert(token).second;) {
      const std::string query = token.empty() ? "" : "page-token=" + url_encode(token);
      token = client_->parsed(client_->ask(call("GET", path, query)), deed, [&](const Json& page) {
        const bool wants_more = std::ranges::all_of(page.optional_items(key), visit);
        return wants_more ? page.optional_string("token").value_or("") : "";
      });
      if (token.empty()) return;
    }
    fail(kCorrupt, "cannot {}: the pages of {} go round in a circle", deed, client_->uri());
  }

  std::shared_ptr<Client> client_;
  Connect connect_;
};

}  // namespace

std::unique_ptr<References> make_nessie_references(
    std::shared_ptr<Client> client,
    std::function<std::shared_ptr<CatalogBackend>(const Properties&)> connect) {
  return std::make_unique<NessieReferences>(std::move(client), std::move(connect));
}

Reference reference_in_prefix(const Properties& settings) {
  std::string name = split(prefix_of(settings) + "|", '|')[0];
  std::ranges::replace(name, kSlashInPrefix, '/');
  const std::vector<std::string> parts = split(name + "@", '@');
  return {parts[0], parts[1]};
}

void expect_commit(Client& client, const TableMetadata& loaded, Call& call, TableName& name) {
  const Reference at{text_property(loaded.properties, "nessie.commit.ref"),
                     text_property(loaded.properties, "nessie.commit.id")};
  if (at.name.empty() || at.hash.empty())
    fail(kCorrupt, "Nessie does not say at which commit it shows {}", name.to_string());
  if (!call.prefix) call.prefix = prefix_for(client, at);
  // A reference in a table's name outranks the prefix.
  if (name.name.find('@') != std::string::npos && name.name.find('#') == std::string::npos)
    name.name += "#" + at.hash;
}

}  // namespace nunatak::rest

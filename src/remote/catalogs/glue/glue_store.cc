#include "remote/catalogs/glue/glue_store.h"

#include <algorithm>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "remote/aws/aws.h"
#include "remote/aws/aws_json.h"
#include "remote/catalogs/glue/glue_records.h"
#include "remote/catalogs/metastore.h"

namespace nunatak {
namespace {

using namespace glue;
using Request = GlueClient::Request;

constexpr int kMaxTries = 8;

class GlueStore : public Metastore {
 public:
  GlueStore(GlueClient client, const Properties& settings)
      : Metastore("Glue", /*has_views=*/false),
        client_(std::move(client)),
        skips_archive_(flag_property(settings, "glue.skip-archive", true)),
        checks_names_(!flag_property(settings, "glue.skip-name-validation", false)) {}

  std::vector<Namespace> namespaces() override {
    std::vector<Namespace> all;
    client_.read_all(
        "GetDatabases", [](JsonWriter&) {}, "DatabaseList",
        [&](const Json& database) {
          all.push_back({database["Name"].string()});
          return true;
        });
    return all;
  }

  bool is_link(const TableName& name) override {
    const auto table = find("Table", naming(name));
    if (table && table->find("TargetTable") != nullptr) return true;
    std::optional<Json> database;
    tolerating({kDenied}, [&] { database = get_database(name.space[0]); });
    return database && database->find("TargetDatabase") != nullptr;
  }

 private:
  std::optional<Json> find(const std::string& kind, const Request& request) const {
    std::optional<Json> found;
    tolerating({kNotFound}, [&] { found = client_.read("Get" + kind, request)[kind]; });
    return found;
  }

  std::optional<Json> get_database(const std::string& name) const {
    return find("Database", [&](JsonWriter& out) { out.member("Name", name); });
  }

  std::optional<Properties> database(const std::string& name) override {
    const auto found = get_database(name);
    return found ? std::optional(properties_of_database(*found)) : std::nullopt;
  }

  bool create_database(const std::string& name, const Properties& properties) override {
    return tolerating({kAlreadyExists}, [&] {
      client_.write("CreateDatabase", [&](JsonWriter& out) {
        write_database(out, name, properties, Json::parse("{}"));
      });
    });
  }

  void change_database(const std::string& name, const Change& change) override {
    const auto stored = get_database(name);
    if (!stored) fail(kNotFound, "there is no namespace {}", name);
    Properties properties = properties_of_database(*stored);
    change(properties);
    client_.write("UpdateDatabase", [&](JsonWriter& out) {
      write_database(out.member("Name", name), name, properties, *stored);
    });
  }

  void visit_tables(const std::string& database, const std::function<bool(const Json&)>& visit) {
    client_.read_all(
        "GetTables", [&](JsonWriter& out) { out.member("DatabaseName", database); }, "TableList",
        visit);
  }

  // Glue would drop its tables with it.
  bool drop_database_if_empty(const std::string& name) override {
    bool is_empty = true;
    visit_tables(name, [&](const Json&) { return is_empty = false; });
    if (is_empty)
      client_.write("DeleteDatabase", [&](JsonWriter& out) { out.member("Name", name); });
    return is_empty;
  }

  std::map<std::string, Properties> entries(const std::string& database) override {
    std::map<std::string, Properties> all;
    tolerating({kNotFound}, [&] {
      visit_tables(database, [&](const Json& table) {
        all[table["Name"].string()] = parameters_in(table);
        return true;
      });
    });
    return all;
  }

  std::optional<Properties> parameters(const TableName& name) override {
    const auto found = find("Table", naming(name));
    return found ? std::optional(parameters_in(*found)) : std::nullopt;
  }

  // False if another write came first.
  bool write_once(const std::string& action, const Request& request) const {
    return tolerating({kAlreadyExists, kConflict}, [&] { client_.write(action, request); });
  }

  bool write(const std::string& action, const Request& request) const {
    try {
      return write_once(action, request);
    } catch (const Error& error) {
      if (error.code() != kCommitUnknown) throw;
      // A conflict may be with the first try, while that is still under way.
      if (send_again(error, [&] { return write_once(action, request); })) return true;
      throw;
    }
  }

  // Without the version, the last writer would win.
  bool replace(const Json& stored, const Request& input) const {
    return write("UpdateTable", [&](JsonWriter& out) {
      input(out.member("VersionId", stored["VersionId"].string())
                .member("SkipArchive", skips_archive_));
    });
  }

  // False if the name is taken.
  bool create(const TableName& name, const Request& input, const std::string& location) {
    for (int tries = 0; tries < kMaxTries; ++tries) {
      try {
        if (write("CreateTable", input)) return true;
      } catch (const Error& error) {
        if (error.code() == kCommitUnknown &&
            in_doubt(error, [&] { return is_now_at(name, location); }))
          return true;
        throw;
      }
      // A conflict may also be with a change to the database.
      if (parameters(name)) return false;
    }
    fail(kConflict, "Glue kept reporting conflicts, so {} was not made", name.to_string());
  }

  bool create(const PointerSwap& swap) override {
    Properties parameters;
    point_parameters(parameters, swap);
    return create(swap.name,
                  table_input(swap.name, Json::parse("{}"), parameters, swap.table.get()),
                  swap.next);
  }

  bool update(const PointerSwap& swap) override {
    const auto stored = find("Table", naming(swap.name));
    if (!stored) return false;
    Properties parameters = parameters_in(*stored);
    if (!is_at(parameters, swap.name, swap.expected)) return false;
    point_parameters(parameters, swap);
    try {
      return replace(*stored, table_input(swap.name, *stored, parameters, swap.table.get()));
    } catch (const Error& error) {
      if (error.code() != kCommitUnknown) throw;
      // Once the location has changed so has the version, and no try can land any more.
      if (in_doubt(error, [&] { return is_now_at(swap.name, swap.expected); })) throw;
      throw Overtaken(error.what());
    }
  }

  // Glue cannot rename, and cannot delete on a condition. So between making the new record and
  // deleting the old, a conditional write closes the old one to commits. Wherever this stops, one
  // name at least leads to the newest version.
  void rename(const TableName& from, const TableName& to) override {
    if (is_link(from)) {
      fail(kDenied,
           "{} is reached through a resource link, so renaming it would break its owner's table",
           from.to_string());
    }
    for (int tries = 0; tries < kMaxTries; ++tries) {
      const auto stored = find("Table", naming(from));
      if (!stored) fail(kNotFound, "there is no table {}", from.to_string());
      Properties parameters = parameters_in(*stored);
      const std::string location = text_property(parameters, kMetadataKey);
      if (!is_at(parameters, from, location)) break;
      if (!create(to, table_input(to, *stored, parameters), location))
        fail(kAlreadyExists, "the name {} is taken", to.to_string());
      parameters.erase(kMetadataKey);
      parameters[kTableTypeKey] = "RENAMED";
      parameters[kPreviousMetadataKey] = location;
      const bool is_done = at_place(
          str("{} was made, but {} may be there still", to.to_string(), from.to_string()), [&] {
            const bool is_closed = replace(*stored, table_input(from, *stored, parameters));
            if (!is_closed && !is_now_at(to, location)) fail(kConflict, "both have had commits");
            drop(is_closed ? from : to);
            return is_closed;
          });
      if (is_done) return;
    }
    fail(kConflict, "{} kept changing, so it was not renamed", from.to_string());
  }

  void drop(const TableName& name) override { client_.write("DeleteTable", naming(name)); }

  void check_spelling(const std::string& name) const override {
    const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
    if (!checks_names_ || std::ranges::all_of(name, is_plain)) return;
    fail(kInvalidArgument,
         "Java and Athena take only letters, digits and _ in Glue's names, so not {}; "
         "glue.skip-name-validation=true allows it",
         excerpt(name));
  }

  const GlueClient client_;
  const bool skips_archive_;
  const bool checks_names_;
};

}  // namespace

std::shared_ptr<PointerStore> make_glue_store(const Properties& settings,
                                              const std::shared_ptr<Runtime>& runtime) {
  if (given_aws_endpoint(settings, "glue").empty() && settings.contains("uri"))
    fail(kInvalidArgument, "a Glue catalog has no 'uri'; set 'glue.endpoint' or 'glue.region'");
  HttpOptions http;
  http.stall_timeout_ms = size_property(settings, "timeout-ms", http.stall_timeout_ms);
  http.ca_file = aws_ca_file(settings);
  GlueClient client(
      make_sigv4_transport(make_http_transport(http, runtime), settings, "glue", "glue", runtime),
      aws_endpoint(settings, "glue"), settings, runtime);
  if (flag_property(settings, "glue.lakeformation-enabled", false))
    fail(kUnsupported,
         "Lake Formation's credentials are not supported, and glue.lakeformation-enabled asks for "
         "them");
  return std::make_shared<GlueStore>(std::move(client), settings);
}

}  // namespace nunatak

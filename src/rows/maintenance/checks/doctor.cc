#include "rows/maintenance/checks/doctor.h"

#include <algorithm>

#include "kernel/base/text.h"
#include "kernel/catalog/references.h"
#include "kernel/io/path.h"
#include "kernel/metadata/locations.h"
#include "kernel/metadata/properties.h"
#include "kernel/retention/reachable.h"
#include "nunatak/maintenance.h"
#include "rows/arrow/arrow_types.h"
#include "rows/arrow/cells.h"
#include "rows/table/impl.h"

namespace nunatak {
namespace {

using enum Trial::Outcome;

std::string advice_for_catalog(const Properties& settings, ErrorCode code, bool has_answered) {
  const std::string type = text_property(settings, "type");
  if (code == kAlreadyExists) return "name a table that does not exist";
  if (code == kDenied) {
    return type == "rest"   ? "check token, credential and scope, and the rights of that account"
           : type == "glue" ? "check glue.profile-name or the keys, and their IAM policy"
                            : "check the user in uri, and its rights";
  }
  if (code == kIo) return type == "glue" ? "check glue.region and glue.endpoint" : "check uri";
  if (type != "rest" || code == kUnsupported || has_answered) return "";
  return "check uri, which ends before /v1, and warehouse";
}

std::string advice_for_storage(std::string_view location, ErrorCode code) {
  if (code != kDenied && code != kIo && code != kNotFound) return "";
  const std::string scheme = usual_scheme(scheme_of(location));
  const bool is_denied = code == kDenied;
  if (scheme == "s3") {
    return is_denied ? "set s3.access-key-id and s3.secret-access-key, or s3.profile-name, for an "
                       "account that may do this; or have the catalog vend credentials"
                     : "check s3.endpoint and s3.region";
  }
  if (scheme == "gs")
    return is_denied ? "set gcs.oauth2.token or GOOGLE_APPLICATION_CREDENTIALS"
                     : "check gcs.service.host";
  if (scheme == "abfss")
    return is_denied ? "set adls.sas-token or adls.account-key" : "check adls.account-name";
  if (scheme.ends_with("hdfs")) return is_denied ? "check hdfs.user" : "check HADOOP_CONF_DIR";
  return "check that this machine has the folder, and its permissions";
}

class Doctor {
 public:
  Doctor(const Catalog& catalog, const std::function<void(const Trial&)>& report)
      : catalog_(catalog),
        backend_(*catalog.impl().backend),
        io_(*catalog.impl().context.io),
        report_(report) {}

  // False if there is no use in going on.
  bool look() {
    std::vector<Namespace> spaces;
    const auto refusal = attempt("list namespaces", "", [&] {
      spaces = backend_.names().child_namespaces({});
      return counted(std::ssize(spaces), "namespace") + " at the top";
    });
    // Rights may cover one namespace alone.
    if (refusal) return refusal == kDenied;
    has_answered_ = true;
    std::optional<TableName> sample;
    attempt("list tables", "", [&] {
      constexpr size_t kMaxNamespaces = 20;
      for (size_t i = 0; i < std::min(spaces.size(), kMaxNamespaces) && !sample; ++i) {
        const std::vector<std::string> tables = backend_.names().tables(spaces[i]);
        if (!tables.empty()) sample = {spaces[i], tables[0]};
        std::ranges::move(backend_.names().child_namespaces(spaces[i]), std::back_inserter(spaces));
      }
      return sample ? "such as " + sample->to_string() : "none were found";
    });
    if (sample) read(sample->to_string());
    return true;
  }

  void write(const std::string& name) {
    const auto refusal = attempt("create a table", "", [&] {
      table_ = catalog_.create_table(name, {.schema = Schema::parse("id long")});
      return "at " + table_->location();
    });
    if (refusal) return;
    const std::string location = table_->location();
    const bool has_rows = !attempt("write and read back a file", location, [&] {
      const std::string path = str("{}/doctor-{}.txt", data_folder(table_->impl().metadata()),
                                   catalog_.impl().context.runtime->random_uuid());
      io_.write_file(path, name);
      probe_ = path;
      if (io_.read_file(path, name.size()) != name) fail(kIo, "{} came back changed", path);
      return "";
    }) && !attempt("commit rows", "", [&] { return append(1) + append(2); });
    change("add a column",
           [](Transaction& one) { one.update_schema({AddColumn{"note", TypeId::kString}}); });
    if (has_rows) {
      change("delete a row",
             [](Transaction& one) { one.delete_where(Expression::parse("id = 1")); });
      change("tag a snapshot", [](Transaction& one) { one.create_tag("doctor"); });
    }
    if (!probe_.empty()) {
      attempt("delete a file", location, [&] {
        if (!io_.allows_deletes(probe_)) fail(kUnsupported, "only the catalog deletes files here");
        io_.remove(probe_);
        return "";
      });
    }
    attempt("drop the table", location, [&] {
      const LoadedTable newest = table_->impl().newest();
      const DeletionGate gate = gate_of(newest);
      const std::string& ban = gate.ban();
      if (ban.empty() || gate.is_banned_only_by_storage()) {
        purge_table(*table_);
        return std::string("with PURGE");
      }
      catalog_.drop_table(name);
      return str("its files stay at {}, since {}", location, ban);
    });
  }

  void tell_limits() {
    tolerating({kIo, kDenied}, [&] {
      if (References* references = backend_.references()) {
        attempt("list the catalog's branches", "", [&] {
          return str("{}, with {} in use", counted(std::ssize(references->list()), "reference"),
                     references->current().name);
        });
      }
      for (const std::string& limit : backend_.known_limits())
        report_({"catalog", kLimited, limit});
    });
  }

 private:
  // Gives the code of a failure. `location` is set if the trial is one of storage.
  std::optional<ErrorCode> attempt(const std::string& name, const std::string& location,
                                   const std::function<std::string()>& trial) {
    try {
      report_({name, kWorks, trial()});
      return std::nullopt;
    } catch (const Error& error) {
      if (error.code() == kCancelled) throw;
      const bool is_limit = error.code() == kUnsupported && table_.has_value();
      report_({name, is_limit ? kLimited : kFails, error.what(),
               location.empty()
                   ? advice_for_catalog(catalog_.properties(), error.code(), has_answered_)
                   : advice_for_storage(location, error.code())});
      return error.code();
    }
  }

  void read(const std::string& name) {
    std::optional<Table> table;
    if (attempt("load a table", "", [&] { return (table = catalog_.table(name))->name(); })) return;
    const std::string location = table->location();
    attempt("read a row", location, [&] {
      return counted(count_rows(import_stream(table->scan({.limit = 1}).read()).next), "row") +
             " from " + location;
    });
    if (backend_.maintains(table->impl().metadata()))
      return report_({"catalog", kLimited, "it compacts, expires and cleans up by itself"});
    attempt("list files", location, [&] {
      io_.any_file_below(location);
      return "";
    });
  }

  std::string append(int64_t id) {
    const auto schema = to_arrow(table_->schema().fields);
    Transaction transaction = table_->begin();
    transaction.append(export_stream({schema, each_batch_of({make_batch(schema, {{id}})})}));
    transaction.commit();
    table_ = table_->refresh();
    if (count_rows(import_stream(table_->scan().read()).next) != id)
      fail(kCorrupt, "the table does not show the rows that were committed");
    return "";
  }

  void change(const std::string& name, const std::function<void(Transaction&)>& make) {
    attempt(name, "", [&] {
      Transaction transaction = table_->begin();
      make(transaction);
      table_ = transaction.commit();
      return "";
    });
  }

  const Catalog& catalog_;
  CatalogBackend& backend_;
  FileIO& io_;
  const std::function<void(const Trial&)>& report_;
  std::optional<Table> table_;  // The scratch table, once we have made it.
  std::string probe_;
  bool has_answered_ = false;
};

}  // namespace

void diagnose(const Catalog& catalog, const std::string& scratch,
              const std::function<void(const Trial&)>& report) {
  Doctor doctor(catalog, report);
  if (!doctor.look()) return;
  if (scratch.empty()) {
    report({"write", kSkipped, "nothing was changed",
            "name a new table with `scratch`, to have it created, written and dropped"});
  } else {
    doctor.write(scratch);
  }
  doctor.tell_limits();
}

}  // namespace nunatak

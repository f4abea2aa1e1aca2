// The web page, and what it asks for that the REST protocol lacks.

#include <algorithm>

#include "apps/server/audit.h"
#include "apps/server/routes/routes.h"
#include "apps/server/routes/web_files.h"
#include "kernel/base/text.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/retention/inventory.h"
#include "kernel/types/value_text.h"
#include "rows/arrow/cells.h"
#include "rows/table/scan_impl.h"

namespace nunatak::server {
namespace {

constexpr size_t kLargestPartitions = 30;
constexpr int64_t kNewestRuns = 50;
constexpr size_t kLongestCell = 500;

HttpResponse web_file(Call& call) {
  const std::string name = call.id.empty() ? "index.html" : call.id;
  const auto file = web_files().find(name);
  if (file == web_files().end()) fail(kNotFound, "there is no file {}", excerpt(name));
  const char* type = name.ends_with(".html")  ? "text/html"
                     : name.ends_with(".css") ? "text/css"
                     : name.ends_with(".svg") ? "image/svg+xml"
                                              : "text/javascript";
  return {200,
          {{"content-type", str("{}; charset=utf-8", type)},
           {"content-security-policy",
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
            "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
            "require-trusted-types-for 'script'"},
           {"referrer-policy", "no-referrer"}},
          std::string(file->second)};
}

HttpResponse session(Call& call) {
  Service& service = call.service;
  JsonWriter out;
  out.begin_object().member("principal", call.who.name).member("operator", call.who.is_operator());
  out.member("authenticated", service.authenticator.authenticates())
      .member("catalog", service.catalog.name());
  out.member("version", NUNATAK_VERSION).member("maintains", service.options.maintains);
  return json_response(out.end_object().take());
}

HttpResponse namespace_access(Call& call) {
  const bool may_read = call.who.has(Role::kRead, call.name.space);
  return json_response(
      JsonWriter().begin_object().member("readable", may_read).end_object().take());
}

Table table_of(const Call& call) {
  const ServedPtr table = call.service.tables.get(call.name);
  return Table(
      std::make_shared<LoadedTable>(call.service.placement.confined(call.name, table->state)));
}

void write_partitions(JsonWriter& out, const Inventory& inventory) {
  struct Partition {
    std::shared_ptr<const DataFile> example;
    int64_t files = 0;
    int64_t bytes = 0;
  };
  std::map<std::string, Partition> by_key;
  for (const TaskSource tasks = inventory.data(); const TaskPtr task = tasks();) {
    const DataFile& file = task->entry.file;
    Partition& partition = by_key[file.partition_key()];
    partition = {{task, &file}, partition.files + 1, partition.bytes + file.size_bytes};
  }
  std::vector<Partition> largest;
  largest.reserve(by_key.size());
  for (const auto& [key, partition] : by_key) largest.push_back(partition);
  std::ranges::stable_sort(largest, std::greater(), &Partition::bytes);
  largest.resize(std::min(largest.size(), kLargestPartitions));
  out.member("partition-count", int64_t{std::ssize(by_key)}).key("partitions").begin_array();
  const TableMetadata& table = *inventory.table;
  for (const auto& [file, files, bytes] : largest) {
    out.begin_object().member(
        "name", table.partition_text(table.spec(file->spec_id), file->partition, printable));
    out.member("files", files).member("bytes", bytes).end_object();
  }
  out.end_array();
}

HttpResponse files(Call& call) {
  const Table table = table_of(call);
  const LoadedTable& loaded = table.impl();
  const Inventory inventory(loaded.context, loaded.state.metadata, loaded.metadata().head());
  const TableHealth health = inventory.health();
  JsonWriter out;
  out.begin_object()
      .member("data-files", health.data_files)
      .member("data-bytes", health.data_bytes);
  out.member("delete-files", health.delete_files).member("manifests", health.manifests);
  out.key("sizes").begin_array();
  for (const auto& [below_bytes, count] : health.file_sizes) {
    out.begin_object().member("below-bytes", below_bytes).member("files", count).end_object();
  }
  write_partitions(out.end_array(), inventory);
  return json_response(out.end_object().take());
}

HttpResponse maintenance(Call& call) {
  const Table table = table_of(call);
  JsonWriter out;
  out.begin_object().member("enabled", call.service.scheduler.looks_after(table.impl().metadata()));
  out.member("may-run", call.who.has(Role::kAdmin, call.name.space));
  write_steps(out.key("due"), maintain(table, {.dry_run = true, .remove_orphans = false}).steps);
  out.key("runs").begin_array();
  for (const AuditEntry& run :
       maintenance_runs(call.service.state, call.name.to_string(), kNewestRuns)) {
    run.write(out);
  }
  return json_response(out.end_array().end_object().take());
}

HttpResponse maintain_now(Call& call) {
  entry_exists(call);
  auto report = call.service.scheduler.maintain_now(call.name, call.who.name);
  if (!report) fail(kConflict, "{} is being maintained already", call.name.to_string());
  return json_response(std::move(*report));
}

std::string cell_text(const Type& type, const Value& value) {
  std::string text = format_value(type, value);
  if (!is_utf8(text)) text = printable(text);
  const std::string_view shown = first_code_points(text, kLongestCell);
  return shown.size() == text.size() ? text : str("{}…", shown);
}

// Values are text, since JavaScript's numbers would round some.
HttpResponse rows(Call& call) {
  const int64_t limit = std::min(call.count_parameter("limit", 100), kMaxPreviewRows);
  ScanOptions options{.limit = limit + 1};
  if (call.query.contains("snapshot")) {
    options.snapshot_id = parse_snapshot_id(call.parameter("snapshot"));
    if (!options.snapshot_id) throw bad_request("the snapshot must be a number");
  }
  const Scan scan = table_of(call).scan(options);
  const Fields& fields = scan.schema().fields;
  JsonWriter out;
  out.begin_object().key("columns").begin_array();
  for (const Field& field : fields)
    out.value(Properties{{"name", field.name}, {"type", field.type.to_string()}});
  out.end_array().key("rows").begin_array();
  const BatchSource source = scan.impl().read();
  int64_t count = 0;
  size_t bytes = 0;
  bool has_more = false;
  for (Batch batch; !has_more && (batch = source());) {
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      has_more = count++ == limit || bytes > kMaxPreviewBytes;
      if (has_more) break;
      out.begin_array();
      for (int i = 0; i < batch->num_columns(); ++i) {
        const Value value = value_at(*batch->column(i), row);
        const std::string text = value.is_null() ? "" : cell_text(fields[i].type, value);
        bytes += text.size() + 4;
        value.is_null() ? out.raw("null") : out.value(text);
      }
      out.end_array();
    }
  }
  return json_response(out.end_array().member("more", has_more).end_object().take());
}

using enum Role;
using enum Route::Kind;
constexpr std::string_view kMaintenance = "/api/namespaces/{namespace}/tables/{table}/maintenance";
constexpr Route kRoutes[] = {
    {"GET", "/", "page", kNone, kOpen, web_file},
    {"GET", "/web/{file}", "page", kNone, kOpen, web_file},
    {"GET", "/api/session", "session", kNone, kReads, session},
    {"GET", "/api/namespaces/{namespace}", "namespaceAccess", kNone, kReads, namespace_access},
    {"GET", "/api/namespaces/{namespace}/tables/{table}/files", "files", kRead, kWorks, files},
    {"GET", "/api/namespaces/{namespace}/tables/{table}/rows", "rows", kRead, kWorks, rows},
    {"GET", kMaintenance, "maintenance", kRead, kWorks, maintenance},
    {"POST", kMaintenance, "maintainNow", kAdmin, kWorks, maintain_now},
};

}  // namespace

Routes page_routes() { return kRoutes; }

}  // namespace nunatak::server

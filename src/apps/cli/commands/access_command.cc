// `nunatak access`: the server's accounts and its audit log.
#include "apps/cli/commands.h"
#include "apps/cli/output/output.h"
#include "apps/cli/terminal.h"
#include "apps/server/audit.h"
#include "apps/server/auth/accounts.h"
#include "kernel/base/text.h"
#include "kernel/metadata/properties.h"
#include "rows/table/impl.h"

namespace nunatak::cli {
namespace {

struct AccessRequest {
  std::string action;
  std::optional<std::string> name;
  std::vector<server::Grant> grants;
  bool names_expiry = false;
  std::optional<int64_t> lifetime_ms;
  std::string state_uri;
  int64_t limit = 100;
  Format format = Format::kTable;
};

std::string roles_text(const std::vector<server::Grant>& grants) {
  std::vector<std::string> roles;
  roles.reserve(grants.size());
  for (const server::Grant& grant : grants) roles.push_back(grant.to_string());
  return join(roles, ", ");
}

Rows account_rows(const server::Accounts& accounts) {
  std::vector<Value::List> rows;
  for (const server::Account& account : accounts.all()) {
    if (account.is_removed()) continue;
    rows.push_back({account.principal.name, roles_text(account.principal.grants),
                    account.expires_ms == INT64_MAX ? Value() : Value(account.expires_ms * 1000)});
  }
  return make_rows("name string, roles string, expires timestamptz", rows);
}

Rows audit_rows(server::State& state, int64_t limit) {
  std::vector<Value::List> rows;
  for (const server::AuditEntry& entry : server::newest_entries(state, limit)) {
    rows.push_back({entry.time_ms * 1000, entry.principal, entry.address, entry.action,
                    entry.target, entry.status, entry.detail});
  }
  return make_rows(
      "time timestamptz, principal string, address string, action string, "
      "target string, status int, detail string",
      rows);
}

void check_usage(const AccessRequest& request) {
  Text action = request.action;
  const auto check = [&](bool is_given, bool is_needed, bool is_allowed, const char* what) {
    if (is_given ? is_allowed : !is_needed) return;
    throw UsageError(str("access {} {} {}", action, is_given ? "takes no" : "needs a", what));
  };
  const bool only_reads = action == "list" || action == "log";
  const bool takes_roles = action == "add" || action == "set";
  if (!only_reads && !takes_roles && action != "rotate" && action != "remove") {
    throw UsageError(str("{} is not add, set, rotate, remove, list or log", excerpt(action)));
  }
  check(request.name.has_value(), !only_reads, !only_reads, "NAME");
  check(!request.grants.empty(), takes_roles, takes_roles, "--role");
  check(request.names_expiry, false, action == "add" || action == "rotate", "--expires");
}

// A new token must not last for ever by oversight.
void require_no_expiry(const server::Accounts& accounts, Text name) {
  for (const server::Account& account : accounts.all()) {
    if (account.principal.name != name || account.token_digest.empty()) continue;
    if (account.expires_ms == INT64_MAX) return;
    throw UsageError(str(
        "the token of {} has an end, so give the new one --expires, such as 90d or never", name));
  }
}

void run_access(const ConnectOptions& connection, const AccessRequest& request) {
  check_usage(request);
  const Catalog catalog = connect(connection);
  if (request.state_uri.empty() && text_property(catalog.impl().settings, "type") == "rest") {
    throw UsageError(
        "accounts are not managed over REST. Give the --warehouse, --catalog-uri and --state that "
        "the server has; if it stands in front of this catalog, name its database by --state");
  }
  Runtime& runtime = *catalog.impl().context.runtime;
  server::State state(catalog, request.state_uri);
  const server::Accounts accounts(state, runtime);
  Text action = request.action;
  if (!request.name) {
    print_rows(action == "list" ? account_rows(accounts) : audit_rows(state, request.limit),
               request.format, catalog);
    return;
  }
  const server::Principal principal{*request.name, request.grants};
  std::string token;
  if (action == "add") token = accounts.add(principal, request.lifetime_ms);
  if (action == "rotate" && !request.names_expiry) require_no_expiry(accounts, principal.name);
  if (action == "rotate") token = accounts.rotate(principal.name, request.lifetime_ms);
  if (action == "set") accounts.set_roles(principal);
  if (action == "remove") accounts.remove(principal.name);
  if (!token.empty()) write_output(token + "\n");
  Properties detail;
  if (!request.grants.empty()) detail["roles"] = roles_text(request.grants);
  server::store(state, {runtime.now_ms(), "(command)", "", action + "Account", principal.name, 200,
                        JsonWriter().value(detail).take()});
  state.flush();
}

}  // namespace

void add_access(const Command& program, const ConnectOptions& connection) {
  const Command access =
      program.add_command("access", "Manage the server's accounts, and read its audit log");
  const auto request = std::make_shared<AccessRequest>();
  AccessRequest& given = *request;
  access.argument("ACTION", "add, set, rotate, remove, list or log", given.action);
  access.optional_argument("NAME", "An account; or oidc:SUBJECT, or group:NAME", given.name);
  access.option("--role ROLE...", "read, write or admin; or as write:sales, for one namespace",
                [&](Text value) { given.grants.push_back(server::Grant::parse(value)); });
  access.option("--expires INTERVAL", "When the new token ends, such as 90d, or never",
                [&](Text value) {
                  given.names_expiry = true;
                  if (value != "never") given.lifetime_ms = parse_interval_ms(value);
                });
  access.option("--limit N", "How many entries of the log (default 100)",
                [&](Text value) { given.limit = parse_integer(value, 1); });
  add_state(access, given.state_uri);
  add_format(access, given.format);
  access.add_examples(
      {"nunatak access add etl --role write:sales --role read:reference", "nunatak access list"});
  access.on_run([request, &connection] { run_access(connection, *request); });
}

}  // namespace nunatak::cli

// `nunatak serve`.
#include "apps/cli/allocator.h"
#include "apps/cli/commands.h"
#include "apps/cli/terminal.h"
#include "apps/server/server.h"
#include "apps/server/telemetry.h"
#include "kernel/base/error.h"

namespace nunatak::cli {
namespace {

void run_serve(ConnectOptions connection, const server::ServerOptions& options) {
  if (options.listen.certificate_file.empty() != options.listen.key_file.empty()) {
    throw UsageError("give both --tls-cert and --tls-key, or neither");
  }
  if (options.oidc.issuer.empty() != options.oidc.audience.empty()) {
    throw UsageError("give both --oidc-issuer and --oidc-audience, or neither");
  }
  connection.interrupted = nullptr;
  connection.on_warning = [](Text message) {
    server::LogLine("warning", "library").with("message", message);
  };
  const auto announce = [](Text url) { write_output(str("Listening on {}\n", url)); };
  server::serve(connect(connection), options, announce, interrupted);
}

}  // namespace

void add_serve(const Command& program, const ConnectOptions& connection) {
  const Command serve =
      program.add_command("serve", "Serve the catalog over REST, with a web page");
  const auto options = std::make_shared<server::ServerOptions>();
  server::ServerOptions& given = *options;
  serve.option("--host ADDRESS", "Where to listen (default 127.0.0.1)", given.listen.host);
  serve.option("--port N", "The port (default 8181), or 0 for any",
               [&](Text value) { given.listen.port = parse_integer(value, 0, 65535); });
  serve.option("--tls-cert FILE", "Serve HTTPS, with this PEM chain",
               given.listen.certificate_file);
  serve.option("--tls-key FILE", "Its private key", given.listen.key_file);
  serve.option("--max-connections N", "How many may be open (default 1024)", [&](Text value) {
    given.listen.max_connections = parse_integer(value, 1, 100'000);
  });
  serve.option("--allow-location DIR...", "Tables may also lie below this folder or bucket",
               [&](Text value) { given.allowed_locations.push_back(value); });
  add_state(serve, given.state_uri);
  serve.option("--token-lifetime INTERVAL", "Of the tokens that OAuth2 issues (default 1h)",
               [&](Text value) { given.session_ms = parse_interval_ms(value); });
  serve.option("--oidc-issuer URL", "Accept this provider's tokens", given.oidc.issuer);
  serve.option("--oidc-audience NAME", "The audience that they must name", given.oidc.audience);
  serve.option("--oidc-groups CLAIM", "Where they list groups (default groups)",
               given.oidc.groups_claim);
  serve.option("--vend-role ARN", "Give out S3 keys for single tables, by this role",
               given.vending.role);
  serve.option("--vend-lifetime INTERVAL", "Of those keys (default 1h)",
               [&](Text value) { given.vending.lifetime_ms = parse_interval_ms(value); });
  serve.flag("--remote-signing", "Sign clients' S3 requests for single tables",
             [&] { given.vending.signs = true; });
  serve.flag("--trust-writers", "Sign without --vend-role for a store that is not AWS's",
             [&] { given.vending.trusts_writers = true; });
  serve.option("--public-s3-endpoint URL", "Where clients reach S3, if not at s3.endpoint",
               given.vending.public_endpoint);
  serve.flag("--maintain", "Maintain every table that does not turn that off",
             [&] { given.maintains = true; });
  serve.option("--maintain-every INTERVAL", "How often (default 10m)",
               [&](Text value) { given.maintain_every_ms = parse_interval_ms(value); });
  serve.flag("--log-requests", "Log every request", [&] { given.logs_requests = true; });
  serve.add_examples({"nunatak serve", "nunatak serve --port 9000 --maintain"});
  serve.on_run([options, &connection] {
    prefer_memory_to_speed();
    run_serve(connection, *options);
  });
}

}  // namespace nunatak::cli

#include "apps/server/idempotency.h"

#include "apps/server/limits.h"
#include "apps/server/refusal.h"

namespace nunatak::server {
namespace {

constexpr int64_t kKeptMs = 60 * kMinuteMs;  // Well past what clients are told.
constexpr int64_t kPatienceMs = 5 * kSecondMs;
const std::string kWhere = " WHERE catalog_name = $1 AND id = $2";

HttpResponse run_and_keep(State& state, const std::string& id, const KeyedRequest& request) {
  HttpResponse response = request.run();
  if (response.status >= 500) {
    state.defer("DELETE FROM nunatak_requests" + kWhere, {id});
  } else {
    const bool is_reloaded = request.reload && response.status == 200;
    if (response.shared && !is_reloaded)
      response.body.insert(response.shared_at, *std::exchange(response.shared, nullptr));
    state.defer("UPDATE nunatak_requests SET status = $3, body = $4" + kWhere,
                {id, std::to_string(response.status), is_reloaded ? "" : response.body});
  }
  return response;
}

}  // namespace

// The key is stored before the work begins. If the server then dies, the outcome stays unknown,
// which is the truth; to do the work again could refuse a commit that has landed.
HttpResponse run_once(State& state, Runtime& runtime, const KeyedRequest& request) {
  const std::string id = digest_of(request.principal + "\n" + request.key);
  const std::string fingerprint = digest_of(request.content);
  const int64_t start_ms = runtime.now_ms();
  for (; runtime.now_ms() < start_ms + kPatienceMs; runtime.sleep_ms(50)) {
    if (state.execute(
            "INSERT INTO nunatak_requests VALUES ($1, $2, $3, 0, '', $4) ON CONFLICT DO NOTHING",
            {id, fingerprint, std::to_string(start_ms + kKeptMs)}) == 1) {
      return run_and_keep(state, id, request);
    }
    const auto rows =
        state.query("SELECT fingerprint, status, body FROM nunatak_requests" + kWhere, {id});
    if (rows.empty()) continue;
    if (rows[0][0] != fingerprint) {
      throw Refusal(422, "UnprocessableEntityException",
                    "this Idempotency-Key was used for another request");
    }
    const int status = std::stoi(rows[0][1]);
    if (status == 0) continue;
    if (status == 204) return no_content();
    if (status != 200 || !request.reload) return json_response(rows[0][2], status);
    try {
      return request.reload();
    } catch (const std::exception& error) {
      // A refusal would tell the client that nothing happened.
      throw commit_unknown(str("the request succeeded before, but now: {}", error.what()));
    }
  }
  HttpResponse response = error_response(
      {503, "ServiceUnavailableException",
       "a request with this Idempotency-Key has begun, and its outcome is not known"});
  response.headers["retry-after"] = "1";
  return response;
}

}  // namespace nunatak::server

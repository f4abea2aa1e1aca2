// Requests as other clients send them.
#include <algorithm>

#include "kernel/metadata/metadata_json.h"
#include "remote/rest_protocol/accept.h"
#include "remote/rest_protocol/create_json.h"
#include "remote/rest_protocol/names.h"
#include "remote/rest_protocol/request.h"
#include "support/expectations.h"

namespace nunatak::rest {
namespace {

const std::string kUuid = "0b2c8f0e-6c1d-4d53-9d3e-0123456789ab";

// Single quotes stand for double ones.
Json json_of(std::string text) {
  std::ranges::replace(text, '\'', '"');
  return Json::parse(text);
}

const std::string kSchema = R"({'type':'struct','schema-id':0,'identifier-field-ids':[7],'fields':[
    {'id':9,'name':'s','required':false,'type':{'type':'struct','fields':[
      {'id':3,'name':'n','required':false,'type':'int'}]}},
    {'id':7,'name':'id','required':true,'type':'long'}]})";
const std::string kSpec = R"({'spec-id':0,'fields':[
    {'name':'b','transform':'bucket[4]','source-id':7,'field-id':1005}]})";
const std::string kOrder = R"({'order-id':1,'fields':[
    {'transform':'identity','source-id':3,'direction':'desc','null-order':'nulls-last'}]})";
const std::string kVersion = R"({'version-id':1,'schema-id':-1,'timestamp-ms':5,'summary':{},
    'default-namespace':['db'],'representations':[{'type':'sql','sql':'q','dialect':'spark'}]})";

const std::string kCreateTable =
    str("{{'name':'t','location':'/t','schema':{},'partition-spec':{},'write-order':{},"
        "'properties':{{'format-version':'3'}},'stage-create':true}}",
        kSchema, kSpec, kOrder);

std::string add_snapshot(int id, int parent, int number, int first_row) {
  return str(
      "{{'action':'add-snapshot','snapshot':{{'sequence-number':{},'snapshot-id':{},{}"
      "'timestamp-ms':5,'summary':{{'operation':'append'}},'manifest-list':'/l','schema-id':0,"
      "'first-row-id':{},'added-rows':10}}}}",
      number, id, parent == 0 ? "" : str("'parent-snapshot-id':{},", parent), first_row);
}

const std::string kStagedCommit = R"({'requirements':[{'type':'assert-create'}],'updates':[
    {'action':'assign-uuid','uuid':')" +
                                  kUuid + R"('},
    {'action':'add-schema','schema':)" +
                                  kSchema + R"(,'last-column-id':9},
    {'action':'set-current-schema','schema-id':-1},
    {'action':'upgrade-format-version','format-version':3},
    {'action':'add-spec','spec':)" +
                                  kSpec + R"(},{'action':'set-default-spec','spec-id':-1},
    {'action':'add-sort-order','sort-order':)" +
                                  kOrder + R"(},
    {'action':'set-default-sort-order','sort-order-id':-1},
    {'action':'set-location','location':'/t'},{'action':'set-properties','updates':{'a':'1'}},)" +
                                  add_snapshot(1, 0, 1, 0) + "," + add_snapshot(2, 1, 2, 10) + R"(,
    {'action':'set-snapshot-ref','ref-name':'old','snapshot-id':1,'type':'tag','max-ref-age-ms':9},
    {'action':'set-snapshot-ref','ref-name':'main','snapshot-id':2,'type':'branch'}]})";

const std::string kOtherCommit = R"({'identifier':{'namespace':['db'],'name':'t'},'requirements':[
    {'type':'assert-table-uuid','uuid':')" +
                                 kUuid + R"('},
    {'type':'assert-ref-snapshot-id','ref':'main','snapshot-id':2},
    {'type':'assert-ref-snapshot-id','ref':'new','snapshot-id':null},
    {'type':'assert-last-assigned-field-id','last-assigned-field-id':9},
    {'type':'assert-current-schema-id','current-schema-id':0},
    {'type':'assert-last-assigned-partition-id','last-assigned-partition-id':1005},
    {'type':'assert-default-spec-id','default-spec-id':0},
    {'type':'assert-default-sort-order-id','default-sort-order-id':1}],'updates':[
    {'action':'set-statistics','snapshot-id':2,'statistics':{'snapshot-id':2,'statistics-path':'/s',
      'file-size-in-bytes':9,'file-footer-size-in-bytes':4,'blob-metadata':[
        {'type':'theta','fields':[7],'snapshot-id':2,'sequence-number':2,'properties':{}}]}},
    {'action':'set-partition-statistics','partition-statistics':{'snapshot-id':2,
      'statistics-path':'/p','file-size-in-bytes':9}},
    {'action':'remove-statistics','snapshot-id':1},
    {'action':'remove-partition-statistics','snapshot-id':1},
    {'action':'add-encryption-key','encryption-key':{'key-id':'k','encrypted-key-metadata':'AA=='}},
    {'action':'remove-encryption-key','key-id':'j'},
    {'action':'remove-snapshots','snapshot-ids':[1]},
    {'action':'remove-snapshot-ref','ref-name':'old'},
    {'action':'remove-schemas','schema-ids':[4]},{'action':'remove-partition-specs','spec-ids':[4]},
    {'action':'remove-properties','removals':['a']}]})";

const std::string kViewCommit = R"({'requirements':[{'type':'assert-view-uuid','uuid':')" + kUuid +
                                R"('}],'updates':[{'action':'add-schema','schema':)" + kSchema +
                                R"(,'last-column-id':9},
    {'action':'add-view-version','view-version':)" +
                                kVersion + R"(},
    {'action':'set-current-view-version','view-version-id':-1}]})";

TableMetadata after(const TableMetadata& base, const Json& request) {
  const Commit commit = accept_commit(base, CommitRequest::read(request).commit, 100);
  return parse_metadata(to_json(apply_updates(base, "", commit.updates, 100)));
}

TableMetadata table() { return after({}, json_of(kStagedCommit)); }

TableMetadata updated(const std::string& updates) {
  return after(table(), json_of("{'requirements':[],'updates':[" + updates + "]}"));
}

TableMetadata created(const Json& json) {
  CreateTableRequest request = CreateTableRequest::read(json);
  if (request.location.empty()) request.location = "/default";
  const Commit commit =
      accept_commit({}, {{{Requirement::Kind::kCreate}}, request.updates(kUuid)}, 1);
  return parse_metadata(to_json(apply_updates({}, "", commit.updates, 1)));
}

ViewMetadata view_after(const Json& json) {
  const ViewMetadata base =
      with_version({kUuid, "/v"}, {.texts = {{"spark", "p"}}}, Schema::parse("a int"));
  return parse_view(to_json(accept_view_commit(base, ViewCommitRequest::read(json), 100)));
}

TEST(Rest, WritesBackEveryRequirementAndUpdate) {
  for (const std::string& text : {kStagedCommit, kOtherCommit}) {
    JsonWriter out;
    CommitRequest::read(json_of(text)).write(out);
    EXPECT_EQ(out.take(), json_of(text).dump());
  }
  EXPECT_EQ(ViewCommitRequest::read(json_of(kViewCommit)).to_json(), json_of(kViewCommit).dump());
}

TEST(Rest, ACreateRequestGetsFreshIdsAndAStagedCommitKeepsItsOwn) {
  const TableMetadata fresh = created(json_of(kCreateTable));
  EXPECT_EQ(fresh.format_version, 3);
  EXPECT_EQ(fresh.schema().identifier_field_ids, std::vector{2});
  EXPECT_EQ(fresh.spec().fields[0].source_id, 2);
  EXPECT_EQ(fresh.spec().fields[0].field_id, 1000);
  EXPECT_EQ(fresh.sort_order().fields[0].source_id, 3);
  const TableMetadata staged = table();
  EXPECT_EQ(staged.schema().fields[0].id, 9);
  EXPECT_EQ(staged.spec().fields[0].field_id, 1005);
  EXPECT_EQ(staged.next_row_id, 20);
}

TEST(Rest, StaleCommitsAreConflicts) {
  EXPECT_ERROR(kConflict, "table already exists", after(table(), json_of(kStagedCommit)));
  const TableMetadata next = after(table(), json_of(kOtherCommit));
  EXPECT_EQ(next.snapshots.size() + next.refs.size(), 2);
  EXPECT_ERROR(kConflict, "sequence number", updated(add_snapshot(3, 1, 2, 20)));
  EXPECT_ERROR(kConflict, "row ids", updated(add_snapshot(3, 2, 3, 10)));
  EXPECT_ERROR(kConflict, "'old'", updated("{'action':'remove-snapshots','snapshot-ids':[1]}"));
}

TEST(Rest, AReplacementMayBeOvertakenWithoutTurningTheSequenceBack) {
  const TableMetadata next =
      updated("{'action':'remove-snapshot-ref','ref-name':'main'}," + add_snapshot(3, 0, 1, 20) +
              ",{'action':'set-snapshot-ref','ref-name':'main','snapshot-id':3,'type':'branch'}");
  EXPECT_EQ(next.head()->id, 3);
  EXPECT_EQ(next.last_sequence_number, 2);
}

TEST(Rest, RefusesWhatWouldHarmTheTable) {
  const std::pair<std::string, std::string> cases[] = {
      {"{'action':'levitate'}", "'levitate' is not an update"},
      {"{'action':'set-current-view-version','view-version-id':1}", "not an update of a table"},
      {"{'action':'assign-uuid','uuid':'f" + kUuid.substr(1) + "'}", "cannot change"},
      {"{'action':'set-current-schema','schema-id':-1}", "no schema"},
      {"{'action':'set-location','location':'/'}", "must be a path"},
      {"{'action':'set-properties','updates':{'a':1}}", "must be a string"},
      {"{'action':'add-spec','spec':{'fields':[{'name':'c','transform':'identity','source-id':3,"
       "'field-id':1005}]}}",
       "another partition field"},
  };
  for (const auto& [update, mention] : cases) {
    EXPECT_ERROR(kInvalidArgument, mention, updated(update));
  }
}

TEST(Rest, AViewGainsAVersionOnce) {
  const ViewMetadata view = view_after(json_of(kViewCommit));
  EXPECT_EQ(view.current_version_id, 2);
  EXPECT_EQ(view.schema().id, 1);
  EXPECT_EQ(to_json(accept_view_commit(view, ViewCommitRequest::read(json_of(kViewCommit)), 200)),
            to_json(view));
}

TEST(Rest, NamesInPaths) {
  EXPECT_EQ(decode_namespace("north+sea%1Fv1.2%2B"), (Namespace{"north sea", "v1.2+"}));
  for (const char* bad : {"", "%1Fa", "a%00", "%FF", "%"}) {
    EXPECT_ERROR(kInvalidArgument, "valid", decode_namespace(bad));
  }
}

// Writes `json` with its value number `countdown` replaced; an empty replacement removes it.
void write_mutated(JsonWriter& out, const Json& json, int& countdown, std::string_view with) {
  const bool is_object = json.kind() == Json::Kind::kObject;
  if (!is_object && json.kind() != Json::Kind::kArray) return void(out.value(json));
  is_object ? out.begin_object() : out.begin_array();
  for (const Json& child : is_object ? json.members() : json.items()) {
    const bool is_hit = countdown-- == 0;
    if (is_hit && with.empty()) continue;
    if (is_object) out.key(child.key());
    is_hit ? void(out.raw(with)) : write_mutated(out, child, countdown, with);
  }
  is_object ? out.end_object() : out.end_array();
}

// What is accepted must be stored, read back and built upon.
TEST(Rest, ADamagedRequestIsRefusedOrHarmless) {
  const TableMetadata base = table();
  const auto check = [](const TableMetadata& next) {
    next.partition_fields(next.spec());
    statistics_of(next);
    for (const auto& snapshot : next.snapshots) next.schema_of(*snapshot);
    parse_metadata(to_json(apply_updates(next, "/m", {}, 200)));
  };
  const std::pair<std::string, std::function<void(const Json&)>> requests[] = {
      {kStagedCommit, [&](const Json& json) { check(after({}, json)); }},
      {kOtherCommit, [&](const Json& json) { check(after(base, json)); }},
      {kCreateTable, [&](const Json& json) { check(created(json)); }},
      {kViewCommit, view_after},
  };
  int accepted = 0;
  for (const auto& [text, run] : requests) {
    const Json whole = json_of(text);
    for (const char* with :
         {"", "null", "true", "0", "-1", "1", "1.5", "2147483647", "-2147483648",
          "9223372036854775807", "-9223372036854775808", "\"\"", "\"x\"", "[]", "[0]", "{}"}) {
      for (int target = 0, countdown = -1; countdown < 0; ++target) {
        JsonWriter out;
        write_mutated(out, whole, countdown = target, with);
        const std::string mutated = out.take();
        try {
          run(Json::parse(mutated));
          ++accepted;
        } catch (const Error& error) {
          const ErrorCode code = error.code();
          ASSERT_TRUE(code == kInvalidArgument || code == kUnsupported || code == kConflict)
              << error.what() << "\n"
              << mutated;
        }
      }
    }
  }
  EXPECT_GT(accepted, 200);
}

}  // namespace
}  // namespace nunatak::rest

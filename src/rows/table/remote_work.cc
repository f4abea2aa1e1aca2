#include "rows/table/remote_work.h"

#include "kernel/base/text.h"
#include "kernel/metadata/metadata_json.h"
#include "kernel/plan/wire.h"

namespace nunatak {
namespace {

const std::string kVersion = "nunatak " NUNATAK_VERSION;

// Workers are told their files, so they need no snapshot, and those are most of the metadata.
std::string without_history(TableMetadata table) {
  table.snapshots.clear();
  table.refs.clear();
  table.snapshot_log.clear();
  table.metadata_log.clear();
  table.other_members.clear();
  return to_json(table);
}

std::string pack_answer(std::optional<ErrorCode> failure, const RemoteAnswer& answer) {
  return wire::pack(failure, answer.files, answer.note);
}

}  // namespace

TaskEnvelope TaskEnvelope::unpack(std::string_view task) {
  return at_place("the task", [&] {
    std::string version;
    wire::unpack(task, version);
    if (version != kVersion) {
      fail(kInvalidArgument, "it comes from {}, but the worker has {}", excerpt(version), kVersion);
    }
    TaskEnvelope envelope;
    std::string call_id;
    wire::unpack(task, version, call_id, envelope.kind, envelope.storage, envelope.memory_bytes,
                 envelope.table, envelope.payload);
    return envelope;
  });
}

std::vector<std::string> pack_tasks(TaskKind kind, const Context& context,
                                    const TableMetadata& table,
                                    const std::vector<std::string>& payloads) {
  const std::string metadata = without_history(table);
  const Properties storage = context.io->settings_for(table.location);
  std::vector<std::string> tasks;
  tasks.reserve(payloads.size());
  for (const std::string& payload : payloads) {
    // With an id, since a scheduler may give equal tasks one answer, and so the same files.
    tasks.push_back(wire::pack(kVersion, context.runtime->random_uuid(), kind, storage,
                               context.runtime->memory->budget(), metadata, payload));
  }
  return tasks;
}

std::string answer_with(const RemoteTask& task,
                        const std::function<RemoteAnswer(NewFiles&)>& work) {
  NewFiles files(task.context, task.table);
  std::string answer = pack_answer({}, work(files));
  files.keep();
  return answer;
}

std::string answer_with_failure(const Error& error) {
  return pack_answer(error.code(), {.note = error.what()});
}

std::vector<RemoteAnswer> run_remotely(const Executor& executor, TaskKind kind, NewFiles& files,
                                       const std::vector<std::string>& payloads) {
  if (payloads.empty()) return {};
  const std::vector<std::string> packed =
      executor.run(pack_tasks(kind, files.context(), files.table(), payloads));
  if (packed.size() != payloads.size()) {
    fail(kInvalidArgument, "the executor gave {} for {}", counted(std::ssize(packed), "answer"),
         counted(std::ssize(payloads), "task"));
  }
  std::vector<RemoteAnswer> answers(packed.size());
  std::optional<Error> first_failure;
  std::set<std::string> paths;
  for (size_t i = 0; i < packed.size(); ++i) {
    std::optional<ErrorCode> failure;
    at_place("a worker's answer",
             [&] { wire::unpack(packed[i], failure, answers[i].files, answers[i].note); });
    if (failure && !first_failure) first_failure.emplace(*failure, answers[i].note);
    for (const DataFile& file : answers[i].files) {
      files.adopt(file.path);
      if (!paths.insert(file.path).second && !first_failure) {
        first_failure.emplace(kInvalidArgument, "the executor gave one answer for two tasks");
      }
    }
  }
  if (first_failure) throw Error(*first_failure);
  return answers;
}

}  // namespace nunatak

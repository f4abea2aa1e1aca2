// Catalogs, tables and users' files in one storage, with a ledger of whose each file is. Every file
// that is created or removed is judged by that ledger, and not by what the code under test thinks.
#pragma once

#include <list>
#include <map>
#include <set>

#include "kernel/catalog/loaded_table.h"
#include "kernel/catalog/pointer_catalog.h"
#include "simulator/records.h"
#include "support/faults.h"
#include "support/seeded_runtime.h"

namespace nunatak::test {

struct Site {
  std::string warehouse;
  std::shared_ptr<PointerStore> store;
  bool is_copy = false;
};

// What all the registrations of one table share.
struct Lineage {
  const Site* owner;
  std::string location;
  bool is_nunataks;
};

// One name in one catalog.
struct Entry {
  Site* site;
  TableName name;
  Lineage* lineage;
  std::set<std::string> files;  // Those that it came with, and those that were written through it.
  std::map<int64_t, int64_t> left_main_ms;  // By snapshot.
};

class Estate {
 public:
  Estate(uint64_t seed, const std::string& disabled_rule);

  // As a new process would open it.
  LoadedTable connect(Site& site, const TableName& name = {});
  LoadedTable open(const Entry& entry);

  // With `may_be_orphan`, it is fair game for a cleanup that was asked for by name.
  void add_users_file(const std::string& path, bool may_be_orphan = false);
  void copy_folder(const std::string& from, const std::string& to);

  // Files are judged as the work of this entry while `work` runs.
  void act_as(Entry& actor, bool is_asked_cleanup, const std::function<void()>& work);

  // All that its snapshots and its log name, as far as that can still be read.
  std::set<std::string> needs_of(const Entry& entry);
  // The first of those that is gone; empty if none is.
  std::string missing_file(const Entry& entry);
  bool has_twin(const Entry& entry) const;
  bool exists(const std::string& path) const;

  const std::shared_ptr<SeededRuntime> runtime;
  const std::shared_ptr<FileIO> io;  // Out of the ledger's sight.
  std::list<Site> sites;
  std::list<Lineage> lineages;
  std::list<Entry> entries;
  int64_t files_removed = 0;

 private:
  std::string objection_to_removing(const std::string& path);

  const std::shared_ptr<Faults> watch_ = std::make_shared<Faults>();
  std::map<std::string, bool> users_files_;
  std::map<std::string, const Lineage*> writers_;
  Entry* actor_ = nullptr;
  bool is_asked_cleanup_ = false;
  std::set<std::string> just_created_;
  std::string violation_;
};

}  // namespace nunatak::test

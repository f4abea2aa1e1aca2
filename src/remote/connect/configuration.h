// The named catalogs of the configuration file and the environment.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "nunatak/value.h"

namespace nunatak {

struct Configuration {
  // Reads the file that NUNATAK_CONFIG names, or else PyIceberg's file and variables; and then
  // Nunatak's own variables.
  static Configuration read();

  const Properties* find(std::string_view name) const;  // In any letter case.
  std::vector<std::string> names() const;

  std::string default_name = "default";
  std::string sql_dialect;
  std::string downcasts_nanoseconds;  // PyIceberg's setting, which the Python package obeys.
  // Names and keys are in lower case, and nested keys are joined by dots.
  std::map<std::string, Properties> catalogs;
};

}  // namespace nunatak

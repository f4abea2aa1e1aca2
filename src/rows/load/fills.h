// Columns whose one value for a whole file is in its path, or in a line above its header.
#pragma once

#include "rows/load/reading.h"

namespace nunatak {

// Throws kInvalidArgument unless it is sound, and names a column.
void check_fill_pattern(std::string_view pattern);

// Takes Hive's key=value folders, and what the options' patterns match.
class Fills {
 public:
  Fills(const Reading& reading, const Source& source, const std::vector<std::string>& lines_above);

  // The target's fields with these values as write defaults, so a file's own column comes first.
  const Fields& fields() const { return names_.empty() ? reading_.target->fields : fields_; }
  const std::set<std::string>& names() const { return names_; }  // Of those fields.
  // Adds those columns that `rows` lacks.
  void observe(TypeGuess& rows) const;

 private:
  struct Fill {
    std::string column;
    std::string text;
    bool is_of_folder = false;
  };

  void add_folders(std::string_view path);
  void bind(const Fill& fill, const std::string& file);

  const Reading& reading_;
  std::vector<Fill> fills_;
  Fields fields_;
  std::set<std::string> names_;
};

}  // namespace nunatak

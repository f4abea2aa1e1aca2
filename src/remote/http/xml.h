// As much XML as S3, STS and Azure speak.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace nunatak {

struct Xml {
  // Gives the root element. Throws kCorrupt.
  static Xml parse(const std::string& document);

  // The first child of this name; an empty element if there is none.
  const Xml& operator[](std::string_view child) const;

  std::string name;
  std::string text;         // Empty if it has children.
  bool is_encoded = false;  // Azure's mark on text that is percent-encoded.
  std::vector<Xml> children;
};

// <name>text</name>, with the text escaped.
std::string xml_element(std::string_view name, std::string_view text);

}  // namespace nunatak

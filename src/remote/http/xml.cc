// The parser is the one inside the AWS SDK, which need not be started for it.
#include "remote/http/xml.h"

#include <aws/core/utils/xml/XmlSerializer.h>

#include <algorithm>

#include "kernel/base/error.h"

namespace nunatak {
namespace {

using Entity = std::pair<char, std::string_view>;
constexpr Entity kEntities[] = {{'&', "&amp;"},   {'<', "&lt;"},   {'>', "&gt;"},  {'"', "&quot;"},
                                {'\'', "&apos;"}, {'\n', "&#xA;"}, {'\r', "&#xD;"}};

// The SDK gives text with these entities put back. Its own decoder would undo "&amp;#xA;" twice.
std::string unescape(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const Entity* entity = std::ranges::find_if(
        kEntities, [&](const Entity& known) { return text.starts_with(known.second); });
    const bool is_entity = entity != std::end(kEntities);
    plain += is_entity ? entity->first : text[0];
    text.remove_prefix(is_entity ? entity->second.size() : 1);
  }
  return plain;
}

Xml convert(const Aws::Utils::Xml::XmlNode& node) {
  Xml element{.name = node.GetName().c_str(),
              .is_encoded = node.GetAttributeValue("Encoded") == "true"};
  for (auto child = node.FirstChild(); !child.IsNull(); child = child.NextNode()) {
    element.children.push_back(convert(child));
  }
  if (element.children.empty()) element.text = unescape(node.GetText());
  return element;
}

}  // namespace

Xml Xml::parse(const std::string& document) {
  // S3 sends spaces while a slow request runs.
  const size_t start = std::min(document.find('<'), document.size());
  const auto parsed = Aws::Utils::Xml::XmlDocument::CreateFromXmlString(document.c_str() + start);
  if (!parsed.WasParseSuccessful() || parsed.GetRootElement().IsNull()) {
    fail(kCorrupt, "the answer is not XML, or is cut short");
  }
  return convert(parsed.GetRootElement());
}

const Xml& Xml::operator[](std::string_view child) const {
  static const Xml kAbsent;
  const auto found = std::ranges::find(children, child, &Xml::name);
  return found != children.end() ? *found : kAbsent;
}

std::string xml_element(std::string_view name, std::string_view text) {
  std::string escaped;
  for (const char& c : text) {
    const Entity* entity = std::ranges::find(kEntities, c, &Entity::first);
    escaped += entity != std::end(kEntities) ? entity->second : std::string_view(&c, 1);
  }
  return str("<{0}>{1}</{0}>", name, escaped);
}

}  // namespace nunatak

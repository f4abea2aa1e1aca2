#include "kernel/avro/schema.h"

#include <algorithm>
#include <map>

#include "kernel/base/error.h"
#include "kernel/base/json.h"
#include "kernel/base/limits.h"
#include "kernel/base/text.h"

namespace nunatak::avro {
namespace {

constexpr std::pair<std::string_view, Kind> kKindNames[] = {
    {"null", Kind::kNull},   {"boolean", Kind::kBoolean}, {"int", Kind::kInt},
    {"long", Kind::kLong},   {"float", Kind::kFloat},     {"double", Kind::kDouble},
    {"bytes", Kind::kBytes}, {"string", Kind::kString},   {"fixed", Kind::kFixed},
    {"enum", Kind::kEnum},   {"record", Kind::kRecord},   {"array", Kind::kArray},
    {"map", Kind::kMap},
};

Properties scalar_attributes(const Json& object) {
  Properties attributes;
  for (const Json& member : object.members()) {
    const std::string& key = member.key();
    if (member.is_null() || member.kind() > Json::Kind::kString) continue;
    if (key != "type" && key != "name" && key != "doc") attributes[key] = member.text();
  }
  return attributes;
}

bool takes_no_bytes(const Node& node) {
  if (node.kind == Kind::kRecord) return std::ranges::all_of(node.children, takes_no_bytes);
  return node.kind == Kind::kNull || (node.kind == Kind::kFixed && node.size == 0);
}

class SchemaParser {
 public:
  Node parse(const Json& json, const std::string& space, int depth) {
    if (depth > kMaxDocumentNesting) {
      fail(kCorrupt, "the Avro schema nests past the limit of {} levels, or refers to itself",
           kMaxDocumentNesting);
    }
    if (++nodes_ > kMaxSchemaNodes || text_bytes_ > kMaxAvroHeaderBytes * 2) {
      fail(kCorrupt, "the Avro schema expands past the limit of {} types", kMaxSchemaNodes);
    }
    if (json.kind() == Json::Kind::kArray) return parse_union(json, space, depth);
    const bool is_object = json.kind() == Json::Kind::kObject;
    const Json& type = is_object ? json["type"] : json;
    if (is_object && type.kind() != Json::Kind::kString) return parse(type, space, depth + 1);

    for (const auto& [name, kind] : kKindNames) {
      if (name != type.string() || (kind >= Kind::kFixed && !is_object)) continue;
      Node node{.kind = kind};
      if (is_object) describe(node, json, space, depth);
      return node;
    }
    for (const std::string& name : {space + "." + type.string(), type.string()}) {
      const auto found = named_.find(name);
      if (found != named_.end()) return parse(*found->second.json, found->second.space, depth + 1);
    }
    fail(kCorrupt, "the Avro schema has an unknown type {}", excerpt(type.string()));
  }

 private:
  struct Definition {
    const Json* json;
    std::string space;
  };

  Node parse_union(const Json& json, const std::string& space, int depth) {
    Node node{.kind = Kind::kUnion};
    for (const Json& branch : json.items()) {
      node.children.push_back(parse(branch, space, depth + 1));
      if (node.children.back().kind == Kind::kUnion) fail(kCorrupt, "an Avro union holds a union");
    }
    return node;
  }

  // Returns the namespace of the types inside it.
  std::string define(const Json& json, const std::string& outer_space) {
    const std::string& name = json["name"].string();
    const size_t dot = name.rfind('.');
    std::string space = dot != name.npos ? name.substr(0, dot)
                                         : json.optional_string("namespace").value_or(outer_space);
    named_.try_emplace(space + "." + name.substr(dot + 1), &json, outer_space);
    text_bytes_ += name.size() + space.size();
    return space;
  }

  Properties attributes_of(const Json& object) {
    for (const Json& member : object.members()) {
      text_bytes_ += member.key().size() + member.text().size() + 1;
    }
    return scalar_attributes(object);
  }

  void describe(Node& node, const Json& json, const std::string& space, int depth) {
    node.attributes = attributes_of(json);
    switch (node.kind) {
      case Kind::kArray: node.children.push_back(parse(json["items"], space, depth + 1)); break;
      case Kind::kMap: node.children.push_back(parse(json["values"], space, depth + 1)); break;
      case Kind::kFixed:
        define(json, space);
        node.size = json["size"].int32();
        if (node.size < 0 || node.size > kMaxFixedLength) {
          fail(kCorrupt, "an Avro fixed of {} bytes is past the limit", node.size);
        }
        break;
      case Kind::kEnum:
        define(json, space);
        for (const Json& symbol : json["symbols"].items()) {
          node.symbols.push_back(symbol.string());
          text_bytes_ += sizeof(std::string) + symbol.string().size();
        }
        break;
      case Kind::kRecord: {
        const std::string inner_space = define(json, space);
        for (const Json& field : json["fields"].items()) {
          Node& child = node.children.emplace_back(parse(field["type"], inner_space, depth + 1));
          child.field_name = field["name"].string();
          child.field_attributes = attributes_of(field);
          if (takes_no_bytes(child) && ++empty_fields_ > kMaxEmptyAvroFields) {
            fail(kCorrupt, "the Avro schema is past the limit of {} fields that take no bytes",
                 kMaxEmptyAvroFields);
          }
        }
        break;
      }
      default: break;
    }
  }

  std::map<std::string, Definition> named_;
  size_t nodes_ = 0;
  size_t empty_fields_ = 0;
  size_t text_bytes_ = 0;  // Each use of a named type copies its text.
};

}  // namespace

void fail_damaged(const char* problem) { fail(kCorrupt, "Avro data is damaged: {}", problem); }

std::string_view Node::attribute(std::string_view name) const {
  const auto found = attributes.find(name);
  return found != attributes.end() ? std::string_view(found->second) : std::string_view();
}

const Node& Node::without_null() const {
  if (kind != Kind::kUnion || children.size() != 2) return *this;
  if (children[0].kind == Kind::kNull) return children[1];
  return children[1].kind == Kind::kNull ? children[0] : *this;
}

Node parse_schema(std::string_view json) { return SchemaParser().parse(Json::parse(json), "", 0); }

void skip(const Node& node, Decoder& decoder) {
  switch (node.kind) {
    case Kind::kNull: return;
    case Kind::kBoolean: decoder.read_fixed(1); return;
    case Kind::kInt:
    case Kind::kLong:
    case Kind::kEnum: decoder.read_long(); return;
    case Kind::kFloat: decoder.read_fixed(4); return;
    case Kind::kDouble: decoder.read_fixed(8); return;
    case Kind::kBytes:
    case Kind::kString: decoder.read_bytes(); return;
    case Kind::kFixed: decoder.read_fixed(node.size); return;
    case Kind::kUnion: return skip(node.resolve(decoder), decoder);
    case Kind::kRecord:
      for (const Node& field : node.children) skip(field, decoder);
      return;
    case Kind::kArray:
    case Kind::kMap:
      return decoder.read_items([&] {
        const size_t before = decoder.remaining();
        if (node.kind == Kind::kMap) decoder.read_bytes();
        skip(node.children[0], decoder);
        // Items of no size would let a few bytes demand endless work.
        if (decoder.remaining() == before) fail_damaged("an array's items take no bytes");
      });
  }
}

}  // namespace nunatak::avro

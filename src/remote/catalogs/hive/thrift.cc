#include "remote/catalogs/hive/thrift.h"

#include <poll.h>
#include <thrift/TApplicationException.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TSocket.h>

#include <algorithm>
#include <mutex>

#include "kernel/base/error.h"
#include "kernel/base/text.h"
#include "remote/http/transport.h"

namespace nunatak {
namespace {

namespace thrift = apache::thrift;
using enum thrift::protocol::TType;
using thrift::protocol::TProtocol;
using thrift::protocol::TType;

constexpr int kMaxAnswerBytes = 256 << 20;
constexpr int kMaxStringBytes = 16 << 20;
constexpr int kMaxNesting = 32;
constexpr int kConnectTimeoutMs = 10'000;

class Reader {
 public:
  explicit Reader(TProtocol& in) : in_(in) {}

  Thrift read(TType kind, int depth = 0) {
    spend(sizeof(Thrift));
    if (depth > kMaxNesting) fail(kIo, "an answer nests past the limit of {}", kMaxNesting);
    Thrift value{.kind = static_cast<int8_t>(kind)};
    switch (kind) {
      case T_BOOL:
      case T_BYTE:
        value.number = scalar(&TProtocol::readByte);  // NOLINT(bugprone-signed-char-misuse)
        break;
      case T_I16: value.number = scalar(&TProtocol::readI16); break;
      case T_I32: value.number = scalar(&TProtocol::readI32); break;
      case T_I64:
      case T_DOUBLE: value.number = scalar(&TProtocol::readI64); break;
      case T_STRING: spend(in_.readBinary(value.text)); break;
      case T_STRUCT: read_fields(value, depth); break;
      case T_MAP:
      case T_SET:
      case T_LIST: read_items(value, depth); break;
      default: fail(kIo, "an answer holds a value of the unknown type {}", static_cast<int>(kind));
    }
    return value;
  }

 private:
  template <typename T>
  T scalar(uint32_t (TProtocol::*read_one)(T&)) {
    T value = 0;
    (in_.*read_one)(value);
    return value;
  }

  void read_fields(Thrift& value, int depth) {
    for (std::string name;;) {
      TType kind = T_STOP;
      int16_t id = 0;
      in_.readFieldBegin(name, kind, id);
      if (kind == T_STOP) return;
      value.items.push_back(read(kind, depth + 1));
      value.items.back().id = id;
    }
  }

  void read_items(Thrift& value, int depth) {
    TType key = T_STOP;
    TType item = T_STOP;
    uint32_t count = 0;
    const bool is_map = value.kind == Thrift::kMap;
    is_map ? in_.readMapBegin(key, item, count) : in_.readListBegin(item, count);
    value.key_kind = static_cast<int8_t>(key);
    value.item_kind = static_cast<int8_t>(item);
    for (; count > 0; --count) {
      if (is_map) value.items.push_back(read(key, depth + 1));
      value.items.push_back(read(item, depth + 1));
    }
  }

  void spend(size_t bytes) {
    spent_ += bytes;
    if (spent_ > kMaxAnswerBytes)
      fail(kIo, "an answer is past the limit of {} bytes", kMaxAnswerBytes);
  }

  TProtocol& in_;
  size_t spent_ = 0;
};

// In the binary protocol a set is written as a list is, and nothing marks the end of either.
void write(TProtocol& out, const Thrift& value) {
  const auto item_kind = static_cast<TType>(value.item_kind);
  switch (static_cast<TType>(value.kind)) {
    case T_BOOL:
    case T_BYTE: out.writeByte(static_cast<int8_t>(value.number)); break;
    case T_I16: out.writeI16(static_cast<int16_t>(value.number)); break;
    case T_I32: out.writeI32(static_cast<int32_t>(value.number)); break;
    case T_I64:
    case T_DOUBLE: out.writeI64(value.number); break;
    case T_STRING: out.writeBinary(value.text); break;
    case T_MAP:
      out.writeMapBegin(static_cast<TType>(value.key_kind), item_kind, value.items.size() / 2);
      break;
    case T_SET:
    case T_LIST: out.writeListBegin(item_kind, value.items.size()); break;
    default: break;
  }
  const bool is_struct = value.kind == Thrift::kStruct;
  for (const Thrift& item : value.items) {
    if (is_struct) out.writeFieldBegin("", static_cast<TType>(item.kind), item.id);
    write(out, item);
  }
  if (is_struct) out.writeFieldStop();
}

class Socket : public thrift::transport::TSocket {
 public:
  using TSocket::TSocket;

  bool is_readable(int within_ms) const {
    pollfd watched{socket_, POLLIN, 0};
    return poll(&watched, 1, within_ms) > 0;
  }

  uint32_t read(uint8_t* into, uint32_t most) override {
    while (!is_readable(50)) on_silence();
    return TSocket::read(into, most);
  }

  std::function<void()> on_silence;
};

}  // namespace

Thrift Thrift::list(Kind of, std::vector<Thrift> items) {
  return {.kind = kList, .item_kind = of, .items = std::move(items)};
}

Thrift Thrift::strings(const std::vector<std::string>& values) {
  Thrift all = list(kString);
  for (const std::string& value : values) all.items.push_back(string(value));
  return all;
}

Thrift Thrift::map(const Properties& entries) {
  Thrift all{.kind = kMap, .key_kind = kString, .item_kind = kString};
  for (const auto& [key, value] : entries)
    all.items.insert(all.items.end(), {string(key), string(value)});
  return all;
}

Thrift Thrift::of(std::vector<Thrift> fields) {
  for (size_t i = 0; i < fields.size(); ++i) fields[i].id = static_cast<int16_t>(i + 1);
  return {.items = std::move(fields)};
}

const Thrift* Thrift::find(int field) const {
  const auto found = std::ranges::find(items, field, &Thrift::id);
  return kind != kStruct || found == items.end() ? nullptr : &*found;
}

const Thrift& Thrift::operator[](int field) const {
  static const Thrift kAbsent;
  const Thrift* found = find(field);
  return found == nullptr ? kAbsent : *found;
}

Thrift& Thrift::set(int field, Thrift value) {
  std::erase_if(items, [&](const Thrift& item) { return item.id == field; });
  items.emplace_back(std::move(value)).id = static_cast<int16_t>(field);
  return *this;
}

Properties Thrift::properties() const {
  Properties all;
  for (size_t i = 0; i + 1 < items.size(); i += 2) all[items[i].text] = items[i + 1].text;
  return all;
}

struct ThriftConnection::Impl {
  Thrift exchange(const std::string& method, const Thrift& arguments) {
    protocol.writeMessageBegin(method, thrift::protocol::T_CALL, ++sequence);
    write(protocol, arguments);
    protocol.getTransport()->flush();
    std::string answered;
    thrift::protocol::TMessageType type = thrift::protocol::T_REPLY;
    int32_t answered_sequence = 0;
    protocol.readMessageBegin(answered, type, answered_sequence);
    Thrift answer = Reader(protocol).read(T_STRUCT);
    protocol.getTransport()->readEnd();
    if (answered != method || answered_sequence != sequence)
      fail(kIo, "the answer to {} is that to another call", method);
    has_answered = true;
    is_broken = false;
    if (type == thrift::protocol::T_REPLY) return answer;
    if (answer[2].number == thrift::TApplicationException::UNKNOWN_METHOD)
      fail(kUnsupported, "it has no method {}", method);
    fail(kIo, "{}", printable(answer[1].text));
  }

  Runtime& runtime;
  int64_t timeout_ms;
  std::shared_ptr<Socket> socket;
  thrift::protocol::TBinaryProtocol protocol{
      std::make_shared<thrift::transport::TBufferedTransport>(socket, 64 << 10), kMaxStringBytes, 0,
      true, true};
  int32_t sequence = 0;
  bool has_answered = false;
  bool is_broken = false;
};

ThriftConnection::ThriftConnection(const ThriftAddress& address, int64_t timeout_ms,
                                   Runtime& runtime)
    : impl_(new Impl{runtime, timeout_ms, std::make_shared<Socket>(address.host, address.port)}) {
  // It would print on standard error what it also throws.
  static std::once_flag silenced;
  std::call_once(silenced, [] { thrift::GlobalOutput.setOutputFunction([](const char*) {}); });
  Socket& socket = *impl_->socket;
  socket.setConnTimeout(kConnectTimeoutMs);
  socket.setSendTimeout(static_cast<int>(std::min<int64_t>(timeout_ms, INT32_MAX)));
  socket.setKeepAlive(true);
  socket.setLinger(false, 0);
  try {
    socket.open();
  } catch (const thrift::TException& error) {
    throw Unsent(error.what());
  }
}

ThriftConnection::~ThriftConnection() = default;

bool ThriftConnection::is_usable() const {
  return !impl_->is_broken && !impl_->socket->is_readable(0);
}

Thrift ThriftConnection::call(const std::string& method, const Thrift& arguments, bool writes) {
  Impl& self = *impl_;
  self.socket->on_silence = [&self, writes, deadline = self.runtime.now_ms() + self.timeout_ms] {
    if (!writes) self.runtime.check_interrupt();
    if (self.runtime.now_ms() > deadline) fail(kIo, "no answer in {} ms", self.timeout_ms);
  };
  self.is_broken = true;
  try {
    return self.exchange(method, arguments);
  } catch (const thrift::TException& error) {
    fail(kIo, "{}{}", error.what(),
         self.has_answered
             ? ""
             : " (if it demands Kerberos, SASL, TLS or HTTP: those are not supported)");
  }
}

}  // namespace nunatak

#include "live/message.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "core/text.hpp"
#include "core/visit.hpp"

namespace hitweave::live {
namespace {

/// False if the socket would have to wait.
template <class Call>
bool despite_signals(Call call) {
  while (call() < 0) {
    if (zmq_errno() == EAGAIN) return false;
    if (zmq_errno() != EINTR) throw zmq::error_t();
  }
  return true;
}

}  // namespace

std::size_t Received::bytes() const {
  std::size_t all = 0;
  for (const zmq::message_t& frame : frames) all += frame.size();
  return all;
}

void wait_for_input(std::span<zmq::pollitem_t> items, Clock::duration longest) {
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(std::max(longest, Clock::duration::zero()));
  if (zmq_poll(items.data(), static_cast<int>(items.size()), milliseconds.count()) < 0 && zmq_errno() != EINTR)
    throw zmq::error_t();
}

std::optional<Received> receive(zmq::socket_t& socket) {
  const auto next = [&](zmq::message_t& frame) {
    return despite_signals([&] { return zmq_msg_recv(frame.handle(), socket.handle(), ZMQ_DONTWAIT); });
  };
  zmq::message_t peer;
  if (!next(peer)) return std::nullopt;
  Received received{peer.to_string(), {}, Clock::now()};
  for (bool more = peer.more(); more; more = received.frames.back().more()) next(received.frames.emplace_back());
  return received;
}

void send(zmq::socket_t& socket, const std::string& peer, Frames& frames) {
  despite_signals([&] { return zmq_send(socket.handle(), peer.data(), peer.size(), ZMQ_SNDMORE | ZMQ_DONTWAIT); });
  for (zmq::message_t& frame : frames) {
    zmq::message_t shared;
    shared.copy(frame);
    const int flags = ZMQ_DONTWAIT | (&frame == &frames.back() ? 0 : ZMQ_SNDMORE);
    despite_signals([&] { return zmq_msg_send(shared.handle(), socket.handle(), flags); });
  }
}

void send(zmq::socket_t& socket, const std::string& peer, const Json& header) {
  Frames frames = frames_of(header);
  send(socket, peer, frames);
}

Header::Header(const Frames& frames) {
  constexpr std::size_t kLongest = 1 << 14;
  if (frames.empty() || frames.front().size() > kLongest)
    throw InputError(fmt::format("a message must begin with a header of at most {} bytes", kLongest));
  fields_ = Json::parse(frames.front().to_string_view(), nullptr, false);
  if (!fields_.is_object()) throw InputError("the header is no JSON object");
  if (integer("hitweave") != kProtocolVersion)
    throw InputError(fmt::format("the header must have \"hitweave\": {}, the protocol's version", kProtocolVersion));

  const auto columns = fields_.emplace("columns", Json::array()).first;
  const auto is_column = [](const Json& own) {
    return own.is_array() && own.size() == 3 && std::all_of(own.begin(), own.end(), std::mem_fn(&Json::is_string));
  };
  if (!columns->is_array() || !std::all_of(columns->begin(), columns->end(), is_column))
    throw InputError("\"columns\" must be a list of [table, column, type]");
  if (columns->size() + 1 != frames.size())
    throw InputError(
        fmt::format("the header names {} columns, but {} frames follow", columns->size(), frames.size() - 1));
}

std::optional<std::string> Header::name(const char* key) const {
  constexpr std::size_t kLongest = 100;
  if (!fields_.contains(key)) return std::nullopt;
  const auto* text = fields_[key].get_ptr<const std::string*>();
  if (text == nullptr || text->empty() || text->size() > kLongest)
    throw InputError(fmt::format("\"{}\" must be a text of 1 to {} bytes", key, kLongest));
  return *text;
}

std::optional<std::int64_t> Header::integer(const char* key) const {
  if (!fields_.contains(key)) return std::nullopt;
  const Json& value = fields_[key];
  if (!value.is_number_integer() || (value.is_number_unsigned() && value.get<std::uint64_t>() > INT64_MAX))
    throw InputError(fmt::format("\"{}\" must be a whole number that fits 64 bits", key));
  return value.get<std::int64_t>();
}

bool Header::flag(const char* key) const {
  if (!fields_.contains(key)) return false;
  if (!fields_[key].is_boolean()) throw InputError(fmt::format("\"{}\" must be true or false", key));
  return fields_[key].get<bool>();
}

void Header::allow_only(std::initializer_list<std::string_view> keys) const {
  for (const auto& field : fields_.items()) {
    const std::string& key = field.key();
    if (key != "hitweave" && key != "type" && key != "columns" && std::ranges::count(keys, key) == 0)
      throw InputError(fmt::format("the header's key {} is unknown", shown(key)));
  }
}

std::vector<ColumnView> Header::columns(std::string_view table, Frames& frames) const {
  std::vector<ColumnView> views;
  auto frame = frames.begin();
  for (const Json& column : fields_["columns"]) {
    ++frame;
    const auto& own_table = column[0].get_ref<const std::string&>();
    const auto& name = column[1].get_ref<const std::string&>();
    if (own_table != "events" && own_table != "hits")
      throw InputError(fmt::format("the table {} is neither events nor hits", shown(own_table)));
    if (own_table != table) continue;
    const auto& type_name = column[2].get_ref<const std::string&>();
    const Type type = type_named(type_name);
    if (type == Type::text) throw InputError(fmt::format("a column cannot have the type {}", shown(type_name)));
    const std::size_t width = size_of(type);
    if (frame->size() % width != 0)
      throw InputError(fmt::format("column {} has {} bytes, which are no whole values of {}", shown(name),
                                   frame->size(), name_of(type)));
    // Short frames lie anywhere in the buffer that they were received into.
    if (reinterpret_cast<std::uintptr_t>(frame->data()) % width != 0)
      *frame = zmq::message_t(frame->data(), frame->size());
    if (std::ranges::count(views, name, &ColumnView::name) > 0)
      throw InputError(fmt::format("column {} is there twice", shown(name)));
    views.emplace_back(name, type, frame->data(), frame->size() / width);
    if (views.back().size != views.front().size)
      throw InputError(fmt::format("the columns of {} differ in length", table));
  }
  return views;
}

Frames frames_of(Json header, const Tables& tables) {
  Frames frames(1);
  header["hitweave"] = kProtocolVersion;
  for (const Table& table : tables.tables) {
    for (const Column& column : table.columns) {
      header["columns"].push_back(Json::array({table.name, column.name(), name_of(column.type())}));
      frames.emplace_back(column.data(), column.size() * size_of(column.type()));
    }
  }
  frames.front() = zmq::message_t(header.dump(-1, ' ', false, Json::error_handler_t::replace));
  return frames;
}

}  // namespace hitweave::live

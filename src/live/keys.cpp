#include "live/keys.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <zmq.h>

#include <array>
#include <cerrno>

#include "core/text.hpp"
#include "hitweave/error.hpp"
#include "io/reader.hpp"

namespace hitweave::live {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kKeyLetters = 40;
using KeyText = std::array<char, kKeyLetters + 1>;

void write_key(const fs::path& file, KeyText key, mode_t mode) {
  key.back() = '\n';
  const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  const bool is_written = descriptor >= 0 && write(descriptor, key.data(), key.size()) == std::ssize(key);
  if (close(descriptor) != 0 || !is_written) throw Error("cannot write " + file.string());
}

std::string read_key(const fs::path& file) {
  const std::string whole = io::read_text(file);
  const std::string text(trimmed(std::string_view(whole).substr(0, whole.find('\n'))));
  std::array<std::uint8_t, 32> key{};
  if (text.size() != kKeyLetters || zmq_z85_decode(key.data(), text.c_str()) == nullptr)
    throw InputError(fmt::format("{} is no key: it must have {} characters of Z85, as `hitweave keys` writes",
                                 file.string(), kKeyLetters));
  return {key.begin(), key.end()};
}

}  // namespace

void make_keys(const fs::path& folder, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (name.empty() || name.find('/') != std::string::npos)
      throw InputError(fmt::format("{} cannot name a key", shown(name)));
    for (const char* ending : {".public", ".secret"}) {
      if (fs::exists(fs::symlink_status(folder / (name + ending))))
        throw InputError(fmt::format("{} exists, and a key is never replaced", (folder / (name + ending)).string()));
    }
  }
  fs::create_directories(folder);
  for (const std::string& name : std::set(names.begin(), names.end())) {
    KeyText known{};
    KeyText secret{};
    if (zmq_curve_keypair(known.data(), secret.data()) != 0) throw Error("this build's ZeroMQ has no CURVE");
    write_key(folder / (name + ".secret"), secret, 0600);
    write_key(folder / (name + ".public"), known, 0644);
  }
}

ServerKeys::ServerKeys(const fs::path& folder) : secret(read_key(folder / "server.secret")) {
  if ((fs::status(folder / "server.secret").permissions() & fs::perms::others_all) != fs::perms::none)
    throw InputError(
        fmt::format("{} is open to other users; run chmod 600 on it", (folder / "server.secret").string()));
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".public" && entry.path().stem() != "server")
      clients.insert(read_key(entry.path()));
  }
  if (clients.empty()) throw InputError(fmt::format("{} has no client's key NAME.public", folder.string()));
}

}  // namespace hitweave::live

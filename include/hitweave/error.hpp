#pragma once

#include <stdexcept>

namespace hitweave {

/// Every failure that the library reports. The message names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A failure that the caller can mend: a broken file, an unknown setting, a malformed batch.
class InputError : public Error {
 public:
  using Error::Error;
};

}  // namespace hitweave

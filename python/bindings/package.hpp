#pragma once

namespace hitweave::python {

/// Lets the library read and write the formats of `hitweave._formats`, which is imported when one is first met.
void lend_formats();

}  // namespace hitweave::python

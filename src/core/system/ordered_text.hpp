#pragma once

#include <functional>

#include "core/model/result.hpp"
#include "core/model/text_buffer.hpp"

namespace sjoule {

using TakeText = std::function<Result<>(std::string_view text)>;

// How many threads a command may use: the CPUs that it is allowed, but few, since a login node is everyone's.
std::size_t usable_threads();

// Has up to `threads` threads write the text of `count` items, and gives it to `take` in the items' order, until that
// fails. Only one thread at a time calls `take`. A thread holds about 1 MiB of text, and one item's beyond that.
Result<> write_in_order(std::size_t count, std::size_t threads,
                        const std::function<void(TextBuffer& out, std::size_t item)>& write, const TakeText& take);

}  // namespace sjoule

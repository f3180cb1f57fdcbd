#pragma once

namespace sjoule {

// Unmaps the pages of code and constants that are as their files have them. Each comes back from the page cache when it
// is next used. Much of the agent, and most of libcurl and the libraries below it, is used only while they start.
void release_unchanged_code();

}  // namespace sjoule

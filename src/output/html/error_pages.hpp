#pragma once

#include "output/html/portal_page.hpp"

// The pages that stand in for the one that was asked for. Each shows a way on.
namespace sjoule {

std::string error_page(const Visit& visit, unsigned http_status, std::string message);
// `cookie` is the one that keeps the page's address. The page's script adds the zoom to it.
std::string sign_in_page(const Visit& visit, std::string_view cookie);
// For someone who is signed in.
std::string used_link_page(const Visit& visit);

}  // namespace sjoule

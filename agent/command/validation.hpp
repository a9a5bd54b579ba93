#pragma once

#include <string>

// Each says what is wrong with an option's value, or nothing.
namespace laggard {

std::string check_range(const std::string& text, double least, double most);
std::string check_listen_address(const std::string& text);
std::string check_metrics_path(const std::string& text);
std::string check_group(const std::string& text);
std::string check_writable_folder(const std::string& text);

}  // namespace laggard

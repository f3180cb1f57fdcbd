#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sjoule {

// The numbers of these three are stored.
enum class FileSystemKind : std::uint8_t { local = 0, shared = 1, system = 2 };

enum class FileCount : std::uint8_t {
    opens = 0,
    creates = 1,
    stats = 2,
    failed_lookups = 3,
    locks = 4,
    reads = 5,
    writes = 6,
    small_transfers = 7,
    read_bytes = 8,
    write_bytes = 9,
    python_opens = 10,
};

enum class Network : std::uint8_t { lustre = 0, nfs = 1, infiniband = 2 };

constexpr std::array<std::string_view, 3> file_system_kind_names{"local", "shared", "system"};
constexpr std::array<std::string_view, 11> file_count_names{
    "opens",  "creates",         "stats",      "failed_lookups", "locks",       "reads",
    "writes", "small_transfers", "read_bytes", "write_bytes",    "python_opens"};
constexpr std::array<std::string_view, 3> network_names{"lustre", "nfs", "infiniband"};

struct FileCounts {
    std::array<std::int64_t, file_count_names.size()> values{};

    std::int64_t& operator[](FileCount which) { return values.at(static_cast<std::size_t>(which)); }
    std::int64_t operator[](FileCount which) const { return values.at(static_cast<std::size_t>(which)); }
    FileCounts& operator+=(const FileCounts& more) {
        for (std::size_t i = 0; i < values.size(); ++i) values.at(i) += more.values.at(i);
        return *this;
    }
    bool operator==(const FileCounts&) const = default;
};

// What a job's processes on one node did on one file system.
struct FileSystemUse {
    std::string mount;  // Empty if only the job has it mounted.
    std::string type;
    FileSystemKind kind = FileSystemKind::local;
    FileCounts counts;
    std::int64_t distinct_files = 0;
    std::int64_t largest_folder_bytes = 0;
    std::string sketch;  // Of its files, where other nodes may have opened the same ones.

    bool operator==(const FileSystemUse&) const = default;
};

// Bytes in and out, opens and stats, as a file system's client or a port counts them for the whole node.
using TrafficCounts = std::array<std::optional<std::int64_t>, 4>;

struct Traffic {
    Network network = Network::lustre;
    std::string device;
    TrafficCounts counts;

    [[nodiscard]] std::string name() const {
        return std::string{network_names.at(static_cast<std::size_t>(network))} + ":" + device;
    }
    bool operator==(const Traffic&) const = default;
};

// What a job can ask of the services that everyone shares. The store has a column for each.
enum class Burden : std::uint8_t { files, repeated_opens, small_transfers, locks, python_opens, slurm_queries };
using Burdens = std::array<std::int64_t, 6>;

}  // namespace sjoule

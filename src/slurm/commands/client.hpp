#pragma once

#include "settings/settings.hpp"
#include "slurm/commands/node_sizes.hpp"
#include "slurm/commands/slurm.hpp"

namespace sjoule {

// Runs Slurm's own commands, so that sjoule is tied to no release of its library.
class SlurmClient final : public Slurm {
public:
    explicit SlurmClient(SlurmSettings settings) : settings_{std::move(settings)} {}

    Result<std::vector<SlurmJob>> queue(Duration timeout) override;
    Result<std::vector<SlurmJob>> history(const std::vector<RawJobId>& raw_ids) override;
    Result<Coordinators> coordinators() override;
    Result<AccountMembers> members(const std::set<std::string>& accounts) override;
    Result<Partitions> partitions() override;
    Result<PartitionSizes> partition_sizes() override;
    Result<std::vector<Reservation>> reservations() override;
    Result<NodePowers> node_powers() override;
    Result<JobAllowance> allowance_of(const JobId& id) override;
    Result<std::vector<TresCounts>> caps_on_tres_minutes() override;
    Result<AccountedHistory> accounting(WallTime since, WallTime until) override;
    Result<AccountedHistory> records_of(const std::vector<JobId>& ids) override;
    Result<EnergySupport> energy_support() override;
    Result<> set_energy(const std::vector<EnergyEntry>& entries) override;
    std::vector<Text> signal(std::uint32_t uid, const std::vector<JobId>& ids, const std::string& signal) override;
    Result<> add_admin_comment(const SlurmJob& job, const std::string& text) override;
    Result<> set_start(const std::vector<std::uint32_t>& numbers, std::optional<WallTime> start,
                       Duration timeout) override;
    Result<> set_time_limit(const JobId& id, std::chrono::minutes limit) override;

private:
    [[nodiscard]] Result<std::string> run(std::vector<std::string> arguments) const;
    [[nodiscard]] Result<std::vector<SlurmJob>> plain_queue(Duration timeout) const;

    SlurmSettings settings_;
    // Only queue() uses these.
    std::string json_option_;
    std::chrono::steady_clock::time_point version_asked_;
    // Only accounting() uses these, and only one thread calls that.
    NodeSizes node_sizes_;
    std::optional<std::chrono::steady_clock::time_point> node_sizes_asked_;
};

}  // namespace sjoule

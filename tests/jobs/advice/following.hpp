#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <random>
#include <regex>

#include "core/model/text.hpp"
#include "support/examples.hpp"

// Jobs whose true needs are known, and a model of what Slurm gives them. None of it uses the advice's own code.
namespace sjoule::test {

// A script for one node. Its sizes are in MiB and minutes.
struct Script {
    std::map<std::string, std::int64_t> options;

    [[nodiscard]] std::int64_t of(const std::string& name, std::int64_t otherwise = 0) const {
        return options.contains(name) ? options.at(name) : otherwise;
    }
    [[nodiscard]] std::int64_t cpus() const { return of("--ntasks", 1) * of("--cpus-per-task", 1); }
    [[nodiscard]] std::int64_t mib() const { return of("--mem") + of("--mem-per-cpu") * cpus(); }
    [[nodiscard]] bool is_refused() const { return options.contains("--mem") && options.contains("--mem-per-cpu"); }

    // As the hub has it from the queue.
    [[nodiscard]] std::string recorded() const {
        const std::string memory = options.contains("--mem") ? "--mem" : "--mem-per-cpu";
        return fmt::format("{}={}M --ntasks={} --cpus-per-task", memory, of(memory), of("--ntasks"));
    }

    // False if the text has no line.
    bool follow(const std::string& text) {
        static const std::regex time{R"((?:(\d+)-)?(\d+):(\d+):00)"};
        const std::size_t line = text.find("#SBATCH ");
        if (line == std::string::npos) return false;
        if (const std::size_t removal = text.find("Remove "); removal != std::string::npos) {
            for (const auto word : words(std::string_view{text}.substr(removal, text.find('.', removal) - removal)))
                options.erase(std::string{word.substr(0, word.find(','))});
        }
        for (const auto word : words(std::string_view{text}.substr(line + 8))) {
            const std::string value{word.substr(word.find('=') + 1)};
            std::int64_t& size = options[std::string{word.substr(0, word.find('='))}];
            size = std::stoll(value) * (value.back() == 'G' ? 1024 : 1);
            if (std::smatch parts; std::regex_match(value, parts, time))
                size = (std::stoll("0" + parts.str(1)) * 24 + std::stoll(parts[2])) * 60 + std::stoll(parts[3]);
        }
        return true;
    }
};

struct TrueJob {
    struct Phase {
        double minutes;
        double threads;
    };

    Script script;
    std::int64_t needed_mib = 0;
    std::vector<Phase> phases;

    [[nodiscard]] double minutes_on(std::int64_t cpus) const {
        double minutes = 0;
        for (const Phase& phase : phases)
            minutes += phase.minutes * std::max(1.0, phase.threads / static_cast<double>(cpus));
        return minutes;
    }
    [[nodiscard]] double minutes() const { return minutes_on(script.cpus()); }
    [[nodiscard]] double mean_of_power(double exponent) const {
        double sum = 0;
        for (const Phase& phase : phases) sum += phase.minutes * std::pow(phase.threads, exponent);
        return sum / minutes();
    }

    void expect_unharmed_by(const Script& changed, const std::string& advice) const {
        EXPECT_FALSE(changed.is_refused()) << advice;
        EXPECT_EQ(changed.of("--ntasks"), script.of("--ntasks")) << advice;
        EXPECT_GE(changed.mib(), needed_mib) << advice;
        // The script's own limit may be the most that its QOS allows.
        EXPECT_LE(changed.of("--time"), script.of("--time")) << advice;
        EXPECT_LE(minutes_on(changed.cpus()), static_cast<double>(changed.of("--time"))) << advice;
        EXPECT_LE(minutes_on(changed.cpus()), 1.2 * minutes()) << advice;
        EXPECT_TRUE(changed.cpus() < script.cpus() || changed.mib() < script.mib() ||
                    changed.of("--time") < script.of("--time"))
            << advice;
    }
};

class TrueJobs {
public:
    Script script() {
        Script made{{{"--ntasks", one_of({1, 1, 4})},
                     {"--cpus-per-task", one_of({1, 4, 16, 32})},
                     {"--time", one_of({600, 2880})}}};
        const bool is_by_cpu = between(0, 1) == 0;
        made.options[is_by_cpu ? "--mem-per-cpu" : "--mem"] =
            is_by_cpu ? one_of({2000, 8192}) : one_of({16384, 262144});
        return made;
    }

    // Most use a small part of what the script asks for, and one in `large_one_in` may use nearly all.
    TrueJob job(const Script& asked, std::int64_t large_one_in) {
        const auto up_to = [&](std::int64_t most) {
            return between(1, std::max<std::int64_t>(between(1, large_one_in) == 1 ? most : most / 8, 1));
        };
        TrueJob made{asked, up_to(asked.mib()), {}};
        const auto minutes = static_cast<double>(5 + up_to(asked.of("--time") - 6));
        const double parallel_share = static_cast<double>(between(0, 100)) / 100;
        const std::int64_t tasks = asked.of("--ntasks");
        made.phases = {{minutes * parallel_share, static_cast<double>(tasks * up_to(asked.of("--cpus-per-task")))},
                       {minutes * (1 - parallel_share), static_cast<double>(tasks)}};
        return made;
    }

    std::int64_t between(std::int64_t least, std::int64_t most) {
        return std::uniform_int_distribution{least, most}(random_);
    }

private:
    std::int64_t one_of(std::initializer_list<std::int64_t> all) {
        return *(all.begin() + between(0, std::ssize(all) - 1));
    }

    std::mt19937 random_{16};
};

}  // namespace sjoule::test

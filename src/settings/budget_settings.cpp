#include "settings/budget_settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/model/text.hpp"
#include "settings/price_settings.hpp"

namespace sjoule {
namespace {

using Shares = std::optional<std::vector<double>>;

struct DraftBudget {
    Budget budget;
    Shares own_shares;
};

// A SettingValue holds no list of numbers, so this reads the table itself.
Key shares_key(std::string name, const toml::table& table, Shares& into) {
    return {std::move(name), "a list of shares above 0 and up to 5, such as [0.8, 1] for 80% and 100%",
            [&table, &into](const SettingValue&) {
                const toml::array* list = table["mail_at"].as_array();
                if (list == nullptr) return false;
                std::set<double> shares;
                for (const toml::node& element : *list) {
                    const double share = element.is_number() ? element.value_or(0.0) : 0;
                    if (std::isnan(share) || share <= 0 || share > 5) return false;
                    shares.insert(share);
                }
                into.emplace(shares.begin(), shares.end());
                return true;
            }};
}

Key allowance_key(BudgetUnit unit, Budget& into) {
    return {fmt::format("budget.project.{}", name_of(unit)), "a number above 0",
            [&into, unit](const SettingValue& value) {
                into.unit = unit;
                into.allowance = value.number.value_or(0);
                return into.allowance > 0 && std::isfinite(into.allowance);
            }};
}

// The name is passed to sacctmgr, in a list.
bool is_account_name(const std::string& text) {
    return !text.empty() && text.find_first_of(",|'\"") == std::string::npos && printable(text) == text &&
           trim(text) == text;
}

Result<DraftBudget> budget_in(const toml::table& table, const std::string& file) {
    DraftBudget draft;
    Budget& budget = draft.budget;
    std::string every;
    std::optional<std::chrono::local_days> since;
    std::optional<std::chrono::local_days> until;
    const std::vector<Key> keys{
        checked_text_key("budget.project.account", "the name of one Slurm account, in quotes", budget.account,
                         is_account_name),
        allowance_key(BudgetUnit::kwh, budget),
        allowance_key(BudgetUnit::kg_co2e, budget),
        choice_key("budget.project.every", every, {budget_cycle_names.begin(), budget_cycle_names.end()}),
        day_key("budget.project.since", since),
        day_key("budget.project.until", until),
        shares_key("budget.project.mail_at", table, draft.own_shares)};
    if (auto applied = apply_table(table, keys, file, "budget.project."); !applied) return fail(applied.error());
    const std::string place = fmt::format("{}:{}: budget.project: ", file, table.source().begin.line);
    if (budget.account.empty()) return fail(place + R"(it needs an account, such as account = "chem".)");
    // Slurm keeps the names of accounts in lower case.
    budget.account = lower_case(budget.account);
    if (table.contains("kwh") == table.contains("kg_co2e"))
        return fail(place + "it needs exactly one of kwh and kg_co2e. For both, give the account two budgets.");
    budget.every = named<BudgetCycle>(budget_cycle_names, every);
    if (budget.every && !since && !until) return draft;
    if (budget.every || !since || !until)
        return fail(place + R"(it needs one period: either every = "year", "quarter" or "month", or since and until.)");
    if (*until <= *since) return fail(place + "until must be later than since. It is the first day after the period.");
    budget.since = *since;
    budget.until = *until;
    return draft;
}

Result<> apply_budget_file(const SettingsFile& file, Shares& usual_shares, std::map<std::string, DraftBudget>& drafts) {
    const auto root = parse_toml(file.text, file.name);
    if (!root) return fail(root.error());
    const toml::node* node = root->get("budget");
    if (node == nullptr) return {};
    const toml::table* table = node->as_table();
    if (table == nullptr)
        return fail(
            fmt::format("{}:{}: budget: head each budget [[budget.project]].", file.name, node->source().begin.line));
    const std::vector<Key> keys{shares_key("budget.mail_at", *table, usual_shares),
                                {"budget.project", "tables, each headed [[budget.project]] with two brackets",
                                 [](const SettingValue& value) { return value.is_list_of_tables; }}};
    if (auto applied = apply_table(*table, keys, file.name, "budget."); !applied) return applied;
    const toml::array* projects = (*table)["project"].as_array();
    if (projects == nullptr) return {};
    std::set<std::string> ids;
    for (const toml::node& project : *projects) {
        const auto draft = budget_in(*project.as_table(), file.name);
        if (!draft) return fail(draft.error());
        if (!ids.insert(draft->budget.id()).second) {
            return fail(
                fmt::format("{}:{}: budget.project: {} has another budget in this unit for this period. Keep one.",
                            file.name, project.source().begin.line, draft->budget.account));
        }
        drafts.insert_or_assign(draft->budget.id(), *draft);
    }
    return {};
}

Result<> check_budgets(const std::vector<Budget>& budgets, const Settings& settings, const MailSettings& mail) {
    for (const Budget& budget : budgets) {
        if (budget.unit == BudgetUnit::kg_co2e && settings.carbon.provider.empty()) {
            return fail(
                fmt::format("the budget of {} is in kg_co2e, and the hub has no source of intensities. Set "
                            "carbon.provider, and restart the hub.",
                            budget.account));
        }
        if (!budget.mail_at.empty() && mail.domain.empty() && mail.lookup.empty()) {
            return fail(
                "the budgets would send mail, and have no way to find addresses. Set mail.domain or mail.lookup, "
                "or budget.mail_at = [] for no mail.");
        }
    }
    return {};
}

}  // namespace

Result<std::vector<Budget>> parse_budgets(const std::vector<SettingsFile>& files) {
    Shares usual_shares;
    std::map<std::string, DraftBudget> drafts;
    for (const SettingsFile& file : files) {
        if (auto applied = apply_budget_file(file, usual_shares, drafts); !applied) return fail(applied.error());
    }
    std::vector<Budget> budgets;
    budgets.reserve(drafts.size());
    for (auto& [id, draft] : drafts) {
        if (const Shares& shares = draft.own_shares ? draft.own_shares : usual_shares) draft.budget.mail_at = *shares;
        budgets.push_back(std::move(draft.budget));
    }
    return budgets;
}

Result<std::vector<Budget>> load_budgets(const Settings& settings) {
    const auto files = read_hub_files();
    auto budgets = files.and_then(parse_budgets);
    if (!budgets || budgets->empty()) return budgets;
    return parse_policy(*files)
        .and_then([&](const Policy& policy) { return check_budgets(*budgets, settings, policy.mail); })
        .map([&] { return std::move(*budgets); });
}

}  // namespace sjoule

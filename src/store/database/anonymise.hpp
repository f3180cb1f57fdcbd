#pragma once

#include "core/model/accounted_job.hpp"
#include "core/model/job_summary.hpp"
#include "core/model/usage.hpp"
#include "policy/decision/record.hpp"

// Each function removes the owner and the owner's texts from one record, and leaves all that totals are made from.
// A second call changes nothing. tests/store/database/personal_data_test.cpp fails for a text that they overlook.
namespace sjoule {

void anonymise(SlurmJob& job);
void anonymise(NodeUsage& part);
void anonymise(StepUsage& step);
void anonymise(AccountedJob& job);
void anonymise(JobSummary& job);
void anonymise(PolicyRecord& record);

// As encode_accounted() would write it once the job and its steps are anonymous.
std::string encode_anonymously(AccountedJob job, const std::vector<AccountedStep>* steps);

// Replaces the login wherever it is a whole word of the text.
std::string without_login(std::string_view text, std::string_view login);

}  // namespace sjoule

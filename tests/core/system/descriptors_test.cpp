#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/system/child_process.hpp"
#include "core/system/clock.hpp"
#include "core/system/command.hpp"
#include "core/system/file.hpp"
#include "link/protocol/event_loop.hpp"
#include "policy/worker/notifications.hpp"
#include "support/examples.hpp"
#include "support/scratch.hpp"

namespace sjoule::test {
namespace {

// A shell that lists its own descriptors. The last command keeps it from becoming ls, which opens one more.
constexpr const char* list_descriptors = "ls /proc/$$/fd; true";

Result<std::string> descriptors_of_a_command() {
    return run_command({{"sh", "-c", list_descriptors}, {"PATH=/usr/bin:/bin"}, 60s}, false);
}

// As a library opens it: it would survive an exec.
Descriptor careless_descriptor(int lowest) {
    return Descriptor{fcntl(open_to_read("/dev/null").get(), F_DUPFD, lowest)};
}

// Linux 4.18 has no close_range. It is call 436 on every architecture that we build for.
bool hide_close_range() {
    std::array<sock_filter, 4> rules{{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
                                      {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, 436},
                                      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | ENOSYS},
                                      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}}};
    const sock_fprog filter{rules.size(), rules.data()};
    const rlimit few{1024, 1024};
    return setrlimit(RLIMIT_NOFILE, &few) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

class Descriptors : public testing::Test {
protected:
    Descriptors() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

    const Descriptor low = careless_descriptor(3);
    const Descriptor high = careless_descriptor(900);
};

TEST_F(Descriptors, ACommandHasOnlyItsStandardStreams) { EXPECT_EQ(descriptors_of_a_command().value(), "0\n1\n2\n"); }

TEST_F(Descriptors, SoItHasOnAKernelWithoutCloseRange) {
    EXPECT_EXIT(_exit(hide_close_range() && descriptors_of_a_command().value() == "0\n1\n2\n" ? 0 : 1),
                testing::ExitedWithCode(0), "");
}

TEST_F(Descriptors, ACommandsStreamsAreRightWhenOurOwnAreClosed) {
    const auto echo = [] {
        close_from(0);
        return run_command({{"cat"}, {}, 60s, "a letter"}, false).value_or("") == "a letter" &&
               contains(run_command({{"/no/such"}, {}, 60s}, false).error().message,
                        "cannot run /no/such: No such file");
    };
    EXPECT_EXIT(_exit(echo() ? 0 : 1), testing::ExitedWithCode(0), "");
}

TEST_F(Descriptors, SendmailHasNoneOfTheHubs) {
    const Scratch folder;
    MailSettings mail;
    mail.domain = "example.org";
    mail.sendmail = folder / "sendmail";
    folder.put("sendmail", "#!/bin/sh\nls -l /proc/$$/fd | cat >\"$0.had\"\n");
    ASSERT_EQ(chmod(mail.sendmail.c_str(), 0700), 0);
    ASSERT_TRUE(send_email(mail, "alice", {"subject", "body"}, false));
    const std::string had = read_file(folder / "sendmail.had").value();
    EXPECT_TRUE(contains(had, "0 -> /memfd:input"));
    EXPECT_FALSE(contains(had, "/dev/null"));
}

TEST_F(Descriptors, AMeasuredCommandKeepsItsCallersAndGetsNoneOfOurs) {
    const auto run = [&] {
        ChildProcess child;
        const Descriptor ours = careless_descriptor(3);
        const auto started = child.start({"sh", "-c", "[ -e /proc/self/fd/$0 ] && [ ! -e /proc/self/fd/$1 ]",
                                          std::to_string(high.get()), std::to_string(ours.get())},
                                         [] {});
        return ours && started && child.wait_until(mono_now() + 60s) == 0;
    };
    EXPECT_EXIT(_exit(run() ? 0 : 1), testing::ExitedWithCode(0), "");
}

TEST_F(Descriptors, AProgramThatALibraryStartsHasNoneOfOurSockets) {
    const auto inherited_sockets = [] {
        // NOLINTNEXTLINE(bugprone-command-processor): a library would start its program in this way.
        const std::unique_ptr<FILE, int (*)(FILE*)> child{popen("ls -l /proc/self/fd | grep -c socket:", "r"), pclose};
        std::array<char, 16> count{};
        return std::string{std::fgets(count.data(), count.size(), child.get())};
    };
    const std::string before = inherited_sockets();
    const Scratch folder;
    EventLoop loop{1};
    std::vector<std::shared_ptr<Stream>> ends;
    const auto keep = [&](const std::shared_ptr<Stream>& stream) {
        ends.push_back(stream);
        if (ends.size() == 2) loop.stop();
    };
    ASSERT_TRUE(loop.listen_local(folder / "socket", 0600, keep));
    loop.connect_tcp("127.0.0.1", loop.listen_tcp("127.0.0.1", 0, keep).value(),
                     [&](auto stream) { keep(stream.value()); });
    loop.run();
    EXPECT_EQ(inherited_sockets(), before);
}

}  // namespace
}  // namespace sjoule::test

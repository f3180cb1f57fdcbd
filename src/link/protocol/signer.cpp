#include "link/protocol/signer.hpp"

#include <munge.h>
#include <nettle/sha2.h>

#include <cstdlib>
#include <memory>

#include "core/system/shared_library.hpp"

namespace sjoule {
namespace {

// Only whoever speaks to the hub needs it, so the command line must start on a host that has none.
struct MungeApi {
    SharedLibrary library{"libmunge.so.2"};
    SJOULE_IMPORT(munge_ctx_create);
    SJOULE_IMPORT(munge_ctx_destroy);
    SJOULE_IMPORT(munge_ctx_set);
    SJOULE_IMPORT(munge_ctx_strerror);
    SJOULE_IMPORT(munge_decode);
    SJOULE_IMPORT(munge_encode);
    SJOULE_IMPORT(munge_strerror);
};

const MungeApi& munge() {
    static const MungeApi api;
    return api;
}

constexpr const char* no_munge =
    "MUNGE: libmunge.so.2 is not installed here. Install MUNGE, which the hub needs to know who asks.";

using Context = std::unique_ptr<munge_ctx, void (*)(munge_ctx_t)>;
using Allocation = std::unique_ptr<void, void (*)(void*)>;

Context make_context(const std::string& socket) {
    Context context{munge().munge_ctx_create(), munge().munge_ctx_destroy};
    if (context && !socket.empty()) munge().munge_ctx_set(context.get(), MUNGE_OPT_SOCKET, socket.c_str());
    return context;
}

Error munge_error(const Context& context, munge_err_t code) {
    const char* detail = context ? munge().munge_ctx_strerror(context.get()) : nullptr;
    return {std::string{"MUNGE: "} + (detail != nullptr ? detail : munge().munge_strerror(code))};
}

// The prefix keeps a credential that was made for Slurm from serving here, and the reverse.
std::string signed_payload(std::string_view purpose, std::string_view content) {
    return "sjoule" + sha256(purpose) + sha256(content);
}

}  // namespace

std::string sha256(std::string_view bytes) {
    sha256_ctx context{};
    sha256_init(&context);
    if (!bytes.empty()) sha256_update(&context, bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
    std::string digest(SHA256_DIGEST_SIZE, '\0');
    sha256_digest(&context, digest.size(), reinterpret_cast<std::uint8_t*>(digest.data()));
    return digest;
}

Result<std::string> Signer::sign(std::string_view purpose, std::string_view content) const {
    if (!munge().library.complete()) return fail(no_munge);
    const Context context = make_context(socket_);
    const std::string payload = signed_payload(purpose, content);
    char* credential = nullptr;
    const munge_err_t code =
        munge().munge_encode(&credential, context.get(), payload.data(), static_cast<int>(payload.size()));
    const Allocation owner{credential, std::free};
    if (code != EMUNGE_SUCCESS) return fail(munge_error(context, code));
    return std::string{credential};
}

Result<std::uint32_t> Signer::verify(const std::string& credential, std::string_view purpose,
                                     std::string_view content) const {
    if (!munge().library.complete()) return fail(no_munge);
    const Context context = make_context(socket_);
    void* payload = nullptr;
    int length = 0;
    uid_t uid = 0;
    const munge_err_t code = munge().munge_decode(credential.c_str(), context.get(), &payload, &length, &uid, nullptr);
    const Allocation owner{payload, std::free};
    if (code != EMUNGE_SUCCESS) return fail(munge_error(context, code));
    const std::string_view carried{static_cast<const char*>(payload), static_cast<std::size_t>(length)};
    if (carried != signed_payload(purpose, content)) return fail("the credential was made for another message");
    return uid;
}

}  // namespace sjoule

#include "link/protocol/signer.hpp"

#include <munge.h>
#include <nettle/hmac.h>
#include <nettle/memops.h>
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

std::string sealed_prefix(std::string_view purpose) { return "sealed by sjoule" + sha256(purpose); }

Result<std::string> encode_credential(const Context& context, const std::string& payload) {
    char* credential = nullptr;
    const munge_err_t code =
        munge().munge_encode(&credential, context.get(), payload.data(), static_cast<int>(payload.size()));
    const Allocation owner{credential, std::free};
    if (code != EMUNGE_SUCCESS) return fail(munge_error(context, code));
    return std::string{credential};
}

struct DecodedCredential {
    std::uint32_t uid = 0;
    std::string payload;
};

Result<DecodedCredential> decode_credential(const std::string& socket, const std::string& credential) {
    if (!munge().library.complete()) return fail(no_munge);
    const Context context = make_context(socket);
    void* payload = nullptr;
    int length = 0;
    uid_t uid = 0;
    const munge_err_t code = munge().munge_decode(credential.c_str(), context.get(), &payload, &length, &uid, nullptr);
    const Allocation owner{payload, std::free};
    if (code != EMUNGE_SUCCESS) return fail(munge_error(context, code));
    const std::string_view carried{static_cast<const char*>(payload), static_cast<std::size_t>(length)};
    return DecodedCredential{uid, std::string{carried}};
}

constexpr const char* for_another_message = "the credential was made for another message";

}  // namespace

std::string sha256(std::string_view bytes) {
    sha256_ctx context{};
    sha256_init(&context);
    if (!bytes.empty()) sha256_update(&context, bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
    std::string digest(SHA256_DIGEST_SIZE, '\0');
    sha256_digest(&context, digest.size(), reinterpret_cast<std::uint8_t*>(digest.data()));
    return digest;
}

std::string hmac_sha256(std::string_view key, std::string_view bytes) {
    hmac_sha256_ctx context{};
    hmac_sha256_set_key(&context, key.size(), reinterpret_cast<const std::uint8_t*>(key.data()));
    hmac_sha256_update(&context, bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
    std::string digest(SHA256_DIGEST_SIZE, '\0');
    hmac_sha256_digest(&context, digest.size(), reinterpret_cast<std::uint8_t*>(digest.data()));
    return digest;
}

bool is_same_secret(std::string_view a, std::string_view b) {
    return a.size() == b.size() && memeql_sec(a.data(), b.data(), a.size()) != 0;
}

Result<std::string> Signer::sign(std::string_view purpose, std::string_view content) const {
    if (!munge().library.complete()) return fail(no_munge);
    return encode_credential(make_context(socket_), signed_payload(purpose, content));
}

Result<std::uint32_t> Signer::verify(const std::string& credential, std::string_view purpose,
                                     std::string_view content) const {
    const auto decoded = decode_credential(socket_, credential);
    if (!decoded) return fail(decoded.error());
    if (decoded->payload != signed_payload(purpose, content)) return fail(for_another_message);
    return decoded->uid;
}

Result<std::string> Signer::seal(std::string_view purpose, std::string_view secret, std::uint32_t reader_uid) const {
    if (!munge().library.complete()) return fail(no_munge);
    const Context context = make_context(socket_);
    // The cipher is named, since munged's default can be to have none.
    if (!context ||
        munge().munge_ctx_set(context.get(), MUNGE_OPT_CIPHER_TYPE, MUNGE_CIPHER_AES128) != EMUNGE_SUCCESS ||
        munge().munge_ctx_set(context.get(), MUNGE_OPT_UID_RESTRICTION, uid_t{reader_uid}) != EMUNGE_SUCCESS) {
        return fail("MUNGE: it cannot encrypt a credential for one user");
    }
    return encode_credential(context, sealed_prefix(purpose).append(secret));
}

Result<std::string> Signer::unseal(const std::string& credential, std::string_view purpose,
                                   std::uint32_t sender_uid) const {
    const auto decoded = decode_credential(socket_, credential);
    if (!decoded) return fail(decoded.error());
    const std::string prefix = sealed_prefix(purpose);
    if (decoded->uid != sender_uid || !decoded->payload.starts_with(prefix)) return fail(for_another_message);
    return decoded->payload.substr(prefix.size());
}

}  // namespace sjoule

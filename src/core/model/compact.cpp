#include "core/model/compact.hpp"

#include <cstring>
#include <memory_resource>
#include <vector>

namespace sjoule {
namespace {

template <class Number>
std::uint64_t load(const char* bytes) {
    Number number = 0;
    std::memcpy(&number, bytes, sizeof number);
    return number;
}

std::uint64_t mix(std::uint64_t hash, std::uint64_t more) {
    hash = (hash ^ more) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29U;
}

// Most words are a few bytes long, and std::hash takes longer over them than the rest of the lookup.
std::uint32_t hash_of(std::string_view text) {
    const char* bytes = text.data();
    const std::size_t size = text.size();
    std::uint64_t hash = size * 0xc2b2ae3d27d4eb4fU;
    if (size >= 8) {
        for (std::size_t place = 0; place + 8 < size; place += 8) hash = mix(hash, load<std::uint64_t>(bytes + place));
        hash = mix(hash, load<std::uint64_t>(bytes + size - 8));
    } else if (size >= 4) {
        hash = mix(hash, load<std::uint32_t>(bytes) << 32U | load<std::uint32_t>(bytes + size - 4));
    } else {
        hash = mix(hash, load<std::uint8_t>(bytes) << 16U | load<std::uint8_t>(bytes + size / 2) << 8U |
                             load<std::uint8_t>(bytes + size - 1));
    }
    return static_cast<std::uint32_t>(mix(hash, 0) >> 32U);
}

}  // namespace

// An open hash table, with each text right behind its view, so that a search misses the cache twice at most.
struct WordPool::Contents {
    struct Slot {
        const std::string_view* word = nullptr;
        std::uint32_t hash = 0;
    };

    void grow() {
        std::vector<Slot> larger(slots.size() * 2);
        for (const Slot slot : slots) {
            if (slot.word == nullptr) continue;
            std::size_t place = slot.hash & (larger.size() - 1);
            while (larger[place].word != nullptr) place = (place + 1) & (larger.size() - 1);
            larger[place] = slot;
        }
        slots = std::move(larger);
    }

    const std::string_view* keep(std::string_view text, Slot& slot, std::uint32_t hash) {
        auto* memory =
            static_cast<char*>(arena.allocate(sizeof(std::string_view) + text.size(), alignof(std::string_view)));
        char* copy = memory + sizeof(std::string_view);
        text.copy(copy, text.size());
        const auto* word = new (memory) std::string_view{copy, text.size()};
        slot = {word, hash};
        if (++count * 4 > slots.size() * 3) grow();
        return word;
    }

    std::pmr::monotonic_buffer_resource arena;
    std::vector<Slot> slots = std::vector<Slot>(256);
    std::size_t count = 0;
};

WordPool::WordPool() : contents_{std::make_unique<Contents>()} {}
WordPool::WordPool(WordPool&&) noexcept = default;
WordPool& WordPool::operator=(WordPool&&) noexcept = default;
WordPool::~WordPool() = default;

void WordPool::expect(std::string_view text) const {
    if (!text.empty()) __builtin_prefetch(&contents_->slots[hash_of(text) & (contents_->slots.size() - 1)]);
}

Word WordPool::add(std::string_view text) {
    if (text.empty()) return {};
    const std::uint32_t hash = hash_of(text);
    auto& slots = contents_->slots;
    for (std::size_t place = hash;; ++place) {
        auto& slot = slots[place & (slots.size() - 1)];
        if (slot.word == nullptr) return Word{contents_->keep(text, slot, hash)};
        if (slot.hash == hash && *slot.word == text) return Word{slot.word};
    }
}

}  // namespace sjoule

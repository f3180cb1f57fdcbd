#include "store/database/sqlite.hpp"
#include "store/database/store.hpp"

namespace sjoule {

std::map<RawJobId, LimitExtension> StoreReader::limit_extensions() const {
    std::map<RawJobId, LimitExtension> extensions;
    auto rows = database().query("SELECT * FROM limit_extensions");
    while (rows.next()) {
        extensions[static_cast<RawJobId>(rows.integer("raw_id"))] = {
            std::chrono::minutes{rows.integer("original_minutes")},
            std::chrono::minutes{rows.integer("extended_minutes")}};
    }
    return extensions;
}

void StoreWriter::keep(RawJobId raw_id, const LimitExtension& extension) {
    database().insert("INSERT OR REPLACE INTO limit_extensions", {{"raw_id", raw_id},
                                                                  {"original_minutes", extension.original.count()},
                                                                  {"extended_minutes", extension.extended.count()}});
}

void StoreWriter::forget_limit_extension(RawJobId raw_id) {
    database().run("DELETE FROM limit_extensions WHERE raw_id = ?", raw_id);
}

}  // namespace sjoule

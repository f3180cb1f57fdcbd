#include "output/hdf5/hdf5_file.hpp"

#ifdef SJOULE_WITH_HDF5

#include <hdf5.h>

#include <algorithm>

#include "core/system/shared_library.hpp"

namespace sjoule {
namespace {

struct Hdf5 {
    SharedLibrary library{SJOULE_HDF5_SONAME};
    SJOULE_IMPORT(H5open);
    SJOULE_IMPORT(H5Eset_auto2);
    SJOULE_IMPORT(H5Idec_ref);
    SJOULE_IMPORT(H5Pcreate);
    SJOULE_IMPORT(H5Pset_fapl_core);
    SJOULE_IMPORT(H5Pset_create_intermediate_group);
    SJOULE_IMPORT(H5Pset_chunk);
    SJOULE_IMPORT(H5Pset_shuffle);
    SJOULE_IMPORT(H5Pset_deflate);
    SJOULE_IMPORT(H5Fcreate);
    SJOULE_IMPORT(H5Fflush);
    SJOULE_IMPORT(H5Fget_file_image);
    SJOULE_IMPORT(H5Gcreate2);
    SJOULE_IMPORT(H5Gopen2);
    SJOULE_IMPORT(H5Screate);
    SJOULE_IMPORT(H5Screate_simple);
    SJOULE_IMPORT(H5Tcopy);
    SJOULE_IMPORT(H5Tset_size);
    SJOULE_IMPORT(H5Tset_cset);
    SJOULE_IMPORT(H5Dcreate2);
    SJOULE_IMPORT(H5Dwrite);
    SJOULE_IMPORT(H5Acreate2);
    SJOULE_IMPORT(H5Awrite);
    SJOULE_IMPORT(H5P_CLS_FILE_ACCESS_ID_g);
    SJOULE_IMPORT(H5P_CLS_LINK_CREATE_ID_g);
    SJOULE_IMPORT(H5P_CLS_DATASET_CREATE_ID_g);
    SJOULE_IMPORT(H5T_NATIVE_DOUBLE_g);
    SJOULE_IMPORT(H5T_NATIVE_INT64_g);
    SJOULE_IMPORT(H5T_C_S1_g);
};

const Hdf5& hdf5() {
    static const Hdf5 loaded;
    return loaded;
}

class Handle {
public:
    explicit Handle(hid_t id) : id_{id} {}
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle() {
        if (id_ >= 0) hdf5().H5Idec_ref(id_);
    }
    operator hid_t() const { return id_; }

private:
    hid_t id_;
};

hid_t create_in_memory() {
    // The header's own macro calls into the library.
    constexpr unsigned truncate = 2;
    const Handle access{hdf5().H5Pcreate(*hdf5().H5P_CLS_FILE_ACCESS_ID_g)};
    hdf5().H5Pset_fapl_core(access, std::size_t{1} << 20U, false);
    // The library first tries to open a real file of this name, which cannot exist.
    return hdf5().H5Fcreate("/dev/null/sjoule.h5", truncate, H5P_DEFAULT, access);
}

class MemoryFile final : public Hdf5File {
public:
    MemoryFile() {
        check(h5_.H5Pset_create_intermediate_group(links_, 1));
        check(h5_.H5Tset_size(text_, H5T_VARIABLE));
        check(h5_.H5Tset_cset(text_, H5T_CSET_UTF8));
    }

    void add_group(const std::string& path, const Attributes& attributes) override {
        const Handle group{path == "/" ? h5_.H5Gopen2(file_, "/", H5P_DEFAULT)
                                       : h5_.H5Gcreate2(file_, path.c_str(), links_, H5P_DEFAULT, H5P_DEFAULT)};
        annotate(group, attributes);
    }

    void add_numbers(const std::string& path, const std::vector<double>& values,
                     const Attributes& attributes) override {
        // A chunk's index takes two kilobytes, which a short series would never win back.
        constexpr hsize_t shortest_packed = 256;
        const hsize_t size = values.size();
        const hsize_t chunk = std::min<hsize_t>(size, 65536);
        const Handle layout{h5_.H5Pcreate(*h5_.H5P_CLS_DATASET_CREATE_ID_g)};
        if (size >= shortest_packed) {
            check(h5_.H5Pset_chunk(layout, 1, &chunk));
            check(h5_.H5Pset_shuffle(layout));
            check(h5_.H5Pset_deflate(layout, 4));
        }
        const Handle space{h5_.H5Screate_simple(1, &size, nullptr)};
        const hid_t real = *h5_.H5T_NATIVE_DOUBLE_g;
        const Handle set{h5_.H5Dcreate2(file_, path.c_str(), real, space, links_, layout, H5P_DEFAULT)};
        if (size > 0) check(h5_.H5Dwrite(set, real, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
        annotate(set, attributes);
    }

    void add_text(const std::string& path, const std::string& text) override {
        const Handle set{h5_.H5Dcreate2(file_, path.c_str(), text_, scalar_, links_, H5P_DEFAULT, H5P_DEFAULT)};
        const char* characters = text.c_str();
        check(h5_.H5Dwrite(set, text_, H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<const void*>(&characters)));
    }

    Result<std::string> image() override {
        check(h5_.H5Fflush(file_, H5F_SCOPE_GLOBAL));
        std::string bytes(static_cast<std::size_t>(std::max<ssize_t>(h5_.H5Fget_file_image(file_, nullptr, 0), 0)),
                          '\0');
        check(h5_.H5Fget_file_image(file_, bytes.data(), bytes.size()));
        if (has_failed_)
            return fail("the HDF5 library could not build the file. --series --format csv has the readings.");
        return bytes;
    }

private:
    void check(std::int64_t status) { has_failed_ = has_failed_ || status < 0; }

    void annotate(hid_t object, const Attributes& attributes) {
        check(object);
        for (const auto& [name, value] : attributes) {
            const auto write = [&, &key = name](hid_t type, const void* data) {
                const Handle attribute{h5_.H5Acreate2(object, key.c_str(), type, scalar_, H5P_DEFAULT, H5P_DEFAULT)};
                check(h5_.H5Awrite(attribute, type, data));
            };
            if (const auto* real = std::get_if<double>(&value)) write(*h5_.H5T_NATIVE_DOUBLE_g, real);
            if (const auto* whole = std::get_if<std::int64_t>(&value)) write(*h5_.H5T_NATIVE_INT64_g, whole);
            if (const auto* text = std::get_if<std::string>(&value)) {
                const char* characters = text->c_str();
                write(text_, static_cast<const void*>(&characters));
            }
        }
    }

    const Hdf5& h5_ = hdf5();
    Handle file_{create_in_memory()};
    Handle links_{h5_.H5Pcreate(*h5_.H5P_CLS_LINK_CREATE_ID_g)};
    Handle text_{h5_.H5Tcopy(*h5_.H5T_C_S1_g)};
    Handle scalar_{h5_.H5Screate(H5S_SCALAR)};
    bool has_failed_ = false;
};

}  // namespace

Result<std::unique_ptr<Hdf5File>> Hdf5File::create() {
    if (!hdf5().library.complete() || hdf5().H5open() < 0)
        return fail("HDF5 needs " SJOULE_HDF5_SONAME
                    ", which is not installed here. --series --format csv needs nothing.");
    hdf5().H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    return std::make_unique<MemoryFile>();
}

}  // namespace sjoule

#else

sjoule::Result<std::unique_ptr<sjoule::Hdf5File>> sjoule::Hdf5File::create() {
    return fail("this sjoule was built without HDF5. --series --format csv has the readings.");
}

#endif

// One map of a saved net, being written or read. Both go through one interface, so that the schema is stated once.
#pragma once

#include <functional>
#include <opencv2/core/persistence.hpp>
#include <string_view>

namespace cv::oclnet::importers::saved {

/// Each call stores the variable under the key, or fills it from there.
class Record
{
public:
    virtual ~Record() = default;

    virtual void field(const char* key, int& value) = 0;
    virtual void field(const char* key, double& value) = 0;
    virtual void field(const char* key, std::string& value) = 0;
    virtual void field(const char* key, std::vector<int>& values) = 0;
    virtual void field(const char* key, std::vector<double>& values) = 0;
    virtual void bytes(const char* key, std::string& bytes) = 0;
    /// A list of `count` maps. A reader takes the count from the file, and visits the indices in order.
    virtual void records(const char* key, size_t count, const std::function<void(Record&, size_t)>& visit) = 0;
    /// For a field that may be left out: whether it is there. A writer goes by `wanted`.
    virtual bool optional(const char* key, bool wanted) = 0;

    void field(const char* key, bool& value);
    void field(const char* key, float& value);
    void field(const char* key, std::vector<float>& values);
    /// Stores names[index].
    void choice(const char* key, size_t& index, const std::vector<std::string_view>& names);

    /// A vector as a list of maps. `visit` takes a Record and an element.
    template <class T, class Visit>
    void list(const char* key, std::vector<T>& elements, Visit&& visit)
    {
        records(key, elements.size(), [&](Record& record, size_t index) {
            if (index == elements.size())
                elements.emplace_back();
            visit(record, elements[index]);
        });
    }
};

/// Writes into the map that is open in `storage`.
void writeRecord(FileStorage& storage, const std::function<void(Record&)>& visit);

/// Fails on a key that `visit` asks for and `map` lacks, and on one that it does not ask for.
void readRecord(const FileNode& map, const std::function<void(Record&)>& visit);

} // namespace cv::oclnet::importers::saved

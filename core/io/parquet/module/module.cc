/* The only C++ in weir. It turns Arrow's classes into the calls of module.h, and decides nothing about values. */
#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <arrow/table.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>
#include <parquet/file_writer.h>
#include <parquet/statistics.h>

extern "C" {
#include "io/parquet/module.h"
}

struct parquet_handle {
    virtual ~parquet_handle() = default;
};

namespace
{
using arrow::Result;
using arrow::Status;

void require(const Status &status)
{
    if (!status.ok())
        throw std::runtime_error(status.message());
}

template <typename T> T require(Result<T> result)
{
    require(result.status());
    return std::move(result).ValueUnsafe();
}

template <typename Call> auto guarded(parquet_port *port, Call call) -> decltype(call())
{
    uselocale(LC_GLOBAL_LOCALE); /* the module's C library did not start this thread, and has not set up isdigit */
    try {
        return call();
    } catch (const std::exception &failure) {
        port->fail(port, failure.what());
        return {};
    }
}

/* The byte before each aligned block says how far back the port's own begins.
 * Arrow takes some small allocations for granted. So those come from malloc once the port has refused, which it
 * remembers: its next read or write fails. */
struct Pool : arrow::MemoryPool {
    static constexpr int64_t max_spare_bytes = 1 << 20;
    static constexpr uint8_t spare_flag = 0x80;
    parquet_port *port;

    explicit Pool(parquet_port *to) : port(to)
    {
    }
    Status Allocate(int64_t size, int64_t alignment, uint8_t **out) override
    {
        auto *block = static_cast<uint8_t *>(port->allocate(port, size + alignment));
        bool is_spare = !block && size <= max_spare_bytes;
        if (is_spare)
            block = static_cast<uint8_t *>(malloc(size + alignment));
        if (!block)
            return Status::OutOfMemory("out of memory");
        *out = block + alignment - reinterpret_cast<uintptr_t>(block) % alignment;
        (*out)[-1] = static_cast<uint8_t>((*out - block) | (is_spare ? spare_flag : 0));
        return Status::OK();
    }
    Status Reallocate(int64_t old_size, int64_t size, int64_t alignment, uint8_t **block) override
    {
        uint8_t *old = *block;
        ARROW_RETURN_NOT_OK(Allocate(size, alignment, block));
        memcpy(*block, old, std::min(old_size, size));
        Free(old, old_size, alignment);
        return Status::OK();
    }
    void Free(uint8_t *block, int64_t, int64_t) override
    {
        if (block[-1] & spare_flag)
            free(block - (block[-1] & ~spare_flag));
        else
            port->release(port, block - block[-1]);
    }
    // clang-format off
    int64_t bytes_allocated() const override { return 0; }
    int64_t total_bytes_allocated() const override { return 0; }
    int64_t num_allocations() const override { return 0; }
    std::string backend_name() const override { return "weir"; }
    // clang-format on
};

struct Input : arrow::io::RandomAccessFile {
    Pool *pool;

    explicit Input(Pool *from) : pool(from)
    {
    }
    Result<int64_t> ReadAt(int64_t offset, int64_t size, void *out) override
    {
        if (!pool->port->read_at(pool->port, out, size, offset))
            return Status::IOError("unreadable");
        return size;
    }
    Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t offset, int64_t size) override
    {
        ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer, arrow::AllocateBuffer(size, pool));
        ARROW_RETURN_NOT_OK(ReadAt(offset, size, buffer->mutable_data()));
        return buffer;
    }
    // clang-format off
    Result<int64_t> ReadAt(int64_t offset, int64_t size, bool, void *out) override { return ReadAt(offset, size, out); }
    Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t offset, int64_t size, bool) override { return ReadAt(offset, size); }
    Result<int64_t> GetSize() override { return static_cast<int64_t>(pool->port->file_size); }
    Status Close() override { return Status::OK(); }
    bool closed() const override { return false; }
    Status Seek(int64_t) override { return Status::NotImplemented("seek"); }
    Result<int64_t> Tell() const override { return Status::NotImplemented("tell"); }
    Result<int64_t> Read(int64_t, void *) override { return Status::NotImplemented("read"); }
    Result<std::shared_ptr<arrow::Buffer>> Read(int64_t) override { return Status::NotImplemented("read"); }
    // clang-format on
};

struct Output : arrow::io::OutputStream {
    parquet_port *port;
    int64_t written = 0;

    explicit Output(parquet_port *to) : port(to)
    {
    }
    Status Write(const void *bytes, int64_t size) override
    {
        written += size;
        return port->write(port, bytes, size) ? Status::OK() : Status::IOError("unwritable");
    }
    // clang-format off
    Result<int64_t> Tell() const override { return written; }
    Status Close() override { return Status::OK(); }
    bool closed() const override { return false; }
    // clang-format on
};

struct Footer : parquet_handle {
    Pool pool{nullptr}; /* of one that was written, which unpacks its statistics there */
    std::shared_ptr<parquet::FileMetaData> metadata;
};

struct Cursor : parquet_handle {
    Pool pool{nullptr};
    std::unique_ptr<parquet::arrow::FileReader> file;
    std::unique_ptr<arrow::RecordBatchReader> batches;
};

struct Writer : parquet_handle {
    std::shared_ptr<arrow::Schema> schema;
    parquet::WriterProperties::Builder settings;
    std::shared_ptr<parquet::SchemaDescriptor> columns;
    std::unique_ptr<parquet::FileMetaDataBuilder> footer;
};

const std::shared_ptr<parquet::FileMetaData> &metadata_of(parquet_handle *footer)
{
    return static_cast<Footer *>(footer)->metadata;
}

parquet::ArrowReaderProperties reading(bool in_nanoseconds)
{
    parquet::ArrowReaderProperties properties(false);
    properties.set_pre_buffer(false);
    properties.set_arrow_extensions_enabled(false);
    properties.set_coerce_int96_timestamp_unit(in_nanoseconds ? arrow::TimeUnit::NANO : arrow::TimeUnit::MILLI);
    return properties;
}

std::unique_ptr<parquet::ParquetFileReader> open_file(Pool *pool, std::shared_ptr<parquet::FileMetaData> metadata)
{
    /* A footer keeps the pool that it was read with, and serves many threads. */
    parquet::ReaderProperties properties(metadata ? pool : arrow::system_memory_pool());
    properties.enable_buffered_stream(); /* or else it reads a column of the row group whole */
    properties.set_page_checksum_verification(true);
    return parquet::ParquetFileReader::Open(std::make_shared<Input>(pool), properties, std::move(metadata));
}

parquet_handle *read_footer(parquet_port *port, ArrowSchema *schema, int *groups, size_t *size)
{
    return guarded(port, [&] {
        Pool pool(port);
        auto footer = std::make_unique<Footer>();
        auto metadata = footer->metadata = open_file(&pool, nullptr)->metadata();
        /* Arrow would restore the types that its own writer had in memory, such as dictionaries and views. */
        if (auto notes = std::const_pointer_cast<arrow::KeyValueMetadata>(metadata->key_value_metadata()))
            while (notes->Delete("ARROW:schema").ok())
                continue;
        std::shared_ptr<arrow::Schema> columns;
        require(parquet::arrow::FromParquetSchema(metadata->schema(), reading(false), &columns));
        require(arrow::ExportSchema(*columns, schema));
        *groups = metadata->num_row_groups();
        *size = metadata->size();
        return footer.release();
    });
}

parquet_leaf leaf(parquet_handle *footer, int index)
{
    const auto *column = metadata_of(footer)->schema()->Column(index);
    const auto &type = column->logical_type();
    return column->physical_type() == parquet::Type::INT96 ? LEAF_INT96
           : type->is_UUID()                               ? LEAF_UUID
           : type->is_enum()                               ? LEAF_ENUM
           : type->is_interval()                           ? LEAF_INTERVAL
                                                           : LEAF_PLAIN;
}

bool measure(parquet_port *port, parquet_handle *footer, int index, parquet_extent *extent)
{
    return guarded(port, [&] {
        auto group = metadata_of(footer)->RowGroup(index);
        *extent = {group->num_rows(), group->total_byte_size()};
        return true;
    });
}

parquet_handle *open_group(parquet_port *port, parquet_handle *footer, int group, const int *leaves, size_t count,
                           bool in_nanoseconds)
{
    return guarded(port, [&] {
        auto cursor = std::make_unique<Cursor>();
        cursor->pool.port = port;
        cursor->file = require(parquet::arrow::FileReader::Make(
            &cursor->pool, open_file(&cursor->pool, metadata_of(footer)), reading(in_nanoseconds)));
        cursor->batches = require(cursor->file->GetRecordBatchReader({group}, {leaves, leaves + count}));
        return cursor.release();
    });
}

bool read_rows(parquet_handle *handle, int64_t rows, ArrowArray *out)
{
    auto *cursor = static_cast<Cursor *>(handle);
    return guarded(cursor->pool.port, [&] {
        cursor->file->set_batch_size(rows);
        auto batch = require(cursor->batches->Next());
        if (!batch || batch->num_rows() != rows)
            throw std::runtime_error("a row group has fewer rows than the footer says");
        require(batch->Validate());
        require(arrow::ExportRecordBatch(*batch, out));
        return true;
    });
}

parquet_handle *open_writer(parquet_port *port, ArrowSchema *schema, const char *codec)
{
    /* A column with more distinct values than fill this gains little from a dictionary, and is slow to give one. */
    constexpr int64_t max_dictionary_bytes = 64 << 10, page_bytes = 256 << 10;
    return guarded(port, [&] {
        auto writer = std::make_unique<Writer>();
        writer->schema = require(arrow::ImportSchema(schema));
        writer->settings.compression(require(arrow::util::Codec::GetCompressionType(codec)))
            ->dictionary_pagesize_limit(max_dictionary_bytes)
            ->data_pagesize(page_bytes)
            ->enable_store_decimal_as_integer()
            ->disable_write_page_index()
            ->set_size_statistics_level(parquet::SizeStatisticsLevel::None);
        auto properties = parquet::WriterProperties::Builder(writer->settings).build();
        require(parquet::arrow::ToParquetSchema(writer->schema.get(), *properties, &writer->columns));
        writer->footer = parquet::FileMetaDataBuilder::Make(writer->columns.get(), properties);
        return writer.release();
    });
}

parquet_handle *encode_group(parquet_port *port, parquet_handle *handle, ArrowArray *arrays, size_t count,
                             size_t *footer_size)
{
    const auto *writer = static_cast<Writer *>(handle);
    return guarded(port, [&] {
        auto footer = std::make_unique<Footer>();
        Pool &pool = footer->pool;
        pool.port = port;
        arrow::RecordBatchVector batches;
        for (size_t i = 0; i < count; i++)
            batches.push_back(require(arrow::ImportRecordBatch(&arrays[i], writer->schema)));
        auto table = require(arrow::Table::FromRecordBatches(batches));
        auto output = std::make_shared<Output>(port);
        auto properties = parquet::WriterProperties::Builder(writer->settings).memory_pool(&pool)->build();
        auto file = require(parquet::arrow::FileWriter::Open(*writer->schema, &pool, output, properties));
        require(file->WriteTable(*table, table->num_rows()));
        require(file->Close());
        auto last = file->metadata()->RowGroup(0)->ColumnChunk(writer->columns->num_columns() - 1);
        int64_t start = last->has_dictionary_page() ? last->dictionary_page_offset() : last->data_page_offset();
        *footer_size = output->written - start - last->total_compressed_size();
        footer->metadata = file->metadata();
        return footer.release();
    });
}

void list_chunk(parquet::ColumnChunkMetaDataBuilder *to, const parquet::ColumnChunkMetaData &chunk, int64_t shift)
{
    std::map<parquet::Encoding::type, int32_t> dictionary_pages, data_pages;
    for (const auto &pages : chunk.encoding_stats())
        (pages.page_type == parquet::PageType::DICTIONARY_PAGE ? dictionary_pages : data_pages)[pages.encoding] +=
            pages.count;
    if (auto statistics = chunk.encoded_statistics()) {
        statistics->set_is_signed(to->descr()->sort_order() == parquet::SortOrder::SIGNED);
        to->SetStatistics(*statistics);
    }
    bool has_dictionary = chunk.has_dictionary_page();
    to->Finish(chunk.num_values(), has_dictionary ? chunk.dictionary_page_offset() + shift : 0, -1,
               chunk.data_page_offset() + shift, chunk.total_compressed_size(), chunk.total_uncompressed_size(),
               has_dictionary, has_dictionary && data_pages.contains(parquet::Encoding::PLAIN), dictionary_pages,
               data_pages);
}

bool add_group(parquet_port *port, parquet_handle *writer, parquet_handle *footer, int64_t shift)
{
    return guarded(port, [&] {
        auto group = metadata_of(footer)->RowGroup(0);
        auto *listed = static_cast<Writer *>(writer)->footer->AppendRowGroup();
        listed->set_num_rows(group->num_rows());
        for (int column = 0; column < group->num_columns(); column++)
            list_chunk(listed->NextColumnChunk(), *group->ColumnChunk(column), shift);
        listed->Finish(group->total_byte_size());
        return true;
    });
}

bool write_footer(parquet_port *port, parquet_handle *writer)
{
    return guarded(port, [&] {
        Output output(port);
        parquet::WriteFileMetaData(*static_cast<Writer *>(writer)->footer->Finish(), &output);
        return true;
    });
}

void close_handle(parquet_handle *handle)
{
    delete handle;
}
} // namespace

const parquet_module *weir_parquet_module_1()
{
    static const parquet_module module = {read_footer, leaf,         measure,   open_group,   read_rows,
                                          open_writer, encode_group, add_group, write_footer, close_handle};
    return &module;
}

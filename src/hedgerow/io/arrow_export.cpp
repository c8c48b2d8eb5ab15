#include "hedgerow/io/arrow_export.h"

#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>

#include "hedgerow/io/arrow_batches.h"
#include "hedgerow/io/arrow_status.h"

namespace hedgerow {

void export_stream(const Source& source, Request request, Context& context,
                   ArrowArrayStream* stream) {
  const Table table = source.read(request, context);
  const auto reader =
      arrow::RecordBatchReader::Make(arrow_batches(table, context), arrow_schema(table.fields));
  check(arrow::ExportRecordBatchReader(check(reader, source.description()), stream),
        source.description());
}

}  // namespace hedgerow

#ifndef KILN_SERVER_WORKER_LOADERTABLES_H
#define KILN_SERVER_WORKER_LOADERTABLES_H

namespace kiln {

/// Unmaps the pages of symbols and relocations that loading LLVM and MLIR made
/// resident. Whatever is read again comes back from its file.
void dropLoaderTables();

} // namespace kiln

#endif // KILN_SERVER_WORKER_LOADERTABLES_H

// The C library's calls that read a file into a buffer, or write one from it. The system cannot use a page that is
// closed to watch the host, so these open the buffer's pages first.
#include <dlfcn.h>
#include <sys/uio.h>

#include <cstdio>

#include "interpreter/host_races.hpp"

using lockstep::detail::ptx::note_host_buffer;

// The function has another name in C++, since the C library's headers may define its own inline.
#define LOCKSTEP_FILE_CALL(result, name, parameters, arguments, before)                            \
  result watched_##name parameters asm(#name);                                                     \
  result watched_##name parameters {                                                               \
    static const auto next = reinterpret_cast<decltype(&watched_##name)>(dlsym(RTLD_NEXT, #name)); \
    const void* const site = __builtin_return_address(0);                                          \
    before;                                                                                        \
    return next arguments;                                                                         \
  }

LOCKSTEP_FILE_CALL(size_t, fread, (void* to, size_t size, size_t count, FILE* file), (to, size, count, file),
                   note_host_buffer(to, size* count, true, site))
LOCKSTEP_FILE_CALL(size_t, fwrite, (const void* from, size_t size, size_t count, FILE* file), (from, size, count, file),
                   note_host_buffer(from, size* count, false, site))
LOCKSTEP_FILE_CALL(ssize_t, read, (int file, void* to, size_t bytes), (file, to, bytes),
                   note_host_buffer(to, bytes, true, site))
LOCKSTEP_FILE_CALL(ssize_t, write, (int file, const void* from, size_t bytes), (file, from, bytes),
                   note_host_buffer(from, bytes, false, site))
LOCKSTEP_FILE_CALL(ssize_t, pread, (int file, void* to, size_t bytes, off_t at), (file, to, bytes, at),
                   note_host_buffer(to, bytes, true, site))
LOCKSTEP_FILE_CALL(ssize_t, pwrite, (int file, const void* from, size_t bytes, off_t at), (file, from, bytes, at),
                   note_host_buffer(from, bytes, false, site))
// What std::ofstream uses for a large buffer.
LOCKSTEP_FILE_CALL(ssize_t, writev, (int file, const iovec* parts, int count), (file, parts, count),
                   for (int i = 0; i < count; ++i) note_host_buffer(parts[i].iov_base, parts[i].iov_len, false, site))

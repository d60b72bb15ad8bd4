// Runs one of `kernels`. The arguments are its index, the numbers of workgroups, and a workgroup's size.
// Buffer N is the file named N, which is changed in place.
//
// Each thread is a coroutine that runs until its next barrier, so that a barrier which is missing always shows.

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

namespace host {

using metal::uint3;
uint3 thread_position_in_grid, thread_position_in_threadgroup, threadgroup_position_in_grid, threadgroups_per_grid;
metal::uint thread_index_in_threadgroup;

constexpr int SLOTS = 31, STACK_BYTES = 1 << 20, SECONDS = 60;
// No index of 32 bits reaches this far from a buffer with small elements.
constexpr long FORBIDDEN_BYTES = 1l << 37;

struct { int file; char* bytes; long size; } buffers[SLOTS];
struct Thread { ucontext_t context; bool is_waiting; char stack[STACK_BYTES]; }* threads;
ucontext_t scheduler;

void fail(const char* reason) {
    fputs(reason, stderr);
    exit(1);
}

void* contents(int slot) {
    if (!buffers[slot].bytes) fail("The kernel wants a buffer that the reflection does not list.");
    return buffers[slot].bytes;
}

void wait_for_group() {
    threads[thread_index_in_threadgroup].is_waiting = true;
    swapcontext(&threads[thread_index_in_threadgroup].context, &scheduler);
}

// A buffer ends where forbidden pages start, so that an access beyond it is a crash.
void load(int slot) {
    char name[8];
    snprintf(name, sizeof name, "%d", slot);
    int file = open(name, O_RDWR);
    if (file < 0) return;
    long size = lseek(file, 0, SEEK_END), page = getpagesize(), room = (size + page - 1) / page * page;
    void* region = mmap(nullptr, room + FORBIDDEN_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (region == MAP_FAILED || mprotect(region, room, PROT_READ | PROT_WRITE)) fail("There is no room for a buffer.");
    buffers[slot] = {file, static_cast<char*>(region) + room - (size + 15) / 16 * 16, size};
    if (pread(file, buffers[slot].bytes, size, 0) != size) fail("A buffer cannot be read.");
}

uint3 position(metal::uint index, uint3 size) { return uint3(index % size.x, index / size.x % size.y, index / size.x / size.y); }
metal::uint volume(uint3 size) { return size.x * size.y * size.z; }

void run_group(void (*enter)(), uint3 size) {
    metal::uint count = volume(size), waiting;
    for (Thread* each = threads; each < threads + count; each++) {
        getcontext(&each->context);
        each->context.uc_stack = {.ss_sp = each->stack, .ss_size = STACK_BYTES};
        each->context.uc_link = &scheduler;
        makecontext(&each->context, enter, 0);
    }
    do {
        waiting = 0;
        for (metal::uint index = 0; index < count; index++) {
            thread_index_in_threadgroup = index;
            thread_position_in_threadgroup = position(index, size);
            thread_position_in_grid = threadgroup_position_in_grid * size + thread_position_in_threadgroup;
            threads[index].is_waiting = false;
            swapcontext(&scheduler, &threads[index].context);
            waiting += threads[index].is_waiting;
        }
        if (waiting % count) fail("Only some threads came to a barrier.");
    } while (waiting);
}

}  // namespace host

int main(int, char** arguments) {
    using namespace host;
    alarm(SECONDS);
    auto triple = [&](int at) { return uint3(atoi(arguments[at]), atoi(arguments[at + 1]), atoi(arguments[at + 2])); };
    threadgroups_per_grid = triple(2);
    threads = static_cast<Thread*>(calloc(volume(triple(5)), sizeof(Thread)));
    for (int slot = 0; slot < SLOTS; slot++) load(slot);
    for (metal::uint group = 0; group < volume(threadgroups_per_grid); group++) {
        threadgroup_position_in_grid = position(group, threadgroups_per_grid);
        run_group(kernels[atoi(arguments[1])], triple(5));
    }
    for (auto& [file, bytes, size] : buffers) {
        if (bytes && pwrite(file, bytes, size, 0) != size) fail("A buffer cannot be written.");
    }
}

//! The `dexhone` command.

mod cli;

/// Passes make many small allocations on all threads, which the system's allocators serve slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::run()
}

//! The `kube-ownership` program.

/// Unlike the system's, it stays fast in a large heap and gives back what a burst took.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    kube_ownership::main()
}

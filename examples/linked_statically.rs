//! The program once more, for the test that links it as a release does without replacing the binary under test.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    kube_ownership::main()
}

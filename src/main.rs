//! The `kube-ownership` program.

fn main() -> std::process::ExitCode {
    kube_ownership::main()
}

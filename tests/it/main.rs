//! The program against real servers, and on files. One binary, because linking is slow.

mod argo;
mod cases;
mod flux;
mod helm;
mod lifecycle;
mod owners;
#[allow(dead_code, reason = "some of it serves only the demo, the benchmark and the soak")]
mod support;

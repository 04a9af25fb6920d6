//! An address to listen on, as a flag gives it.

use std::net::{AddrParseError, SocketAddr};

/// Also takes `:8080`, as Go programs do.
pub fn address(text: &str) -> Result<SocketAddr, AddrParseError> {
    if text.starts_with(':') { format!("0.0.0.0{text}").parse() } else { text.parse() }
}

//! Where facts come from: discovery, lists and watches, live reads that confirm them, and files.

mod connection;
mod contents;
mod data;
mod decode;
mod discovery;
mod documents;
mod error;
pub mod files;
mod follow;
mod framing;
mod http2;
mod lean_client;
mod list;
pub mod live;
pub mod once;
mod rate_limit;
mod rediscovery;
mod view;
mod watcher;

pub use connection::{Connection, Connections, KubeconfigArgs, PATIENCE};
pub use decode::{decode, identify};
pub use error::ReadError;
pub use follow::{Follower, Update};
#[cfg(feature = "bench")]
pub use framing::ListFramer;
pub use lean_client::Buffers;
pub use list::{Query, revision};
pub use rate_limit::RateLimit;
pub use view::ClusterView;
pub use watcher::{WatchEvent, WatchHandler, Watcher};

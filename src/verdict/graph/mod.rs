//! The one graph: which object lists, claims, owns, generates, contains or binds which.
//!
//! It is a view and builds nothing. Each edge is stored once, in the index, and is kept up as events are judged, so a
//! question costs what its answer holds.

mod edges;
mod inherited;
mod managers;
mod relation;

pub use edges::Graph;
pub use inherited::InheritedManagers;
pub use managers::Managers;
pub use relation::{Edge, EdgeType, Relation};

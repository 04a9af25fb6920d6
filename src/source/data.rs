//! The one place where a Secret's content is read for rendering.

use serde_json::Value;

use super::{Connections, Query};
use crate::{index::Index, model::ObjectId};

/// A Secret or a ConfigMap, whole. `Ok(None)` if there is none.
pub async fn read_data(connections: &Connections, index: &Index, id: &ObjectId) -> Result<Option<Value>, ()> {
    let query = Query::whole_object(index, id).ok_or(())?;
    let mut found = None;
    let listed = query.list(connections.to(id.cluster()), |json| found = Some(serde_json::from_slice(json))).await;
    listed.map_err(drop).and(found.transpose().map_err(drop))
}

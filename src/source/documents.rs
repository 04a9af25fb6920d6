//! Reads the whole objects that a prediction asks for, with the caller's rights.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, stream};

use super::{Connections, Query, identify};
use crate::{
    index::{DocumentRead, Documents, Index, ReducedDocument},
    model::{ClusterKind, Gap, Name, ObjectId, ReadStatus, WatchKey, kinds},
};

const READS_AT_ONCE: usize = 8;
/// From so many reads of one kind on, one list of it is cheaper.
const MIN_FOR_A_LIST: usize = 50;

pub async fn read_documents(
    connections: &Connections,
    index: &Index,
    documents: &mut Documents,
    wanted: BTreeSet<DocumentRead>,
) {
    let mut by_kind = BTreeMap::<_, Vec<_>>::new();
    for read in wanted {
        by_kind.entry(read.place().0.clone()).or_default().push(read);
    }
    let mut reads = Vec::new();
    for (at, each) in by_kind {
        let as_one = each.len() >= MIN_FOR_A_LIST && index.read_status(&at, "") == ReadStatus::Read;
        let all = DocumentRead::List(at, Name::default());
        let each = if as_one && documents.result(&all).is_none() { vec![all] } else { each };
        reads.extend(each.into_iter().map(|read| (query(index, &read), read)));
    }
    let mut results = stream::iter(reads)
        .map(async |(query, read)| (fetch(connections, read.place().0, query).await, read))
        .buffer_unordered(READS_AT_ONCE);
    while let Some((result, read)) = results.next().await {
        let result = result.map(|objects| {
            for (id, object) in objects {
                documents.add(id, object);
            }
        });
        documents.finish(read, result);
    }
}

fn query(index: &Index, read: &DocumentRead) -> Option<Query> {
    let query = match read {
        DocumentRead::Object(id) => Query::whole_object(index, id)?,
        DocumentRead::List(at, namespace) => {
            let mut query = Query::of(index, &WatchKey { at: at.clone(), name: None, is_whole: true })?;
            query.namespace = (!namespace.is_empty()).then(|| namespace.to_string());
            query
        }
    };
    Some(if Documents::is_private(read.place().0) { query.metadata_only() } else { query }).filter(Query::is_possible)
}

async fn fetch(
    connections: &Connections,
    at: &ClusterKind,
    query: Option<Query>,
) -> Result<BTreeMap<ObjectId, ReducedDocument>, Gap> {
    let mut query = query.ok_or(Gap::NotWatchable)?;
    let mut objects = BTreeMap::new();
    let connection = connections.to(&at.cluster);
    let mut is_whole = true;
    let mut add = |json: &[u8], is_token: bool| {
        let (Some(metadata), Ok(document)) = (identify(json), ReducedDocument::of(at, json)) else {
            return is_whole = false;
        };
        let id = at.id(&metadata.namespace.unwrap_or_default(), &metadata.name);
        objects.insert(id, if is_token { document.with_type(kinds::TOKEN_TYPE) } else { document });
    };
    query.list(connection, |json| add(json, false)).await.map_err(|error| error.gap())?;
    if at.kind == *kinds::SECRET {
        // A Secret's type isn't in its metadata, but can be selected by.
        query.fields = Some(format!("type={}", kinds::TOKEN_TYPE));
        query.list(connection, |json| add(json, true)).await.map_err(|error| error.gap())?;
    }
    if is_whole { Ok(objects) } else { Err(Gap::ReadError) }
}

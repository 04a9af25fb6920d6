//! Reading one stored revision whole. Nothing else asks for a Secret's content.

use http::StatusCode;
use tokio::{sync::Semaphore, task::spawn_blocking};

use super::{Connection, Query, ReadError, decode::identify};
use crate::{
    index::Index,
    model::{Contents, ObjectId, Uid},
    tools::helm,
};

/// A read of the object that stores a revision, with all that it needs from the index.
pub struct ContentsRead {
    pub object: ObjectId,
    pub uid: Uid,
    query: Query,
}

impl ContentsRead {
    pub fn of(index: &Index, object: &ObjectId, uid: &Uid) -> Option<Self> {
        index.revision_in(object)?;
        let query = Query::whole_object(index, object)?;
        Some(Self { object: object.clone(), uid: uid.clone(), query })
    }

    /// `None` if the content doesn't decode.
    pub async fn read(&self, connection: &Connection) -> Result<Option<Contents>, ReadError> {
        let mut found = None;
        let keep = |json: &[u8]| {
            let uid = identify(json).and_then(|identity| identity.uid).unwrap_or_default();
            if self.uid.may_be(&Uid::parse(&uid)) {
                found = Some(json.to_vec());
            }
        };
        self.query.list(connection, keep).await?;
        let json = found.ok_or(ReadError::status(StatusCode::NOT_FOUND))?;
        // One at a time bounds the memory. The turn ends with the work, even if nobody waits for that any more.
        static TURN: Semaphore = Semaphore::const_new(1);
        let turn = TURN.acquire().await;
        let object = self.object.clone();
        let decode = move || (helm::read_contents(&object, &json), turn).0;
        // It can take seconds, in which probes and reviews must be answered.
        Ok(spawn_blocking(decode).await.unwrap_or_default())
    }
}

//! From one object's JSON to an observation. A decoder's message can quote a Secret, so none is ever passed on.

use serde::Deserialize;

use crate::{
    model::{Observation, Settings, WatchKey},
    tools::{Document, Metadata, observe, observe_opaque},
};

#[derive(Deserialize)]
struct MetadataOnly<'a> {
    #[serde(borrow)]
    metadata: Metadata<'a>,
}

/// The least that must be readable for an object to be placed.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct IdentityMetadata {
    pub name: String,
    pub namespace: Option<String>,
    pub resource_version: Option<String>,
    pub uid: Option<String>,
}

pub fn identify(json: &[u8]) -> Option<IdentityMetadata> {
    #[derive(Deserialize)]
    struct Identity {
        metadata: IdentityMetadata,
    }
    serde_json::from_slice::<Identity>(json).ok().map(|object| object.metadata)
}

/// `None` if not even the object's name can be read.
pub fn decode(key: &WatchKey, json: &[u8], settings: &Settings) -> Option<Observation> {
    // Checking the text whole is cheaper than letting the parser check each string.
    let document = str::from_utf8(json).ok().and_then(|json| parse(json, key.is_whole).ok());
    if let Some(document) = document {
        return observe(key, &document, settings);
    }
    let IdentityMetadata { name, namespace, .. } = identify(json)?;
    let id = (!name.is_empty()).then(|| key.at.id(&namespace.unwrap_or_default(), &name))?;
    tracing::warn!(object = %id, "can't decode the object, so nothing will be said of it");
    Some(observe_opaque(key, id))
}

fn parse(json: &str, is_whole: bool) -> serde_json::Result<Document<'_>> {
    if is_whole {
        serde_json::from_str(json)
    } else {
        // A server may ignore our request for metadata alone.
        serde_json::from_str(json).map(|MetadataOnly { metadata }| Document { metadata, ..Document::default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{ClusterKind, Marks, kinds};

    #[test]
    fn an_object_that_is_not_utf_8_exists_and_is_not_judged() {
        let key = WatchKey { at: ClusterKind::local(&kinds::POD), name: None, is_whole: false };
        let json = b"{\"metadata\":{\"name\":\"web\",\"namespace\":\"shop\",\"generateName\":\"\xff\"}}";
        let seen = decode(&key, json, &Settings::default()).unwrap();
        assert_eq!((seen.id, seen.facts.is(Marks::OPAQUE)), (key.at.id("shop", "web"), true));
    }
}

//! What the in-process tests share.

#[allow(dead_code, reason = "most of it serves the tests against a real cluster")]
#[path = "../tests/it/support/objects.rs"]
pub mod objects;

#[path = "../tests/it/support/metrics.rs"]
pub mod metrics;

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use self::objects::With;
use crate::{
    index::Index,
    model::{Catalog, ClusterKind, Kind, ObjectId, Resource},
    source::decode,
};

/// `PROPTEST_CASES` asks for more.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn id(object: &Value) -> ObjectId {
    ClusterKind::local(&Kind::new(object.group(), object.kind())).id(object.namespace(), object.name())
}

/// Through the same decoder as a watch's events.
pub fn apply(index: &mut Index, object: &Value) {
    let seen = decode(&index.interests.key(id(object).at()), object.to_string().as_bytes(), &index.settings).unwrap();
    index.apply(seen);
}

/// Each kind, and whether it is namespaced.
pub fn catalog(kinds: impl IntoIterator<Item = (Kind, bool)>) -> Catalog {
    let mut catalog = Catalog::default();
    for (kind, namespaced) in kinds {
        let version = "v1";
        let plural = "things";
        let short_names = Vec::new();
        let resource = Resource {
            version,
            plural,
            short_names,
            namespaced,
            listable: true,
            watchable: true,
            deletable: true,
            fresh: true,
        };
        catalog.add(kind, resource);
    }
    catalog
}

//! The parsers take anything without panicking, and read back what upstream writes.

use proptest::{collection::vec, prelude::*, sample::select};
use serde_json::{Value, json};

use super::{
    argocd::{APPLICATION, TRACKING_ID},
    flux, new_index,
};
use crate::{
    model::{ClusterKind, Kind, LOCAL, Marks, ObjectId, Observation, Settings, WatchKey, kinds},
    source::decode,
    testing::seeded,
    verdict::FindingCache,
};

fn observe(id: &ObjectId, object: Value) -> Observation {
    observe_as(&new_index(Default::default()).interests.key(id.at()), id, object)
}

fn observe_as(key: &WatchKey, id: &ObjectId, mut object: Value) -> Observation {
    object["metadata"]["name"] = id.name().into();
    object["metadata"]["namespace"] = (**id.namespace()).into();
    decode(key, object.to_string().as_bytes(), &Settings::default()).unwrap()
}

/// RBAC names are the only ones that can hold `:` and `_`.
fn identity(name: &'static str) -> impl Strategy<Value = ObjectId> {
    ("([a-z0-9.-]{1,20})?", "[A-Z][a-zA-Z0-9]{0,10}", "([a-z0-9-]{1,10})?", name)
        .prop_map(|(group, kind, namespace, name)| ClusterKind::local(&Kind::new(&group, &kind)).id(&namespace, &name))
}

const KEYS: &str = "resources inventory entries id kind name namespace group status sync comparedTo destination server \
    conditions type reason history version kubeConfig secretRef targetNamespace releaseName observedGeneration \
    operationState phase reconciledAt labels annotations ownerReferences managedFields manager uid apiVersion \
    resource.exclusions argocd.argoproj.io/tracking-id argocd.argoproj.io/instance meta.helm.sh/release-name";

/// Any JSON, with the keys that the parsers look for.
fn anything() -> impl Strategy<Value = Value> {
    let leaves = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        "[a:/_é]{0,12}|.{0,80}|Ready|Unknown|in-cluster".prop_map(Value::from),
    ];
    leaves.prop_recursive(4, 60, 8, |inner| {
        let key = select(KEYS.split_whitespace().collect::<Vec<_>>());
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            vec((key, inner), 0..16).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_manager_panics_whatever_its_shape(spec in anything(), status in anything(), stamps in anything()) {
        let mut index = new_index(Default::default());
        let interests = index.interests.clone();
        let managers = interests.managers.iter().map(|manager| interests.key(&ClusterKind::local(&manager.kind)));
        for key in managers.chain(interests.configs.iter().map(|config| config.key(&LOCAL))) {
            let object = json!({"metadata": {"labels": stamps, "annotations": stamps}, "spec": spec, "status": status, "data": spec});
            let seen = observe_as(&key, &key.at.id("ns", "name"), object);
            prop_assert!(seen.manager.is_some() || seen.config.is_some());
            index.apply(seen);
            index.apply(observe_as(&key, &key.at.id("ns", "plain"), json!({"spec": spec, "status": status, "data": spec})));
        }
        FindingCache::default().refresh(&mut index);
    }

    #[test]
    fn no_id_panics_and_what_parses_has_a_kind_and_a_name(text in "[a:/_é]{0,14}|.{0,300}") {
        let id = ClusterKind::local(&kinds::SECRET).id("a", "a");
        let seen = observe(&id, json!({"metadata": {"annotations": {TRACKING_ID: text}}}));
        prop_assert!(seen.facts.stamps.annotation(TRACKING_ID).is_none_or(|app| seen.facts.is(Marks::COPY) && text.starts_with(&**app)));
        prop_assert!(flux::parse_id(&text, &LOCAL).is_none_or(|id| !id.name().is_empty() && !id.kind().name().is_empty()));
    }

    #[test]
    fn a_tracking_id_reads_back(id in identity("[a-z:_.-]{1,20}"), app in "([a-z-]{1,9}_)?[a-z.-]{1,70}") {
        let namespace = if id.namespace().is_empty() { "destination" } else { id.namespace() };
        let written = format!("{app}:{}/{}:{namespace}/{}", id.kind().group(), id.kind().name(), id.name());
        let read = |id: &ObjectId| {
            let seen = observe(id, json!({"metadata": {"annotations": {TRACKING_ID: written}}}));
            seen.facts.stamps.annotation(TRACKING_ID).map(|app| (app.to_string(), seen.facts.is(Marks::COPY)))
        };
        prop_assert_eq!(read(&id), Some((app.clone(), false)));
        prop_assert_eq!(read(&id.at().id(id.namespace(), "COPY")), Some((app, true)));
    }

    #[test]
    fn an_inventory_id_reads_back(id in identity("[a:_.-]{1,10}")) {
        let written = format!("{}_{}_{}_{}", id.namespace(), id.name().replace(':', "__"), id.kind().group(), id.kind().name());
        prop_assert_eq!(flux::parse_id(&written, &LOCAL), Some(flux::misread_as(&id).unwrap_or(id)));
    }

    #[test]
    fn an_applications_list_reads_back(mut ids in vec(identity("[a-z:_.-]{1,20}"), 0..8)) {
        // Go omits empty strings.
        let omit = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        let entry = |id: &ObjectId| json!({"group": omit(id.kind().group()), "kind": id.kind().name(), "namespace": omit(id.namespace()), "name": id.name()});
        let status = json!({"resources": ids.iter().map(entry).collect::<Value>()});
        let application = json!({"spec": {"destination": {"name": "in-cluster"}}, "status": status});
        let manager = observe(&ClusterKind::local(&APPLICATION).id("argocd", "shop"), application).manager.unwrap();
        ids.sort();
        prop_assert_eq!(manager.entries.iter().map(|entry| entry.id.clone()).collect::<Vec<_>>(), ids);
    }
}

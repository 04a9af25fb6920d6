//! A small universe of objects and managers, the steps that change it, and its JSON.

use std::collections::{BTreeMap, BTreeSet};

use proptest::{collection::vec, option, prelude::*, sample::select};
use serde_json::{Value, json};

use crate::testing::objects::{With, object};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Application,
    Kustomization,
    /// Only Helm's storage.
    Secret,
    ConfigMap,
    Widget,
}

use Kind::{Application, ConfigMap, Kustomization, Secret, Widget};

pub const KINDS: [Kind; 5] = [Application, Kustomization, Secret, ConfigMap, Widget];

/// A kind and a number, which is the name.
pub type Key = (Kind, u8);

#[derive(Clone, Debug)]
pub struct Member {
    pub uid: u8,
    pub flux: Option<u8>,
    pub argo: Option<u8>,
    pub id_is_copied: bool,
    pub helm: Option<u8>,
    pub is_kept: bool,
    pub is_hook: bool,
    /// With the UID that the reference holds.
    pub owner: Option<(Key, u8)>,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Key,
    pub has_namespace: bool,
    /// Only Argo CD records it.
    pub prunes: bool,
}

#[derive(Clone, Debug)]
pub struct Manager {
    pub is_remote: bool,
    pub in_doubt: bool,
    /// `None` is unreadable.
    pub list: Option<Vec<Entry>>,
}

#[derive(Clone, Debug)]
pub enum Thing {
    Member(Member),
    Manager(Manager),
    Release { is_live: bool },
}

#[derive(Clone, Debug)]
pub enum Step {
    Put(Key, Thing),
    Delete(Key),
    /// Opens a gap, through which no change arrives.
    Hide(Kind),
    /// Lists a kind, which closes its gap.
    List(Kind),
    /// A CRD arrives with this scope (true is namespaced), or leaves.
    Serve(Kind, Option<bool>),
}

/// A cluster as an observer knows it.
#[derive(Clone, Default)]
pub struct View {
    pub things: BTreeMap<Key, Thing>,
    /// With whether each is namespaced.
    pub served: BTreeMap<Kind, bool>,
    pub hidden: BTreeSet<Kind>,
}

pub fn step() -> impl Strategy<Value = Step> {
    let (number, rarely) = (|| 0..3u8, || prop::bool::weighted(0.15));
    let key = move || (select(&[ConfigMap, Widget][..]), number());
    let claim = move || option::weighted(0.4, number());
    let member =
        (0..2u8, claim(), claim(), rarely(), claim(), rarely(), rarely(), option::weighted(0.25, (key(), 0..2u8)));
    let member = member.prop_map(|(uid, flux, argo, id_is_copied, helm, is_kept, is_hook, owner)| {
        Thing::Member(Member { uid, flux, argo, id_is_copied, helm, is_kept, is_hook, owner })
    });
    let entry = (key(), prop::bool::weighted(0.8), prop::bool::weighted(0.3))
        .prop_map(|(key, has_namespace, prunes)| Entry { key, has_namespace, prunes });
    let manager = (rarely(), rarely(), option::weighted(0.85, vec(entry, 0..4)))
        .prop_map(|(is_remote, in_doubt, list)| Thing::Manager(Manager { is_remote, in_doubt, list }));
    let put = |(key, thing)| Step::Put(key, thing);
    prop_oneof![
        8 => (key(), member).prop_map(put),
        8 => ((select(&[Application, Kustomization][..]), number()), manager).prop_map(put),
        2 => ((Just(Secret), number()), any::<bool>().prop_map(|is_live| Thing::Release { is_live })).prop_map(put),
        4 => (select(&KINDS[..]), number()).prop_map(Step::Delete),
        1 => select(&KINDS[..]).prop_map(Step::Hide),
        5 => select(&KINDS[..]).prop_map(Step::List),
        1 => select(&[(Widget, None), (Widget, Some(true)), (Widget, Some(false)), (Kustomization, None), (Kustomization, Some(true))][..])
            .prop_map(|(kind, scope)| Step::Serve(kind, scope)),
    ]
}

impl Kind {
    pub fn group(self) -> &'static str {
        match self {
            Application => "argoproj.io",
            Kustomization => "kustomize.toolkit.fluxcd.io",
            Widget => "example.com",
            Secret | ConfigMap => "",
        }
    }

    fn api_version(self) -> String {
        format!("{}/v1", self.group()).trim_start_matches('/').into()
    }
}

impl View {
    pub fn namespace(&self, kind: Kind) -> &'static str {
        if self.served.get(&kind) == Some(&false) { "" } else { "ns" }
    }

    pub fn shell(&self, (kind, number): Key) -> Value {
        object(&kind.api_version(), &format!("{kind:?}"), self.namespace(kind), &number.to_string())
    }

    pub fn json(&self, key: Key, thing: &Thing) -> Value {
        let shell = self.shell(key);
        match thing {
            Thing::Member(member) => member.stamp(key, shell),
            Thing::Manager(manager) if key.0 == Application => shell.with(manager.as_application()),
            Thing::Manager(manager) => shell.with(manager.as_kustomization()),
            Thing::Release { is_live } => {
                let status = if *is_live { "deployed" } else { "uninstalled" };
                let labels = json!({"owner": "helm", "name": key.1.to_string(), "version": "1", "status": status});
                shell.with(json!({"metadata": {"labels": labels}}))
            }
        }
    }
}

impl Member {
    fn stamp(&self, (kind, number): Key, shell: Value) -> Value {
        let uid = |key: Key, uid| format!("{key:?}{uid}");
        let mut metadata = json!({"uid": uid((kind, number), self.uid)});
        if let Some(name) = self.flux {
            metadata["labels"] = json!({"kustomize.toolkit.fluxcd.io/name": name.to_string(), "kustomize.toolkit.fluxcd.io/namespace": "ns"});
        }
        if let Some((owner, held)) = self.owner {
            metadata["ownerReferences"] = json!([{"apiVersion": owner.0.api_version(), "kind": format!("{:?}", owner.0), "name": owner.1.to_string(), "uid": uid(owner, held)}]);
        }
        let named = number + 10 * u8::from(self.id_is_copied);
        let annotations = [
            (
                "argocd.argoproj.io/tracking-id",
                self.argo.map(|app| format!("{app}:{}/{kind:?}:ns/{named}", kind.group())),
            ),
            ("meta.helm.sh/release-name", self.helm.map(|release| release.to_string())),
            ("meta.helm.sh/release-namespace", self.helm.map(|_| "ns".into())),
            ("helm.sh/resource-policy", self.is_kept.then(|| "keep".into())),
            ("helm.sh/hook", self.is_hook.then(|| "test".into())),
        ];
        metadata["annotations"] = annotations.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
        shell.with(json!({"metadata": metadata}))
    }
}

impl Entry {
    pub fn namespace(&self) -> &'static str {
        if self.has_namespace { "ns" } else { "" }
    }
}

impl Manager {
    fn entries(&self, json: impl Fn(&Entry) -> Value) -> Option<Vec<Value>> {
        Some(self.list.as_ref()?.iter().map(json).collect())
    }

    fn as_application(&self) -> Value {
        let resources = self.entries(|entry @ Entry { key: (kind, number), prunes, .. }| {
            json!({"group": kind.group(), "kind": format!("{kind:?}"), "namespace": entry.namespace(), "name": number.to_string(), "status": "Synced", "requiresPruning": prunes})
        });
        json!({
            "spec": {"destination": {"name": if self.is_remote { "edge" } else { "in-cluster" }, "namespace": "ns"}},
            "operation": self.in_doubt.then(|| json!({"sync": {}})),
            "status": {"resources": resources},
        })
    }

    fn as_kustomization(&self) -> Value {
        let entries = self.entries(|entry @ Entry { key: (kind, number), .. }| {
            json!({"id": format!("{}_{number}_{}_{kind:?}", entry.namespace(), kind.group())})
        });
        let ready = json!({"type": "Ready", "status": if self.in_doubt { "Unknown" } else { "True" }});
        json!({
            "spec": {"kubeConfig": self.is_remote.then(|| json!({"secretRef": {"name": "edge"}}))},
            "status": {"inventory": entries.map(|entries| json!({"entries": entries})), "conditions": [ready]},
        })
    }
}

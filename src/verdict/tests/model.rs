//! A small universe of objects and managers, the steps that change it, and its JSON.

use std::collections::{BTreeMap, BTreeSet};

use proptest::{collection::vec, option, prelude::*, sample::select};
use serde_json::{Value, json};

use crate::testing::objects::{With, object};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Application,
    Kustomization,
    HelmRelease,
    /// Only Helm's storage.
    Secret,
    ConfigMap,
    Widget,
}

use Kind::{Application, ConfigMap, HelmRelease, Kustomization, Secret, Widget};

pub const KINDS: [Kind; 6] = [Application, Kustomization, HelmRelease, Secret, ConfigMap, Widget];

/// A kind and a number, which gives the namespace and the name.
pub type Key = (Kind, u8);

/// Each namespace that holds an Application is an Argo CD installation, and that Application's destination.
pub fn home(number: u8) -> &'static str {
    if number == 2 { "other" } else { "ns" }
}

/// The manager in `other` has the name of one in `ns`.
pub fn name((kind, number): Key) -> u8 {
    if [ConfigMap, Widget].contains(&kind) { number } else { number % 2 }
}

/// Who wrote an object's stamps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Author {
    Unrecorded,
    Tool,
    /// The tool, and then another deployer applied the object.
    ToolThenKapp,
    Kubectl,
    /// An operator, though kubectl has written something else.
    Operator,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keep {
    Helm,
    PruneFalse,
    DeleteFalse,
    FluxPrune,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub uid: u8,
    /// A Kustomization or a HelmRelease.
    pub flux: Option<Key>,
    /// A bare name.
    pub argo: Option<u8>,
    pub id_is_copied: bool,
    pub helm: Option<u8>,
    pub author: Author,
    pub keep: Option<Keep>,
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
    /// Whether the settings call every manager named 1 external.
    pub has_external: bool,
}

pub fn step() -> impl Strategy<Value = Step> {
    let number = || 0..3u8;
    let rarely = || prop::bool::weighted(0.15);
    let key = move || (select(&[ConfigMap, Widget][..]), number());
    let claim = move || option::weighted(0.4, number());
    let flux = option::weighted(0.4, (select(&[Kustomization, HelmRelease][..]), number()));
    let author =
        select(&[Author::Unrecorded, Author::Tool, Author::ToolThenKapp, Author::Kubectl, Author::Operator][..]);
    let keep = option::weighted(0.25, select(&[Keep::Helm, Keep::PruneFalse, Keep::DeleteFalse, Keep::FluxPrune][..]));
    let owner = option::weighted(0.25, (key(), 0..2u8));
    let member = (0..2u8, flux, option::weighted(0.4, 0..2u8), rarely(), claim(), author, keep, rarely(), owner);
    let member = member.prop_map(|(uid, flux, argo, id_is_copied, helm, author, keep, is_hook, owner)| {
        Thing::Member(Member { uid, flux, argo, id_is_copied, helm, author, keep, is_hook, owner })
    });
    let entry = (key(), prop::bool::weighted(0.8), prop::bool::weighted(0.3))
        .prop_map(|(key, has_namespace, prunes)| Entry { key, has_namespace, prunes });
    let manager = (rarely(), rarely(), option::weighted(0.85, vec(entry, 0..4)))
        .prop_map(|(is_remote, in_doubt, list)| Thing::Manager(Manager { is_remote, in_doubt, list }));
    let put = |(key, thing)| Step::Put(key, thing);
    prop_oneof![
        8 => (key(), member).prop_map(put),
        8 => ((select(&[Application, Application, Kustomization, HelmRelease][..]), number()), manager).prop_map(put),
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
            HelmRelease => "helm.toolkit.fluxcd.io",
            Widget => "example.com",
            Secret | ConfigMap => "",
        }
    }

    fn api_version(self) -> String {
        format!("{}/v1", self.group()).trim_start_matches('/').into()
    }
}

impl View {
    pub fn namespace(&self, (kind, number): Key) -> &'static str {
        if self.served.get(&kind) == Some(&false) { "" } else { home(number) }
    }

    pub fn shell(&self, key: Key) -> Value {
        object(&key.0.api_version(), &format!("{:?}", key.0), self.namespace(key), &name(key).to_string())
    }

    pub fn json(&self, key: Key, thing: &Thing) -> Value {
        let shell = self.shell(key);
        match thing {
            Thing::Member(member) => member.stamp(key, shell),
            Thing::Manager(manager) if key.0 == Application => shell.with(manager.as_application(home(key.1))),
            Thing::Manager(manager) => shell.with(manager.as_flux_object()),
            Thing::Release { is_live } => {
                let status = if *is_live { "deployed" } else { "uninstalled" };
                let labels = json!({"owner": "helm", "name": name(key).to_string(), "version": "1", "status": status});
                shell.with(json!({"metadata": {"labels": labels}}))
            }
        }
    }
}

impl Member {
    fn stamp(&self, (kind, number): Key, shell: Value) -> Value {
        let uid = |key: Key, uid| format!("{key:?}{uid}");
        let mut metadata = json!({"uid": uid((kind, number), self.uid)});
        if let Some((owner, held)) = self.owner {
            metadata["ownerReferences"] = json!([{"apiVersion": owner.0.api_version(), "kind": format!("{:?}", owner.0), "name": owner.1.to_string(), "uid": uid(owner, held)}]);
        }
        let mut fields = Vec::new();
        let mut write = |part: &str, key: &str, value: String, tool: &str| {
            metadata[part][key] = value.into();
            let author = match self.author {
                Author::Unrecorded => return,
                Author::Tool | Author::ToolThenKapp => tool,
                Author::Kubectl => "kubectl-create",
                Author::Operator => "an-operator",
            };
            fields.push(json!({"manager": author, "operation": "Update", "time": "2026-01-01T00:00:00Z", "fieldsV1": {"f:metadata": {format!("f:{part}"): {format!("f:{key}"): {}}}}}));
        };
        let is_by_helm_release = self.flux.is_some_and(|flux| flux.0 == HelmRelease);
        if let Some(flux) = self.flux {
            let tool = if is_by_helm_release { "helm-controller" } else { "kustomize-controller" };
            write("labels", &format!("{}/name", flux.0.group()), name(flux).to_string(), tool);
            write("labels", &format!("{}/namespace", flux.0.group()), home(flux.1).into(), tool);
        }
        if let Some(app) = self.argo {
            let named = number + 10 * u8::from(self.id_is_copied);
            let id = format!("{app}:{}/{kind:?}:{}/{named}", kind.group(), home(number));
            write("annotations", "argocd.argoproj.io/tracking-id", id, "argocd-controller");
        }
        if let Some(release) = self.helm {
            let tool = if is_by_helm_release { "helm-controller" } else { "helm" };
            write("annotations", "meta.helm.sh/release-name", name((Secret, release)).to_string(), tool);
            write("annotations", "meta.helm.sh/release-namespace", home(release).into(), tool);
        }
        let keep = self.keep.map(|keep| match keep {
            Keep::Helm => ("helm.sh/resource-policy", "keep"),
            Keep::PruneFalse => ("argocd.argoproj.io/sync-options", "Prune=false"),
            Keep::DeleteFalse => ("argocd.argoproj.io/sync-options", "Delete=false"),
            Keep::FluxPrune => ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
        });
        for (key, value) in keep.into_iter().chain(self.is_hook.then_some(("helm.sh/hook", "test"))) {
            metadata["annotations"][key] = value.into();
        }
        let later = |manager| json!({"manager": manager, "operation": "Update", "time": "2026-01-02T00:00:00Z", "fieldsV1": {"f:data": {}}});
        fields.extend((self.author == Author::ToolThenKapp).then(|| later("kapp")));
        fields.extend((self.author == Author::Operator).then(|| later("kubectl-annotate")));
        metadata["managedFields"] = fields.into();
        shell.with(json!({"metadata": metadata}))
    }
}

impl Entry {
    pub fn namespace(&self) -> &'static str {
        if self.has_namespace { home(self.key.1) } else { "" }
    }
}

impl Manager {
    fn entries(&self, json: impl Fn(&Entry) -> Value) -> Option<Vec<Value>> {
        Some(self.list.as_ref()?.iter().map(json).collect())
    }

    fn as_application(&self, namespace: &str) -> Value {
        let resources = self.entries(|entry @ Entry { key: (kind, number), prunes, .. }| {
            json!({"group": kind.group(), "kind": format!("{kind:?}"), "namespace": entry.namespace(), "name": number.to_string(), "status": "Synced", "requiresPruning": prunes})
        });
        json!({
            "spec": {"destination": {"name": if self.is_remote { "edge" } else { "in-cluster" }, "namespace": namespace}},
            "operation": self.in_doubt.then(|| json!({"sync": {}})),
            "status": {"resources": resources, "controllerNamespace": namespace},
        })
    }

    fn as_flux_object(&self) -> Value {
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

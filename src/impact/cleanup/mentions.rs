//! Finds the objects that hold another's name as a word, in any field. No list of fields could be complete.

use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::AhoCorasick;
use foldhash::{HashMap, HashSet};
use serde_json::Value;

use crate::{
    index::Documents,
    model::{ClusterKind, Kind, Name, ObjectId, builtin, kinds},
    tools::{Lookup, NotRead, TOOLS, items},
};

/// What all the objects of some clusters say of those that were sought.
#[derive(Default)]
pub struct Mentions {
    mentioned_by: HashMap<ObjectId, Vec<ObjectId>>,
    /// The keys of the labels on anything but Secrets and ConfigMaps, with the cluster.
    common_labels: HashSet<(Name, Name)>,
    /// The kinds that couldn't be searched.
    pub unread: Vec<ClusterKind>,
}

impl Mentions {
    pub fn search<'a>(lookup: &Lookup, sought: impl Iterator<Item = &'a ObjectId>) -> Self {
        let mut by_cluster = BTreeMap::<_, BTreeSet<_>>::new();
        for id in sought {
            by_cluster.entry(id.cluster()).or_default().insert(id);
        }
        let mut mentions = Self::default();
        for (cluster, sought) in by_cluster {
            mentions.search_cluster(lookup, cluster, &sought);
        }
        mentions
    }

    pub fn of(&self, id: &ObjectId) -> &[ObjectId] {
        self.mentioned_by.get(id).map_or(&[], Vec::as_slice)
    }

    pub fn is_common_label(&self, cluster: &Name, key: &str) -> bool {
        self.common_labels.contains(&(cluster.clone(), key.into()))
    }

    fn search_cluster(&mut self, lookup: &Lookup, cluster: &Name, sought: &BTreeSet<&ObjectId>) {
        let mut by_name = HashMap::<_, Namesakes>::default();
        for &id in sought {
            by_name.entry(id.name()).or_default().entry(id.namespace()).or_default().push(id);
        }
        let vocabulary = sought.iter().flat_map(|id| [id.name(), id.namespace()]).filter(|word| !word.is_empty());
        let vocabulary = Vec::from_iter(BTreeSet::from_iter(vocabulary));
        let kinds = lookup.index.kinds(cluster).filter(|kind| is_searched(lookup, kind));
        let kinds = kinds.map(|kind| ClusterKind::new(cluster, kind));
        let lists: Vec<_> = kinds.map(|at| (lookup.documents(&at, &Name::default()), at)).collect();
        if lookup.is_waiting() {
            return;
        }
        let finder = AhoCorasick::new(&vocabulary);
        for (list, at) in lists {
            let (Ok(list), Ok(finder)) = (list, &finder) else {
                self.unread.push(at);
                continue;
            };
            for (id, document) in list {
                if !Documents::is_private(&at) {
                    self.common_labels.extend(label_keys(&document).map(|key| (cluster.clone(), key.into())));
                }
                let words = words_in(&searchable_text(id.kind(), &document), finder, &vocabulary);
                let namesakes = words.iter().filter_map(|word| by_name.get(word));
                for named in namesakes.flat_map(|namesakes| may_mean(lookup, id, &words, namesakes)) {
                    self.mentioned_by.entry(named.clone()).or_default().push(id.clone());
                }
            }
        }
    }
}

/// A CRD's schema is full of words. An alias only shows another kind's objects again.
fn is_searched(lookup: &Lookup, kind: &Kind) -> bool {
    *kind != *kinds::CRD && builtin::native(kind) == kind && !lookup.index.settings.excludes(kind)
}

pub fn label_keys(document: &Value) -> impl Iterator<Item = &str> {
    document["metadata"]["labels"].as_object().into_iter().flatten().map(|(key, _)| &**key)
}

pub fn labels_of(lookup: &Lookup, id: &ObjectId) -> Result<Vec<String>, NotRead> {
    Ok(label_keys(&lookup.document(id)?).map(String::from).collect())
}

/// The objects of one name, by their namespace.
type Namesakes<'a> = HashMap<&'a str, Vec<&'a ObjectId>>;

/// Which of some namesakes an object may mean by holding their name among these words.
fn may_mean<'a>(
    lookup: &Lookup,
    holder: &ObjectId,
    words: &HashSet<&str>,
    namesakes: &Namesakes<'a>,
) -> Vec<&'a ObjectId> {
    let everywhere = namesakes.values().flatten().copied();
    if holder.namespace().is_empty() {
        return everywhere.collect();
    }
    let near: BTreeSet<_> = words.iter().copied().chain(["", holder.namespace()]).collect();
    let mut meant: BTreeSet<_> =
        near.iter().filter_map(|namespace| namesakes.get(namespace)).flatten().copied().collect();
    if builtin::is_namespaced(holder.kind()).is_none() {
        // An operator may look beside its own Pods, as Istio does for a Gateway's Secret.
        meant.extend(everywhere.filter(|named| lookup.index.facts(&named.in_namespace(holder.namespace())).is_none()));
    }
    meant.into_iter().collect()
}

/// Every string that could name another object, one a line.
fn searchable_text(kind: &Kind, document: &Value) -> String {
    let mut text = String::new();
    let is_custom = builtin::is_namespaced(kind).is_none();
    let is_rbac = kind.group() == "rbac.authorization.k8s.io";
    for (key, value) in document.as_object().into_iter().flatten() {
        match &**key {
            // An Application's `operation` is a part of its list.
            "apiVersion" | "kind" | "type" | "operation" => {}
            // Its reference is exact, and counts as a use.
            "roleRef" if is_rbac => {}
            "rules" if is_rbac => {
                for rule in items(value).iter() {
                    append(&rule["resourceNames"], false, &mut text);
                }
            }
            "metadata" => {
                let annotations = value["annotations"].as_object().into_iter().flatten();
                let foreign = annotations.filter(|(key, _)| !TOOLS.iter().any(|tool| tool.writes_key(key)));
                for (_, value) in foreign {
                    append(value, false, &mut text);
                }
            }
            // A custom resource may have a map by names.
            _ => append(value, is_custom, &mut text),
        }
    }
    text
}

fn append(value: &Value, with_keys: bool, text: &mut String) {
    match value {
        Value::String(string) => text.extend([string, "\n"]),
        Value::Array(items) => {
            for item in items.iter() {
                append(item, with_keys, text);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                if with_keys {
                    text.extend([key, "\n"]);
                }
                append(field, with_keys, text);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// A word ends at anything but a letter, a digit or a dash: `ns/name`, `name.ns.svc` and `--flag=name` hold it.
fn words_in<'a>(text: &str, finder: &AhoCorasick, vocabulary: &[&'a str]) -> HashSet<&'a str> {
    let continues = |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'-');
    let mut words = HashSet::default();
    for found in finder.find_overlapping_iter(text) {
        let before = &text.as_bytes()[..found.start()];
        let after = &text.as_bytes()[found.end()..];
        // As in a shell's `${NAME:-default}`.
        let starts = !continues(before.last()) || before.ends_with(b":-");
        if starts && !continues(after.first()) {
            words.insert(vocabulary[found.pattern()]);
        }
    }
    words
}

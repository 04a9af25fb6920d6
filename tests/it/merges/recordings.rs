//! What the real Flux did, kept in tests/merges, so that `make test` covers it without its controllers.
//!
//! A run writes them into the folder that `KUBE_OWNERSHIP_TEST_RECORD` names.

use std::{collections::BTreeMap, fs, path::PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    differential::{Trial, Uids},
    estate::Estate,
    repository::Repository,
};
use crate::{
    deletions::Answer,
    support::{
        cluster::Cluster,
        git::{commit_all, write_files},
        objects::With,
        programs::{in_repository, path_with_programs, product},
    },
};

#[derive(Serialize, Deserialize)]
pub struct Recording {
    /// The product's command.
    arguments: Vec<String>,
    /// `UID Kind/namespace/name` of what then went.
    gone: Uids,
    base: BTreeMap<String, String>,
    /// The files that the merge changes, with null for one that it removes.
    changes: BTreeMap<String, Option<String>>,
    /// The estate's objects beforehand, each as JSON.
    objects: Vec<String>,
}

fn folder() -> Option<PathBuf> {
    std::env::var_os("KUBE_OWNERSHIP_TEST_RECORD").map(PathBuf::from)
}

/// Without what no rule reads.
fn trimmed(object: &Value) -> Value {
    let mut object = object.clone();
    let managers = object["metadata"]["managedFields"]
        .items()
        .iter()
        .map(|entry| json!({"manager": entry["manager"], "subresource": entry["subresource"]}));
    object["metadata"]["managedFields"] = managers.collect();
    let unread: &[&str] = match object.kind() {
        "ReplicaSet" | "Deployment" | "EndpointSlice" | "ControllerRevision" | "HelmChart" => {
            &["spec", "status", "data", "ports", "endpoints"]
        }
        "Pod" | "StatefulSet" | "Service" | "GitRepository" => &["status"],
        _ => &[],
    };
    object.as_object_mut().unwrap().retain(|key, _| !unread.contains(&&**key));
    object
}

impl Recording {
    /// `None` unless recording is asked for, or if something would have to be fetched.
    pub fn of_merge(cluster: &Cluster, estate: &Estate, old: &Repository) -> Option<Self> {
        let arguments = ["plan", "--repo", &estate.origin.url].map(Into::into).into();
        let base = old.files(&estate.origin);
        let head = estate.repository.files(&estate.origin);
        let paths = base.keys().chain(head.keys()).filter(|path| base.get(*path) != head.get(*path));
        let changes = paths.map(|path| (path.clone(), head.get(path).cloned())).collect();
        old.units.iter().all(|unit| !unit.form.is_published()).then_some(())?;
        Some(Self { base, changes, ..Self::of(cluster, estate, arguments)? })
    }

    pub fn of_deletion(cluster: &Cluster, estate: &Estate, arguments: &[String]) -> Option<Self> {
        Self::of(cluster, estate, ["impact".into()].into_iter().chain(arguments.iter().cloned()).collect())
    }

    fn of(cluster: &Cluster, estate: &Estate, arguments: Vec<String>) -> Option<Self> {
        folder()?;
        let dump: Value = serde_json::from_str(&cluster.dump("json")).unwrap();
        let is_its = |object: &&Value| {
            format!("{}/{}", object.namespace(), object.name()).contains(&estate.origin.name)
                && !["Event", "OwnershipReport"].contains(&object.kind())
        };
        let objects = dump["items"].items().iter().filter(is_its).map(|object| trimmed(object).to_string()).collect();
        Some(Self { arguments, objects, gone: Uids::new(), base: BTreeMap::new(), changes: BTreeMap::new() })
    }

    fn uids(&self) -> Uids {
        let objects = self.objects.iter().map(|object| serde_json::from_str::<Value>(object).unwrap());
        let named = |object: Value| {
            Some((
                object["metadata"]["uid"].as_str()?.into(),
                Answer::name(&json!({"object": object["metadata"].clone().with(json!({"kind": object.kind()}))})),
            ))
        };
        objects.filter_map(named).collect()
    }

    pub fn save(mut self, name: &str, after: &Uids) {
        self.gone = self.uids().into_iter().filter(|(uid, _)| !after.contains_key(uid)).collect();
        fs::write(folder().unwrap().join(format!("{name}.json")), serde_json::to_string_pretty(&self).unwrap() + "\n")
            .unwrap();
    }

    fn mistakes(mut self, name: &str) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        let checkout = folder.path().join("checkout");
        let dump = folder.path().join("dump.json");
        fs::write(&dump, self.objects.join("\n")).unwrap();
        write_files(&checkout, &self.base);
        commit_all(&checkout);
        for (path, content) in &self.changes {
            match content {
                Some(content) => self.base.insert(path.clone(), content.clone()),
                None => self.base.remove(path),
            };
        }
        write_files(&checkout, &self.base);
        let mut command = product();
        command
            .current_dir(checkout)
            .env("PATH", path_with_programs())
            .args(&self.arguments)
            .arg("--complete")
            .arg("-f")
            .arg(dump);
        let trial = Trial { name: String::new(), description: name.into(), answer: Answer::of(&mut command) };
        trial.mistakes(&self.uids(), |uid| self.gone.contains_key(uid))
    }
}

#[test]
fn what_is_predicted_from_a_recording_is_what_flux_deleted() {
    let files: Vec<_> = fs::read_dir(in_repository("tests/merges")).unwrap().map(|file| file.unwrap().path()).collect();
    let each = files.iter().flat_map(|path| {
        let recording: Recording = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        recording.mistakes(path.file_stem().unwrap().to_str().unwrap())
    });
    assert_eq!(each.collect::<Vec<_>>(), [""; 0]);
    assert!(files.len() > 10);
}

//! The files of one commit, or of something that was fetched.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    sync::{Arc, Mutex, PoisonError},
};

use super::{
    failure::{Failure, Rendered},
    git::{Blobs, Git},
    paths,
};

const MAX_FILE: u64 = 32 << 20;

#[derive(Default)]
pub struct Tree {
    pub revision: String,
    entries: BTreeMap<String, TreeEntry>,
    blobs: Option<Arc<Blobs>>,
    by_name: Mutex<BTreeMap<&'static str, Vec<String>>>,
}

#[derive(PartialEq)]
pub enum TreeEntry {
    /// Each of these two with Git's ID for its content.
    File(String),
    Link(String),
    Submodule(String),
    Fetched(Vec<u8>),
}

impl Tree {
    pub fn of_commit(git: &Git, blobs: &Arc<Blobs>, revision: &str) -> anyhow::Result<Self> {
        let listing = git.run(&["ls-tree", "-r", "-z", "--full-tree", revision])?;
        let entry = |line: &str| {
            let (about, path) = line.split_once('\t')?;
            let id = about.rsplit(' ').next()?.to_owned();
            let entry = match about.split(' ').next()? {
                "120000" => TreeEntry::Link(id),
                "160000" => TreeEntry::Submodule(id),
                _ => TreeEntry::File(id),
            };
            // A commit can be crafted to hold names such as `..`, which no checkout would.
            let is_plain = paths::join("", path).is_ok_and(|clean| clean == path) && !path.contains('\\');
            is_plain.then(|| (path.to_owned(), entry))
        };
        let entries = listing.split('\0').filter_map(entry).collect();
        Ok(Self { revision: revision.into(), entries, blobs: Some(blobs.clone()), ..Self::default() })
    }

    /// Links are left out.
    pub fn of_folder(folder: &Path) -> Rendered<Self> {
        let mut entries = BTreeMap::new();
        for found in walkdir::WalkDir::new(folder) {
            let found = found.map_err(Failure::not_rendered)?;
            if let Ok(path) = found.path().strip_prefix(folder)
                && found.file_type().is_file()
            {
                entries.insert(path.to_string_lossy().replace('\\', "/"), TreeEntry::Fetched(fs::read(found.path())?));
            }
        }
        Ok(Self { entries, ..Self::default() })
    }

    pub fn entry(&self, path: &str) -> Option<&TreeEntry> {
        self.entries.get(path)
    }

    /// All below a folder, in order.
    pub fn below(&self, folder: &str) -> impl Iterator<Item = &str> + use<'_> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        self.entries.range(prefix.clone()..).map(|(path, _)| &**path).take_while(move |path| path.starts_with(&prefix))
    }

    /// Remembered, since every manager of a repository asks for the same.
    pub fn named(&self, name: &'static str) -> Vec<String> {
        let find = || self.entries.keys().filter(|path| paths::file_name(path) == name).cloned().collect();
        self.by_name.lock().unwrap_or_else(PoisonError::into_inner).entry(name).or_insert_with(find).clone()
    }

    /// A file's content, or where a link leads.
    pub fn content(&self, path: &str) -> Rendered<Vec<u8>> {
        match (self.entries.get(path), &self.blobs) {
            (Some(TreeEntry::Fetched(content)), _) => Ok(content.clone()),
            (Some(TreeEntry::File(id) | TreeEntry::Link(id)), Some(blobs)) => blobs
                .read(id, MAX_FILE)?
                .ok_or_else(|| Failure::not_rendered(format!("`{path}` is larger than {} MiB", MAX_FILE >> 20))),
            _ => Err(Failure::fails(format!("`{path}` is no file"))),
        }
    }

    /// The paths that were added, removed or changed.
    pub fn differences(&self, other: &Self) -> BTreeSet<String> {
        let all = self.entries.keys().chain(other.entries.keys());
        all.filter(|path| self.entries.get(*path) != other.entries.get(*path)).cloned().collect()
    }
}

//! The two trees that a plan compares: the base, and what merging the head into it gives.

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
    sync::{Arc, Mutex, PoisonError},
};

use anyhow::{Context, bail};

use super::{
    branches::{Base, Branches},
    failure::{Failure, Rendered},
    git::{Blobs, Git},
    paths,
    remotes::Remotes,
    repository,
    tree::Tree,
};
use crate::model::text::printable;

/// What is to be merged, as the command line gives it.
pub struct Proposed<'a> {
    pub folder: &'a Path,
    pub base: Option<&'a str>,
    /// `None` for the work tree.
    pub head: Option<&'a str>,
    pub repositories: &'a [String],
    /// The caller will say which branch a bare commit stands for.
    pub names_the_branch_later: bool,
}

pub struct Checkout {
    /// The base's branch, as managers name it.
    pub branch: String,
    /// Whether managers that name no branch may follow it too.
    may_be_default: bool,
    /// Whether the base was given as a commit, or is the work tree.
    pub has_no_branch: bool,
    /// One by which managers may know it.
    pub address: String,
    /// The folder that was given, from the root.
    folder: String,
    /// By their `repository::name`.
    pub repositories: BTreeSet<String>,
    /// The OCI artifacts that are this tree, by the same names.
    artifacts: BTreeSet<String>,
    pub changed: BTreeSet<String>,
    /// Those of them that only one side has as a file.
    pub added_or_removed: BTreeSet<String>,
    pub(super) base: Arc<Tree>,
    pub(super) merged: Arc<Tree>,
    pinned: Mutex<HashMap<String, Rendered<Arc<Tree>>>>,
    /// `origin` first.
    remotes: Vec<String>,
    blobs: Arc<Blobs>,
    git: Git,
}

impl Checkout {
    pub fn open(proposed: &Proposed) -> anyhow::Result<Self> {
        let git = Git::open(proposed.folder)?;
        let remotes = Remotes::of(&git)?;
        let branches = Branches { git: &git, remotes: &remotes.names };
        let base = branches.base(proposed.base, proposed.names_the_branch_later)?;
        let merged = merge(&git, &base.commit, &head(&git, proposed.head)?)?;
        Self::of_trees(git, remotes, proposed, base, &merged)
    }

    /// With the work tree on both sides.
    pub fn of_work_tree(proposed: &Proposed) -> anyhow::Result<Self> {
        let git = Git::open(proposed.folder)?;
        let tree = work_tree(&git)?;
        let remotes = Remotes::of(&git)?;
        let branch = Branches { git: &git, remotes: &remotes.names }.likely_default();
        let base = Base { commit: tree.clone(), branch, may_be_default: true, has_no_branch: true };
        Self::of_trees(git, remotes, proposed, base, &tree)
    }

    fn of_trees(git: Git, remotes: Remotes, proposed: &Proposed, base: Base, merged: &str) -> anyhow::Result<Self> {
        let Base { commit: base, branch, may_be_default, has_no_branch } = base;
        let blobs = Arc::new(git.blobs()?);
        let base = Tree::of_commit(&git, &blobs, &base)?;
        let merged = Tree::of_commit(&git, &blobs, merged)?;
        let changed = base.differences(&merged);
        let is_on_both_sides = |path: &str| base.entry(path).is_some() && merged.entry(path).is_some();
        let artifacts = proposed.repositories.iter().filter(|address| address.starts_with("oci://"));
        let root = git.root.to_string_lossy().into_owned();
        let addresses = remotes.addresses.iter().chain(proposed.repositories).chain([&root]);
        let repositories = addresses.map(|address| repository::name(address)).collect();
        Ok(Self {
            may_be_default,
            has_no_branch,
            address: remotes.first_address.unwrap_or(root),
            folder: git.prefix.clone(),
            repositories,
            artifacts: artifacts.map(|address| repository::name(address)).collect(),
            added_or_removed: changed.iter().filter(|path| !is_on_both_sides(path)).cloned().collect(),
            changed,
            base: Arc::new(base),
            merged: Arc::new(merged),
            pinned: Mutex::default(),
            branch,
            remotes: remotes.names,
            blobs,
            git,
        })
    }

    /// Takes a path as it is typed in the folder that was given.
    pub fn path_from_root(&self, path: &Path) -> anyhow::Result<String> {
        let within = match path.strip_prefix(&self.git.root) {
            Ok(rest) => paths::join("", &rest.to_string_lossy()),
            Err(_) => paths::join(&self.folder, &path.to_string_lossy().replace('\\', "/")),
        };
        within.ok().with_context(|| format!("{} is outside the checkout", path.display()))
    }

    /// Has another address, or an OCI artifact, stand for this repository.
    pub fn add_address(&mut self, address: &str) {
        self.repositories.insert(repository::name(address));
        self.artifacts.extend(address.starts_with("oci://").then(|| repository::name(address)));
    }

    pub fn is_at(&self, address: &str) -> bool {
        self.repositories.contains(&repository::name(address))
    }

    pub(super) fn is_published_as(&self, address: &str) -> bool {
        self.artifacts.contains(&repository::name(address))
    }

    pub(super) fn is_base(&self, revision: &str) -> bool {
        revision.strip_prefix("refs/heads/").unwrap_or(revision) == self.branch
            || self.may_be_default && ["", "HEAD"].contains(&revision)
    }

    /// Another branch, a tag or a commit.
    pub(super) fn at(&self, revision: &str) -> Rendered<Arc<Tree>> {
        let mut pinned = self.pinned.lock().unwrap_or_else(PoisonError::into_inner);
        pinned.entry(revision.into()).or_insert_with(|| self.read_tree(revision)).clone()
    }

    fn read_tree(&self, revision: &str) -> Rendered<Arc<Tree>> {
        let Some(commit) = self.commit_of(revision) else {
            return Err(Failure::not_rendered(format!("this checkout has no revision `{revision}`; pass --fetch")));
        };
        Tree::of_commit(&self.git, &self.blobs, &commit).map(Arc::new).map_err(Failure::not_rendered)
    }

    /// A remote's branch comes first, as a manager sees only those.
    fn commit_of(&self, revision: &str) -> Option<String> {
        let branch = if revision.is_empty() { "HEAD" } else { revision.trim_start_matches("refs/heads/") };
        for remote in &self.remotes {
            if let Some(commit) = self.git.commit(&format!("refs/remotes/{remote}/{branch}")) {
                return Some(commit);
            }
        }
        let is_plain_name = branch != "HEAD" && !branch.contains(['^', '~', ':', '@', '*', ' ']);
        if is_plain_name { self.git.commit(revision) } else { None }
    }
}

/// Returns its tree's ID.
fn work_tree(git: &Git) -> anyhow::Result<String> {
    git.run(&["add", "--all"])?;
    git.run(&["write-tree"])
}

fn head(git: &Git, given: Option<&str>) -> anyhow::Result<String> {
    if let Some(given) = given {
        return git.commit(given).with_context(|| format!("this checkout has no `{}`; fetch it", printable(given)));
    }
    let tree = work_tree(git)?;
    git.run(&["commit-tree", "--no-gpg-sign", "-p", "HEAD", "-m", "The work tree", &tree])
}

/// Returns the merged tree's ID.
fn merge(git: &Git, base: &str, head: &str) -> anyhow::Result<String> {
    let output = git.output(&["merge-tree", "--write-tree", "--name-only", "--no-messages", base, head])?;
    let text = String::from_utf8_lossy(&output.stdout);
    match (output.status.code(), &text.lines().collect::<Vec<_>>()[..]) {
        (Some(0), [tree, ..]) => Ok((*tree).into()),
        (Some(1), [_, conflicts @ ..]) => {
            bail!("the merge conflicts in {}; merge or rebase first", printable(&conflicts.join(", ")))
        }
        _ if git.run(&["merge-base", base, head]).is_err() => {
            bail!(
                "the head and the base have no commit in common here; in a shallow clone, run `git fetch --unshallow`"
            )
        }
        _ => {
            bail!("can't merge, which takes Git 2.38 or later: {}", printable(&String::from_utf8_lossy(&output.stderr)))
        }
    }
}
